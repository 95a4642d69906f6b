package transfer

import (
	"os"
	"regexp"
	"testing"

	"ferry.kube/internal/target"
	"ferry.kube/tests/tree"
)

var stageName = regexp.MustCompile(`\.ferry-\w+`)

func TestContentIsSyncedBeforeItsRenameAndDirectoriesAfter(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Sync = true
	for _, program := range []string{"sync", "mv"} {
		f.Replace(program, `echo `+program+` "$@" >>"$PATH/calls"; exec "$real" "$@"`)
	}
	tree.Tree{"d": tree.Dir, "d/a": old, "same": text}.Write(t, f.Dir)
	source := tree.Tree{"d": tree.Dir, "d/a": text, "same": text}.Write(t, t.TempDir())
	expect(t, true)(f.upload(source+"/", "."))
	expect(t, false)(f.upload(source+"/", "."))
	calls, _ := os.ReadFile(f.Bin + "/calls")
	const want = "sync ./d/STAGE .\nmv -f ./d/STAGE ./d/a\nsync . ./d ./d/a ./same\nsync . ./d ./d/a ./same\n"
	if got := stageName.ReplaceAllString(string(calls), "STAGE"); got != want {
		t.Errorf("the calls are\n%s", got)
	}
}

func TestAFileThatCannotBeSyncedDoesNotReplaceTheOldOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Sync = true
	f.Replace("sync", `echo "sync: Input/output error" >&2; exit 1`)
	before := tree.Tree{"a": old}
	before.Write(t, f.Dir)
	fail(t, "could not be synced to the disk: sync: Input/output error")(f.uploadText("new", "a"))
	before.Expect(t, tree.Read(t, f.Dir))
}

func TestAnExitDoesNotConfirmASync(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "sleep") // or the script would wait for its client
	f.Sync = true
	f.state = target.Completed
	f.Replace("mv", `"$real" "$@"; exit 137`)
	if changed, err := f.uploadText("new", "a"); !changed || err == nil {
		t.Errorf("changed is %v, and the error %v", changed, err)
	}
}
