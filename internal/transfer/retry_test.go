package transfer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ferry.kube/internal/scratch"
	"ferry.kube/internal/target"
	"ferry.kube/tests/tree"
)

// The cuts fall among the requests and their replies, so that every stage of a copy meets one.
func TestACopyIsWholeWhereverItIsCut(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, f *fixture, send func(from, to string) (bool, error)) {
		f.Delete, f.retry.reconnectWithin = true, time.Minute
		for seed := range uint64(40) {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 1))
				source, before := randomTree(random, true), randomTree(random, true)
				source["always"] = text
				from := source.Write(t, t.TempDir()) + "/"
				f.cuts = nil
				f.carried.Store(0)
				succeed(t)(send(from, before.Write(t, t.TempDir())))
				uncut, total := f.outcome, f.carried.Load()
				dest := before.Write(t, t.TempDir())
				f.cuts = []int64{total - random.Int64N(1<<random.IntN(14))%total, random.Int64N(total)}
				expect(t, true)(send(from, dest))
				source.Expect(t, tree.Read(t, dest))
				if fmt.Sprint(f.outcome) != fmt.Sprint(uncut) || f.warnings != nil {
					t.Errorf("got %+v and the warnings %q, want %+v", f.outcome, f.warnings, uncut)
				}
			})
		}
	})
}

func TestManyCutsCostLittle(t *testing.T) {
	t.Parallel()
	files := tree.Tree{"f": tree.File(tree.Random(1, 10<<20))}
	bothWays(t, func(t *testing.T, f *fixture, send func(from, to string) (bool, error)) {
		f.cuts = slices.Repeat([]int64{1 << 20}, 8)
		dest := t.TempDir() + "/new"
		expect(t, true)(send(files.Write(t, t.TempDir()), dest))
		files.Expect(t, tree.Read(t, dest)) // not nested, as a second look at the path table could have it
		if f.streams != 9 || f.carried.Load() > 11<<20 {
			t.Errorf("%d streams carried %d bytes", f.streams, f.carried.Load())
		}
	})
}

func TestCutsWithoutProgressEndTheCopy(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, f *fixture, send func(from, to string) (bool, error)) {
		source, dest := tree.Tree{"f": tree.File(tree.Random(1, 900_000))}.Write(t, t.TempDir()), tree.Tree{"f": old}
		dir := dest.Write(t, t.TempDir())
		f.cuts = slices.Repeat([]int64{100_000}, 20)
		refuse(t, "got no further")(send(source+"/f", dir))
		dest.Expect(t, tree.Read(t, dir))
	})
}

// meddle has the second stream begin with a command.
func (f *fixture) meddle(command string) {
	f.replace("sh", `echo >>"$PATH/streams"; [ "$(stat -c %s "$PATH/streams")" != 2 ] || { `+command+`; }; exec "$real" "$@"`)
}

func TestAResumedFileIsProvedByItsChecksum(t *testing.T) {
	t.Parallel()
	second := tree.Tree{"f": tree.File(tree.Random(2, 4<<20))}
	bothWays(t, func(t *testing.T, f *fixture, send func(from, to string) (bool, error)) {
		source, dest := tree.Tree{"f": tree.File(tree.Random(1, 4<<20))}.Write(t, t.TempDir()), t.TempDir()
		f.cuts = []int64{2 << 20}
		f.meddle("mv " + second.Write(t, t.TempDir()) + "/f " + source)
		expect(t, true)(send(source+"/f", dest))
		second.Expect(t, tree.Read(t, dest))
	})
}

func TestAResumedFileThatClaimsToBeEmptyIsRead(t *testing.T) {
	t.Parallel()
	const name = "/proc/version"
	want, err := os.ReadFile(name)
	if err != nil {
		t.Skip(err)
	}
	f, dest := newFixture(t), tree.Tree{"version": old}.Write(t, t.TempDir())
	f.replace("cat", `[ "$1" = `+name+` ] && mkdir "$PATH/once" 2>/dev/null && exit 137; exec "$real" "$@"`)
	expect(t, true)(f.pull(name, dest))
	tree.Tree{"version": {Mode: 0o444, Data: string(want)}}.Expect(t, tree.Read(t, dest))
}

func TestNewDirectoriesGetTheirModeAfterACutInTheCommit(t *testing.T) {
	t.Parallel()
	for _, force := range []bool{true, false} {
		f, locked := newFixture(t), tree.Node{Mode: fs.ModeDir | 0o555}
		f.Force, f.DirectoryMode = force, "0555"
		f.replace("mv", `"$real" "$@"; exit 137`)
		expect(t, true)(f.push(tree.Tree{"a": text}.Write(t, t.TempDir()), "parent/d"))
		tree.Tree{"parent": locked, "parent/d": locked, "parent/d/a": text}.Expect(t, tree.Read(t, f.remote))
		succeed(t)(true, errors.Join(os.Chmod(f.remote+"/parent", 0o700), os.Chmod(f.remote+"/parent/d", 0o700))) // so that they can be removed
	}
}

func TestNoChecksumIsReportedOfBytesThatDidNotArrive(t *testing.T) {
	t.Parallel()
	f, dest := newFixture(t), tree.Tree{"f": old}.Write(t, t.TempDir())
	tree.Tree{"f": tree.File("one")}.Write(t, f.remote)
	f.replace("sha256sum", `"$real" "$@"; printf two >f`)
	expect(t, true)(f.pull("f", dest))
	tree.Tree{"f": tree.File("two")}.Expect(t, tree.Read(t, dest))
	if got := f.outcome.File.Checksum; got != fmt.Sprintf("%x", sha256.Sum256([]byte("two"))) {
		t.Errorf("the checksum is %s", got)
	}
}

func TestVerifyByChecksumFindsDamageOfTheSameSize(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, f *fixture, send func(from, to string) (bool, error)) {
		f.Verify = "checksum"
		f.replace("dd", `"$real" "$@" | /usr/bin/tr e a`)
		f.replace("cat", `case $1 in */f) "$real" "$@" | /usr/bin/tr e a ;; *) exec "$real" "$@" ;; esac`)
		f.replace("sha256sum", `[ $# = 0 ] || exec "$real" "$@"`)
		dest := t.TempDir()
		refuse(t, "unlike its source")(send(tree.Tree{"f": text}.Write(t, t.TempDir())+"/f", dest))
		tree.Tree{}.Expect(t, tree.Read(t, dest))
	})
}

func TestALargeFileThatChangesWhileItIsRead(t *testing.T) {
	t.Parallel()
	data := tree.Random(1, 12<<20)
	for name, c := range map[string]struct{ change, want string }{
		"rewritten": {`printf x | /bin/dd of=$f conv=notrunc 2>/dev/null`, "x" + data[1:]},
		"rotated":   {`printf short >$f`, "short"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bothWays(t, func(t *testing.T, f *fixture, send func(from, to string) (bool, error)) {
				source, dest := tree.Tree{"f": tree.File(data)}.Write(t, t.TempDir()), t.TempDir()
				f.replace("dd", `"$real" "$@" || exit; f=`+source+`/f; case $* in *bs=65536*) mkdir "$PATH/once" 2>/dev/null && `+c.change+`;; esac; true`)
				expect(t, true)(send(source+"/f", dest))
				tree.Tree{"f": tree.File(c.want)}.Expect(t, tree.Read(t, dest))
			})
		})
	}
}

func TestFilesThatVanishAreSkipped(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, f *fixture, send func(from, to string) (bool, error)) {
		source := tree.Tree{"a": text, "small": text, "large": tree.File(tree.Random(1, 2<<20)), "z": text}.Write(t, t.TempDir())
		dest := tree.Tree{"a": old}.Write(t, t.TempDir())
		f.replace("sha256sum", "rm "+source+"/small "+source+`/large; exec "$real" "$@"`)
		expect(t, true)(send(source+"/", dest))
		tree.Tree{"a": text, "z": text}.Expect(t, tree.Read(t, dest))
		if got := fmt.Sprint(f.outcome.Files, f.warnings); !strings.HasPrefix(got, "2 [skipped files that vanished") {
			t.Errorf("got %s", got)
		}
	})
}

func TestOnlyStaleStagesAreRemoved(t *testing.T) {
	t.Parallel()
	stale, busy, fresh := scratch.Prefix+strings.Repeat("A", 26), scratch.Prefix+strings.Repeat("B", 26), scratch.Prefix+strings.Repeat("C", 26)
	bothWays(t, func(t *testing.T, f *fixture, send func(from, to string) (bool, error)) {
		f.Delete, f.Exclude = true, []string{".ferry-mine"}
		files := tree.Tree{stale: tree.Dir, stale + "/x": old, busy: tree.Dir, busy + "/x": old, fresh: old, ".ferry-mine": old}
		dest, long := files.Write(t, t.TempDir()), time.Now().Add(-staleAfter-time.Hour)
		for _, name := range []string{stale + "/x", stale, busy, ".ferry-mine"} {
			succeed(t)(true, os.Chtimes(dest+"/"+name, long, long))
		}
		succeed(t)(send(tree.Tree{"a": text}.Write(t, t.TempDir())+"/", dest))
		tree.Tree{"a": text, busy: tree.Dir, busy + "/x": old, fresh: old, ".ferry-mine": old}.Expect(t, tree.Read(t, dest))
	})
}

func TestAContainerThatIsGoneIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.fate, f.cuts = target.Gone, []int64{200}
	if _, err := f.write("new", "a"); f.streams != 1 || !strings.Contains(fmt.Sprint(err), errGone.Error()) {
		t.Errorf("%d streams, and the error %v", f.streams, err)
	}
}

func TestPiecesFitASlowLink(t *testing.T) {
	for rate, want := range map[int64]int64{1 << 10: firstPiece, 512 << 10: 1 << 20, 100 << 20: maxPiece} {
		g := &gauge{mode: "never"}
		if g.record(maxPiece, maxPiece*time.Second/time.Duration(rate)); g.pieceSize() != want {
			t.Errorf("at %d bytes a second a piece has %d, want %d", rate, g.pieceSize(), want)
		}
	}
}

func TestLittleGoesUncompressedOverASlowLink(t *testing.T) {
	for rate := int64(1); rate <= 12; rate++ { // in MiB a second
		g, raw := &gauge{mode: "auto"}, int64(0)
		for underWay := []int64{}; !g.wants(maxPiece, func() bool { return true }) && raw < fastAfter; {
			size := g.rawPieceSize()
			if raw, underWay = raw+size, append(underWay, size); len(underWay) == pieceWindow {
				g.record(underWay[0], time.Duration(underWay[0])*time.Second/time.Duration(rate<<20))
				underWay = underWay[1:]
			}
		}
		if raw > 4<<20 {
			t.Errorf("at %d MiB/s, %d bytes went uncompressed", rate, raw)
		}
	}
}

func TestGauge(t *testing.T) {
	for _, c := range []struct {
		mode          string
		rate          int64 // in MiB a second
		shrinks, want bool
	}{{"auto", 1, true, true}, {"auto", 15, true, true}, {"auto", 1, false, false}, {"auto", 40, true, false}, {"always", 900, false, true}, {"never", 1, true, false}} {
		g := &gauge{mode: c.mode}
		for range 20 {
			size := g.pieceSize()
			g.record(size, time.Duration(size)*time.Second/time.Duration(c.rate<<20))
		}
		if got := g.wants(maxPiece, func() bool { return c.shrinks }); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// The renames are done, so the next plan has nothing for the directory. Its stage is still there.
func TestAStageInAReadOnlyDirectoryIsRemovedAfterACutInTheCommit(t *testing.T) {
	t.Parallel()
	f, locked := newFixture(t), tree.Node{Mode: fs.ModeDir | 0o555}
	source := tree.Tree{"d": locked, "d/a": text, "d/b": text}
	from := source.Write(t, t.TempDir())
	tree.Tree{"d": locked}.Write(t, f.remote)
	defer os.Chmod(from+"/d", 0o700)     //nolint:errcheck // only so that it can be removed
	defer os.Chmod(f.remote+"/d", 0o700) //nolint:errcheck // likewise
	f.replace("mv", `"$real" "$@"; exit 137`)
	f.replace("rm", `[ "$(stat -c %a d)" != 555 ] || { echo Permission denied >&2; exit 1; }; exec "$real" "$@"`) // as for any user but root
	expect(t, true)(f.push(from+"/", "."))
	source.Expect(t, tree.Read(t, f.remote))
}
