package command

import (
	"context"
	"errors"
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

func TestAPathExistsOrIsMissingOnlyByAnAnswer(t *testing.T) {
	files := tree.Tree{"f": tree.File(""), "loop": tree.Link("loop"), "dangling": tree.Link("absent")}
	dir := files.Write(t, t.TempDir())
	paths := map[string]bool{"f": true, "absent": false, "f/x": false, "loop": false, "dangling": false, "a\nb": false}
	for lacks, wantErr := range map[string]error{"": nil, "sh": nil, "sh test": ErrCannotTestPath} {
		executor := Executor{Runner: criO{strings.Fields(lacks)}}
		for name, exists := range paths {
			got, err := executor.exists(t.Context(), "", dir+"/"+name)
			if !errors.Is(err, wantErr) || got != (exists && wantErr == nil) {
				t.Errorf("%q without %q: got %v and %v", name, lacks, got, err)
			}
		}
	}
}

func TestAnIOErrorIsNotTakenForAMissingPath(t *testing.T) {
	path := fusefs.Mount(t, t.TempDir(), fusefs.Quirks{Broken: "f"}) + "/f"
	for _, mustExist := range []bool{false, true} {
		reason, err := Executor{Runner: criO{}}.SkipReason(t.Context(), "", []Precondition{{path, mustExist}})
		if !strings.Contains(fmt.Sprint(err), "nput/output error") {
			t.Errorf("with MustExist %v: got %q and %v", mustExist, reason, err)
		}
	}
}

func TestAPreconditionInADirectoryWarnsOfAShellThatStays(t *testing.T) {
	var warning error
	executor := Executor{Runner: deadRuntime{}, Warn: func(err error) { warning = err }}
	_, err := executor.SkipReason(t.Context(), "/", []Precondition{{Path: "f"}})
	if err == nil || !strings.Contains(fmt.Sprint(warning), "a shell process may be left") {
		t.Errorf("got %v, with the warning %q", err, warning)
	}
}
