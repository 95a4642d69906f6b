package transfer

import (
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ferry.kube/internal/stream"
	"ferry.kube/tests/tree"
)

const mib = 1 << 20

var (
	oldVersion = tree.Random(1, 4*mib)
	newVersion = tree.Overwritten(oldVersion, 3, 16<<10)
)

// versions writes a new and an old file, and returns their paths.
func versions(t *testing.T, newContent, oldContent string) (from, to string) {
	t.Helper()
	return tree.Tree{"f": tree.File(newContent)}.Write(t, t.TempDir()) + "/f",
		tree.Tree{"f": tree.File(oldContent)}.Write(t, t.TempDir()) + "/f"
}

// expectOnly checks that a file has arrived, and that nothing is left beside it.
func expectOnly(t *testing.T, path, content string) {
	t.Helper()
	tree.Tree{"f": tree.File(content)}.Expect(t, tree.Read(t, strings.TrimSuffix(path, "/f")))
}

func TestFilesAreRightAfterRandomEdits(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delta = DeltaAlways
		var reused, total int64
		for seed := range seeds(t, 6) {
			random := rand.New(rand.NewPCG(seed, 2))
			f.Sparse = seed%2 == 1
			before, source := tree.Tree{}, tree.Tree{}
			for i := range 4 {
				content := tree.Random(byte(i), random.IntN(300<<10<<i))
				edited, edits := tree.Edited(random, content)
				before[edits] = tree.File(content)
				source[edits] = tree.File(edited)
				source["new, "+edits] = tree.File(edited)
			}
			dest := before.Write(t, t.TempDir())
			succeed(t)(send(source.Write(t, t.TempDir())+"/", dest))
			source.Expect(t, tree.Read(t, dest))
			reused += f.result.BytesReused
			total += f.result.Bytes
		}
		if reused < total/8 {
			t.Errorf("only %d of %d bytes were reused", reused, total)
		}
	})
}

func TestOnlyTheChangedBlocksTravelWithEachHash(t *testing.T) {
	t.Parallel()
	for _, without := range [][]string{nil, {"cksum"}, {"cksum", "md5sum"}} {
		f := newFixture(t, without...)
		f.Delta = DeltaAlways
		for _, send := range []copyFunc{f.upload, f.download, f.podToPod} {
			from, to := versions(t, newVersion, oldVersion)
			oldFile, err := os.Open(to)
			succeed(t)(true, err)
			f.Carried.Store(0)
			expect(t, true)(send(from, to))
			expectOnly(t, to, newVersion)
			r := f.result
			if r.BytesTransferred != 48<<10 || r.BytesReused != 4*mib-48<<10 || f.Carried.Load() > 200<<10 {
				t.Errorf("without %v: %d bytes were carried for %+v", without, f.Carried.Load(), r)
			}
			if kept, _ := io.ReadAll(oldFile); string(kept) != oldVersion {
				t.Error("the old file was written to")
			}
			oldFile.Close()
		}
	}
}

func TestAContainerThatCannotHashBlocksGetsWholeFiles(t *testing.T) {
	t.Parallel()
	for _, lacking := range []string{"dd", "sha256sum"} {
		f := newFixture(t, lacking)
		f.Delta = DeltaAlways
		f.Sparse = true
		for _, send := range []copyFunc{f.upload, f.download} {
			f.warnings = nil
			from, to := versions(t, newVersion+"more", oldVersion)
			expect(t, true)(send(from, to))
			expectOnly(t, to, newVersion+"more")
			if f.result.BytesReused != 0 || !slices.Equal(f.warnings, []error{ErrNoDelta, ErrNoSparse}) {
				t.Errorf("without %s: got %+v and the warnings %q", lacking, f.result, f.warnings)
			}
		}
	}
}

func TestAutoSearchesOnlyOnASlowLink(t *testing.T) {
	t.Parallel()
	withOnePod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.limiter = stream.NewLimiter(256 << 10)
		from, to := versions(t, newVersion, oldVersion)
		expect(t, true)(send(from, to))
		expectOnly(t, to, newVersion)
		if f.result.BytesReused == 0 || f.Carried.Load() > mib {
			t.Errorf("%d bytes were carried for %+v", f.Carried.Load(), f.result)
		}
	})
	f := newFixture(t)
	expect(t, true)(f.localToLocal(versions(t, newVersion, oldVersion)))
	if f.result.BytesTransferred != 4*mib {
		t.Errorf("without a link: got %+v", f.result)
	}
}

// Each cksum here says that all blocks are alike.
func TestAFileThatWeakSumsGotWrongIsSentWhole(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Delta = DeltaAlways
	f.Replace("cksum", `cat >/dev/null; echo 1 1`)
	from, to := versions(t, newVersion+"more", oldVersion)
	expect(t, true)(f.podToPod(from, to))
	expectOnly(t, to, newVersion+"more")
	if f.result.BytesReused != 0 || f.result.BytesTransferred != int64(len("more")+len(newVersion+"more")) {
		t.Errorf("got %+v", f.result)
	}
}

func TestABlockThatOnlyPassesForZerosArrives(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Sparse = true
	f.Replace("cksum", `/usr/bin/tr '\001-\377' '\000' | "$real"`)
	from, to := versions(t, newVersion, "")
	expect(t, true)(f.download(from, to))
	expectOnly(t, to, newVersion)
}

// atPhase has change called the first time that a copy gets to a phase.
func (f *fixture) atPhase(phase Phase, change func() error) {
	f.OnProgress = func(progress Progress) {
		if progress.Phase == phase && change != nil {
			succeed(f.t)(true, change())
			change = nil
		}
	}
}

func TestEitherVersionMayChangeAfterTheSearch(t *testing.T) {
	t.Parallel()
	other := tree.Random(2, 4*mib)
	rewrite := func(content string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(content), 0) }
	}
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delta = DeltaAlways
		for name, c := range map[string]struct {
			changeSource, changeOld func(path string) error
			want                    string
		}{
			"the source is rewritten":   {changeSource: rewrite(other), want: other},
			"the source is truncated":   {changeSource: rewrite(other[:100]), want: other[:100]},
			"the source grows":          {changeSource: rewrite(newVersion + "more"), want: newVersion + "more"},
			"the old file is rewritten": {changeOld: rewrite(other), want: newVersion},
			"the old file is truncated": {changeOld: rewrite("short"), want: newVersion},
			"the old file is removed":   {changeOld: os.Remove, want: newVersion},
		} {
			t.Run(name, func(t *testing.T) {
				from, to := versions(t, newVersion, oldVersion)
				f.atPhase(Transferring, func() error {
					if c.changeSource != nil {
						return c.changeSource(from)
					}
					return c.changeOld(to)
				})
				expect(t, true)(send(from, to))
				expectOnly(t, to, c.want)
				if r := f.result; r.Bytes != int64(len(c.want)) || r.BytesTransferred+r.BytesReused < r.Bytes {
					t.Errorf("got %+v", r)
				}
			})
		}
	})
}

func TestASourceThatVanishesAfterTheSearchLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delta = DeltaAlways
		from, to := versions(t, newVersion, oldVersion)
		f.atPhase(Transferring, func() error { return os.Remove(from) })
		fail(t, "does not exist")(send(from, to))
		expectOnly(t, to, oldVersion)
	})
}

func TestABuiltFileIsWholeWhereverItIsCut(t *testing.T) {
	t.Parallel()
	edited := tree.Overwritten(oldVersion, 4, 256<<10) + strings.Repeat("\x00", mib)
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delta = DeltaAlways
		f.Sparse = true
		f.limits.reconnectTimeout = time.Minute
		succeed(t)(send(versions(t, edited, oldVersion)))
		uncut, total := f.result, f.Carried.Load()
		for seed := range seeds(t, 4) {
			random := rand.New(rand.NewPCG(seed, 3))
			f.CutAfter(random.Int64N(total>>random.IntN(8)), random.Int64N(total/2))
			f.Carried.Store(0)
			from, to := versions(t, edited, oldVersion)
			expect(t, true)(send(from, to))
			expectOnly(t, to, edited)
			r := f.result
			if r.BytesReused != uncut.BytesReused || r.BytesTransferred != mib || f.Carried.Load() > 2*total {
				t.Errorf("seed %d: %d bytes were carried for %+v", seed, f.Carried.Load(), r)
			}
		}
	})
}

func allocated(t *testing.T, path string) int64 {
	t.Helper()
	info, err := os.Stat(path)
	succeed(t)(true, err)
	return info.Sys().(*syscall.Stat_t).Blocks * 512
}

func TestRunsOfZerosBecomeHolesAndDoNotTravel(t *testing.T) {
	t.Parallel()
	zeros, data := strings.Repeat("\x00", 8*mib), tree.Random(1, 64<<10)
	content := zeros + data + zeros + data + zeros[:mib+1]
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Sparse = true
		f.Delta = DeltaAlways
		// The old file has no holes, and most of its blocks match.
		for _, before := range []string{"", strings.Replace(content, data, zeros[:len(data)], 1)} {
			from, to := versions(t, content, before)
			f.Carried.Store(0)
			expect(t, true)(send(from, to))
			expectOnly(t, to, content)
			got := allocated(t, to)
			if got > 256<<10 || f.Carried.Load() > 400<<10 || f.result.BytesTransferred > 128<<10 {
				t.Errorf("%d bytes are allocated, and %d were carried for %+v", got, f.Carried.Load(), f.result)
			}
			expect(t, false)(send(from, to))
		}
	})
}

func TestADownloadMakesHolesOfShortRunsToo(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Sparse = true
	content := strings.Repeat("x"+strings.Repeat("\x00", 16<<10-1), 20)
	from, to := versions(t, content, "")
	expect(t, true)(f.download(from, to))
	expectOnly(t, to, content)
	if got := allocated(t, to); got > int64(len(content)/2) {
		t.Errorf("%d bytes are allocated", got)
	}
}
