package transfer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ferry.kube/tests/tree"
)

func TestValidateSeesTheFinalFileAndMayRefuseIt(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		source := tree.Tree{"f": tree.File("new"), "link": tree.Link("f")}.Write(t, t.TempDir())
		before := tree.Tree{"f": tree.File("old")}
		dest := before.Write(t, t.TempDir())
		var seen []string
		act := func(string) error { return errors.New("refused") }
		f.FileMode = mode("0640")
		f.BackupSuffix = suffix
		f.Validate = func(_ context.Context, file StagedFile) error {
			node := tree.Read(t, filepath.Dir(file.Path))[filepath.Base(file.Path)]
			seen = append(seen, fmt.Sprint(node.Mode, " ", node.Data, " ", file.Dest == dest+"/f"))
			return act(file.Path)
		}

		fail(t, "refused")(send(source+"/f", dest))
		act = func(path string) error { return os.WriteFile(path, []byte("other"), 0) }
		fail(t, "changed or removed while it was validated")(send(source+"/f", dest))
		act = os.Remove
		fail(t, "changed or removed while it was validated")(send(source+"/f", dest))
		f.DryRun = true
		expect(t, true)(send(source+"/f", dest))
		fail(t, "only a file can be validated")(send(source, dest))
		before.Expect(t, tree.Read(t, dest))

		f.DryRun = false
		act = func(string) error { return nil }
		expect(t, true)(send(source+"/f", dest))
		expect(t, false)(send(source+"/f", dest))
		tree.Tree{"f": {Mode: 0o640, Data: "new"}, "f" + suffix: before["f"]}.Expect(t, tree.Read(t, dest))
		const staged = "-rw-r----- new true"
		if got := fmt.Sprint(seen); got != fmt.Sprint([]string{staged, staged, staged, staged}) {
			t.Errorf("the calls saw %s", got)
		}
	})
}
