package command

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ferry.kube/internal/stream"
	"ferry.kube/tests/fusefs"
	"ferry.kube/tests/tree"
)

// criO runs this machine's programs, and as CRI-O does reports those that it lacks as exit code 1.
type criO struct{ lacks []string }

func (r criO) Run(ctx context.Context, argv []string, s stream.Streams) (int, error) {
	if slices.Contains(r.lacks, argv[0]) {
		return 1, nil
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = s.Stdout, s.Stderr
	_ = cmd.Run()
	return cmd.ProcessState.ExitCode(), nil
}

func TestAGuardGoesOnlyByAnAnswer(t *testing.T) {
	dir := tree.Tree{"f": tree.File(""), "loop": tree.Link("loop"), "dangling": tree.Link("absent")}.Write(t, t.TempDir())
	for lacks, wants := range map[string][2]string{
		"":        {"true <nil>", "false <nil>"},
		"sh":      {"true <nil>", "false <nil>"},
		"sh test": {"false creates and removes need sh or test in the container", "false creates and removes need sh or test in the container"},
	} {
		for name, want := range map[string]string{"f": wants[0], "absent": wants[1], "f/x": wants[1], "loop": wants[1], "dangling": wants[1], "a\nb": wants[1]} {
			found, err := exists(t.Context(), launch{runner: criO{strings.Fields(lacks)}}, dir+"/"+name)
			if got := fmt.Sprint(found, err); got != want {
				t.Errorf("%q without %q: got %s, want %s", name, lacks, got, want)
			}
		}
	}
}

func TestAGuardDoesNotTakeAnIOErrorForAMissingPath(t *testing.T) {
	path := fusefs.Mount(t, t.TempDir(), fusefs.Quirks{Broken: "f"}) + "/f"
	for _, o := range []Options{{Creates: path}, {Removes: path}} {
		if why, err := o.Needless(t.Context(), criO{}, nil); !strings.Contains(fmt.Sprint(err), "nput/output error") {
			t.Errorf("%+v: got %q and %v", o, why, err)
		}
	}
}

func TestAGuardWithChdirWarnsOfAShellThatStays(t *testing.T) {
	var warning string
	_, err := Options{Creates: "f", Chdir: "/"}.Needless(t.Context(), deadRuntime{}, func(text string) { warning = text })
	if err == nil || !strings.Contains(warning, "a shell process may be left") {
		t.Errorf("got %v, with the warning %q", err, warning)
	}
}
