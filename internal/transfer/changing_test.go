package transfer

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/tests/tree"
)

// midway runs a shell command once, while the first large file travels.
func (f *fixture) midway(command string) {
	f.Replace("dd", `"$real" "$@" || exit
		case $* in *bs=65536*) mkdir "$PATH/once" 2>/dev/null && (PATH=/usr/bin:/bin; `+command+`) >&2;; esac; true`)
}

// keepWriting calls write again and again, until the test ends or stop is called.
func keepWriting(t *testing.T, write func(n int)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			write(n)
		}
	})
	stop = func() {
		cancel()
		writer.Wait()
	}
	t.Cleanup(stop)
	return stop
}

var large = tree.File(tree.Random(1, 12<<20))

func TestAFileThatIsRewrittenArrivesWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	version := func(n int) string { return strings.Repeat(fmt.Sprintf("%09d\n", n), 90_000) }
	for name, flag := range map[string]int{"in place": 0, "after truncating": os.O_TRUNC} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
				f.limits.stamps = fstree.DefaultStampRules
				source, dest := tree.Tree{"f": tree.File(version(0)), "g": text}.Write(t, t.TempDir()), t.TempDir()
				// The file is half written for most of the time.
				keepWriting(t, func(n int) {
					data := version(n + 1)
					file, _ := os.OpenFile(source+"/f", os.O_WRONLY|flag, 0)
					_, _ = file.WriteString(data[:450_000])
					time.Sleep(10 * time.Millisecond)
					_, _ = file.WriteString(data[450_000:])
					_ = file.Close()
				})
				fail(t, "changes while it is read")(send(source+"/", dest))
				tree.Tree{}.Expect(t, tree.Read(t, dest))
			})
		})
	}
}

func TestAFileThatIsCaughtJustAfterItsTruncationIsReadAgain(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.limits.stamps.RacyAge = time.Hour
		for _, whole := range []string{"whole", large.Data} {
			source, dest := tree.Tree{"f": tree.File(whole[:len(whole)/5])}.Write(t, t.TempDir()), t.TempDir()
			rest := tree.Tree{"rest": tree.File(whole[len(whole)/5:])}.Write(t, t.TempDir())
			_ = os.Remove(f.Bin + "/once")
			// Verifying begins with find in an upload, and with a stat after the read in a download.
			fill := `mkdir "$PATH/once" 2>/dev/null && /bin/cat ` + rest + "/rest >>" + source + "/f"
			f.Replace("find", fill+`; exec "$real" "$@"`)
			f.Replace("stat", `[ -s `+dest+`/.ferry-* ] && `+fill+`; exec "$real" "$@"`)
			expect(t, true)(send(source+"/f", dest))
			tree.Tree{"f": tree.File(whole)}.Expect(t, tree.Read(t, dest))
		}
	})
}

func TestAFileThatIsReplacedAllTheTimeIsCopied(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.limits.stamps = fstree.DefaultStampRules
		source := tree.Tree{"status": tree.File("0."), "g": text}.Write(t, t.TempDir())
		dest, next := t.TempDir(), t.TempDir()+"/next"
		keepWriting(t, func(n int) {
			_ = os.WriteFile(next, fmt.Append(nil, n, "."), 0o644)
			_ = os.Rename(next, source+"/status")
			time.Sleep(20 * time.Millisecond)
		})
		expect(t, true)(send(source+"/", dest))
		if got := tree.Read(t, dest); len(got) != 2 || !strings.HasSuffix(got["status"].Data, ".") {
			t.Errorf("got %v", got)
		}
	})
}

// Every stat finds the same part, as under "while :; do slow-command >f; done".
func TestAFileThatIsEmptiedAsSoonAsItIsWrittenIsNotTakenForWhole(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.limits.stamps = fstree.DefaultStampRules
		source, dest := tree.Tree{"f": tree.File("")}.Write(t, t.TempDir()), t.TempDir()
		var longestEmpty time.Duration
		stop := keepWriting(t, func(int) {
			began := time.Now()
			file, _ := os.OpenFile(source+"/f", os.O_WRONLY|os.O_TRUNC, 0)
			time.Sleep(10 * time.Millisecond)
			_, _ = file.WriteString("whole")
			longestEmpty = max(longestEmpty, time.Since(began))
			_ = file.Close()
		})
		_, err := send(source+"/f", dest)
		stop()
		// A busy machine can hold the writer up. After the quiet period, the empty file does count as a version.
		hasPaused := longestEmpty >= f.limits.stamps.QuietPeriod
		if err == nil && !hasPaused && tree.Read(t, dest)["f"].Data != "whole" {
			t.Errorf("a part has passed for the file, which was empty for %v at most", longestEmpty)
		}
	})
}

func TestAChangeIsSeenAlthoughTheModificationTimeIsPutBack(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		source, dest := tree.Tree{"f": large, "time": text}.Write(t, t.TempDir()), t.TempDir()
		f.midway("cd " + source + "; touch -r f time; printf x | dd of=f conv=notrunc; touch -r time f")
		expect(t, true)(send(source+"/f", dest))
		tree.Tree{"f": tree.File("x" + large.Data[1:])}.Expect(t, tree.Read(t, dest))
	})
}

// As on a file system whose clock counts in seconds.
func TestAFreshFileIsNotTrustedByItsStamp(t *testing.T) {
	t.Parallel()
	f, dest := newFixture(t), t.TempDir()
	f.limits.stamps.RacyAge = time.Hour
	tree.Tree{"f": text}.Write(t, f.Dir)
	f.Replace("cat", `[ "$1" = ./f ] && mkdir "$PATH/once" 2>/dev/null && printf mix && exit; exec "$real" "$@"`)
	expect(t, true)(f.download("f", dest))
	tree.Tree{"f": text}.Expect(t, tree.Read(t, dest))
}

func TestLogsThatGrowAreCopied(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.limits.stamps = fstree.DefaultStampRules
		logs := tree.Tree{"empty": tree.File(""), "small": text, "large": tree.File(tree.Random(1, 2<<20))}
		source, dest := logs.Write(t, t.TempDir()), t.TempDir()
		stop := keepWriting(t, func(n int) {
			for name := range logs {
				file, _ := os.OpenFile(source+"/"+name, os.O_WRONLY|os.O_APPEND, 0)
				fmt.Fprintln(file, "line", n)
				_ = file.Close()
			}
			time.Sleep(time.Millisecond)
		})
		expect(t, true)(send(source+"/", dest))
		stop()
		copies := tree.Read(t, dest)
		for name, now := range tree.Read(t, source) {
			got, arrived := copies[name]
			if !arrived || !strings.HasPrefix(now.Data, got.Data) || len(got.Data) < len(logs[name].Data) {
				t.Errorf("the %d bytes of %s are not its beginning", len(got.Data), name)
			}
		}
	})
}

func TestFilesThatAreMadeForEachReadAreCopied(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.limits.stamps = fstree.DefaultStampRules
		for _, name := range []string{"/proc/sys/kernel/random/uuid", "/proc/self/status"} {
			dest := t.TempDir()
			succeed(t)(send(name, dest+"/f"))
			if got := tree.Read(t, dest)["f"].Data; !strings.HasSuffix(got, "\n") {
				t.Errorf("%s has arrived as %q", name, got)
			}
		}
	})
}

func TestASourceThatGoesMidwayFailsTheCopyAndDeletesNothing(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		for _, f.Delete = range []bool{true, false} {
			for _, removal := range []string{"rm -r source", "rm -r source/*", "rm -r source; mkdir source"} {
				dir, before := t.TempDir(), tree.Tree{"a": old, "extra": old}
				tree.Tree{"a": large, "d": tree.Dir, "d/z": text}.Write(t, dir+"/source")
				dest := before.Write(t, t.TempDir())
				_ = os.Remove(f.Bin + "/once")
				f.midway("cd " + dir + "; " + removal)
				fail(t, "was moved, emptied or removed during the copy")(send(dir+"/source/", dest))
				before.Expect(t, tree.Read(t, dest))
			}
		}
	})
}

func TestDeleteDoesNotGoByASourceThatIsBeingRemoved(t *testing.T) {
	t.Parallel()
	files := tree.Tree{".keep": text, "d": tree.Dir}
	for i := range 300 {
		files[fmt.Sprint("d/", i)] = text
	}
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delete = true
		f.limits.stamps = fstree.DefaultStampRules
		source, dest := files.Write(t, t.TempDir()), files.Write(t, t.TempDir())
		succeed(t)(true, os.Remove(source+"/d/0"))
		keepWriting(t, func(n int) {
			_ = os.Remove(fmt.Sprint(source, "/d/", n))
			time.Sleep(20 * time.Millisecond)
		})
		fail(t, "was moved, emptied or removed during the copy")(send(source+"/", dest))
		files.Expect(t, tree.Read(t, dest))
	})
}

func TestADirectoryThatIsMovedWithItsStageGetsAWarning(t *testing.T) {
	t.Parallel()
	withOnePod(t, func(t *testing.T, f *fixture, send copyFunc) {
		source := tree.Tree{"f": large, "g": large}.Under("X")
		dest := tree.Tree{"X": tree.Dir}.Write(t, t.TempDir())
		const awaitStage = "until [ -s X/.ferry-*/f ]; do sleep 0.01; done"
		f.midway("cd " + dest + "; " + awaitStage + "; mv X " + t.TempDir() + "; mkdir -m 755 X")
		expect(t, true)(send(source.Write(t, t.TempDir())+"/", dest))
		source.Expect(t, tree.Read(t, dest))
		if !strings.Contains(fmt.Sprint(f.warnings), "/X was replaced during the copy") {
			t.Errorf("the warnings are %q", f.warnings)
		}
	})
}

func TestADestinationThatIsMovedMidwayFailsTheCopy(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delete = true
		source := tree.Tree{"f": large}.Write(t, t.TempDir())
		before := tree.Tree{"extra": old}.Under("X")
		dest := before.Write(t, t.TempDir())
		f.midway("cd " + dest + "; mv X X.old; mkdir -m 755 X")
		fail(t, dest+"/X was moved, replaced or removed during the copy")(send(source+"/", dest+"/X"))
		tree.Tree{"X": tree.Dir, "X.old": tree.Dir, "X.old/extra": old}.Expect(t, tree.Read(t, dest))
	})
}

func TestADestinationThatIsMovedDuringTheCommitFailsTheCopy(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	tree.Tree{"current": tree.Link("v1"), "v1": tree.Dir, "v2": tree.Dir}.Write(t, f.Dir)
	f.Replace("mv", `ln -sfn v2 ../current; exec "$real" "$@"`)
	changed, err := f.uploadText("new", "current/f")
	if !changed || !strings.Contains(fmt.Sprint(err), "current was moved") {
		t.Errorf("changed %v, error %v", changed, err)
	}
}

func TestADirectoryThatIsReplacedMidwayIsFilledAnew(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		source := tree.Tree{"f": large, "X": tree.Dir, "X/same": text}
		dest := tree.Tree{"same": text}.Under("X").Write(t, t.TempDir())
		f.midway("cd " + dest + "; rm -r X/same; mv X " + t.TempDir() + "; mkdir -m 755 X")
		expect(t, true)(send(source.Write(t, t.TempDir())+"/", dest))
		source.Expect(t, tree.Read(t, dest))
	})
}

func TestWithoutForceAFileThatAppearsMidwayStays(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.IgnoreExisting = true
		for _, source := range []tree.Tree{{"f": large}, {"f": large, "g": text}} {
			dest := t.TempDir()
			_ = os.Remove(f.Bin + "/once")
			f.midway("umask 022; printf old >" + dest + "/f")
			expect(t, len(source) > 1)(send(source.Write(t, t.TempDir())+"/", dest))
			source["f"] = old
			source.Expect(t, tree.Read(t, dest))
		}
	})
}

func TestAWriteInPlaceIsReadBack(t *testing.T) {
	t.Parallel()
	for otherWriter, want := range map[string]string{
		`mkdir "$PATH/once" 2>/dev/null`: "<nil>", "true": "something else writes it",
	} {
		f := newFixture(t)
		tree.Tree{"a": old}.Write(t, f.Dir)
		f.Replace("mv", "echo Device or resource busy >&2; exit 1")
		f.Replace("cat", `"$real" "$@" || exit; case $1 in ./.ferry-*) `+otherWriter+` && printf x 1<>a ;; esac; true`)
		_, err := f.uploadText("new", "a")
		got := tree.Read(t, f.Dir)["a"].Data
		if !strings.Contains(fmt.Sprint(err), want) || err == nil && got != "new" {
			t.Errorf("got %q and %v, want %s", got, err, want)
		}
	}
}
