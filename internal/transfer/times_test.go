package transfer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ferry.kube/internal/fstree/podfs"
	"ferry.kube/tests/tree"
)

var longAgo = time.Unix(1_000_000_000, 123_456_789)

// dated writes a tree in which each file and directory has a time of its own, counted from first.
func dated(t *testing.T, files tree.Tree, first time.Time) string {
	t.Helper()
	dir := files.Write(t, t.TempDir()+"/d")
	for i, name := range append(slices.Sorted(maps.Keys(files)), ".") {
		if files[name].Mode.Type() != fs.ModeSymlink {
			succeed(t)(true, os.Chtimes(dir+"/"+name, time.Time{}, first.Add(time.Duration(i)*time.Hour)))
		}
	}
	return dir
}

func expectSameTimes(t *testing.T, source, dest string) {
	t.Helper()
	if difference := cmp.Diff(tree.Times(t, source), tree.Times(t, dest)); difference != "" {
		t.Errorf("the times differ (-source +copy):\n%s", difference)
	}
}

func TestTimesArriveWithAnyNames(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.PreserveTimes = true
		source, dest := dated(t, tree.Awkward(), longAgo), t.TempDir()+"/new"
		expect(t, true)(send(source+"/", dest))
		expectSameTimes(t, source, dest)
		expect(t, false)(send(source+"/", dest))
		if f.warnings != nil {
			t.Errorf("got the warnings %q", f.warnings)
		}
	})
}

func TestTimesConvergeWhereverACopyIsCut(t *testing.T) {
	t.Parallel()
	withOnePod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.PreserveTimes = true
		f.Delete = true
		f.limits.reconnectTimeout = time.Minute
		for seed := range uint64(15) {
			random := rand.New(rand.NewPCG(seed, 4))
			source := dated(t, randomTree(random, true), longAgo)
			dest := dated(t, randomTree(random, true), longAgo)
			f.DeleteBefore = seed%2 == 0
			f.CutAfter(4000 + random.Int64N(8000))
			succeed(t)(send(source+"/", dest))
			f.CutAfter()
			expectSameTimes(t, source, dest)
			expect(t, false)(send(source+"/", dest))
		}
	})
}

func TestATimeAloneIsAChangeAndSendsNothing(t *testing.T) {
	t.Parallel()
	files := tree.Tree{"d": tree.Dir, "d/a": text}
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		source, dest := dated(t, files, time.Unix(-7200, 0)), dated(t, files, longAgo)
		expect(t, false)(send(source+"/", dest))
		f.PreserveTimes = true
		f.Diff = &DiffLimits{}
		f.DryRun = true
		expect(t, true)(send(source+"/", dest))
		predicted := f.result
		f.DryRun = false
		expect(t, true)(send(source+"/", dest))
		expectSameTimes(t, source, dest)
		got := fmt.Sprint(f.result.Files, f.result.ChangedFiles, len(f.result.Changes))
		if got != "0 [d/a] 3" || !cmp.Equal(predicted, f.result) {
			t.Errorf("got %+v, after the dry run's %+v", f.result, predicted)
		}
	})
}

func TestSizeAndTimeReadsNoContentWhereBothAgree(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.PreserveTimes = true
		f.TrustTimes = true
		source := dated(t, tree.Tree{"agrees": text, "other time": text, "size": text}, longAgo)
		// This end keeps whole seconds.
		before := tree.Tree{"agrees": old, "other time": old, "size": tree.File("")}
		dest := dated(t, before, longAgo.Truncate(time.Second))
		succeed(t)(true, os.Chtimes(dest+"/other time", longAgo, longAgo))
		expect(t, true)(send(source+"/", dest))
		tree.Tree{"agrees": old, "other time": text, "size": text}.Expect(t, tree.Read(t, dest))
		f.Replace("sha256sum", "exit 127")
		expect(t, false)(send(source+"/", dest))
	})
}

func TestATouchThatKeepsWholeSeconds(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "tar")
	f.PreserveTimes = true
	f.Replace("touch", `case $3 in *.*) exit 1 ;; esac; exec "$real" "$@"`)
	source := dated(t, tree.Tree{"a": text}, longAgo)
	expect(t, true)(f.upload(source+"/a", "a"))
	expect(t, false)(f.upload(source+"/a", "a"))
	if got := tree.Times(t, f.Dir)["a"]; !got.Equal(longAgo.Truncate(time.Second)) || f.warnings != nil {
		t.Errorf("got %v and the warnings %q", got, f.warnings)
	}
}

func TestATimeThatIsIgnoredIsAWarningAndNoChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.PreserveTimes = true
	f.Replace("touch", "exit 0")
	source := dated(t, tree.Tree{"a": text}, longAgo)
	for _, changes := range []bool{true, false} {
		f.warnings = nil
		expect(t, changes)(f.upload(source+"/a", "a"))
		if got := fmt.Sprint(f.warnings); !strings.Contains(got, `the modification time of ["a"] is not the source's`) {
			t.Errorf("got the warnings %s", got)
		}
	}
}

func TestABackupKeepsItsTimeOnlyIfTimesArePreserved(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.BackupSuffix = "~"
		for _, f.PreserveTimes = range []bool{false, true} {
			dest := dated(t, tree.Tree{"a": old}, longAgo)
			expect(t, true)(send(tree.Tree{"a": text}.Write(t, t.TempDir())+"/a", dest))
			if got := tree.Times(t, dest)["a~"]; got.Equal(longAgo) != f.PreserveTimes {
				t.Errorf("with times preserved %v, the backup is from %v", f.PreserveTimes, got)
			}
		}
	})
}

func TestAnOptionWithoutItsProgramFailsBeforeAnyChange(t *testing.T) {
	t.Parallel()
	for _, program := range []string{podfs.Touch, podfs.Sync} {
		f := newFixture(t, program)
		f.PreserveTimes = program == podfs.Touch
		f.Sync = program == podfs.Sync
		changed, err := f.uploadText("new", "a")
		if missing, ok := errors.AsType[*podfs.MissingProgramError](err); !ok || missing.Program != program || changed {
			t.Errorf("without %s: got %v", program, err)
		}
		tree.Tree{}.Expect(t, tree.Read(t, f.Dir))
	}
}
