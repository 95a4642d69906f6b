package transfer

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"ferry.kube/tests/tree"
)

func TestACopyReportsItsPhasesAndBytes(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		var phases []Phase
		var transferred func() Transferred
		f.OnProgress = func(event Progress) {
			phases = append(phases, event.Phase)
			if event.Phase == Transferring {
				transferred = event.Transferred
			}
		}
		succeed(t)(send(tree.Tree{"a": text, "b": text}.Write(t, t.TempDir())+"/", t.TempDir()))
		want := []Phase{Connecting, Comparing, Preparing, Transferring, Verifying, Committing, CleaningUp}
		if difference := cmp.Diff(want, phases); difference != "" {
			t.Fatal(difference)
		}
		if got := transferred(); got != (Transferred{Files: 2, Total: 6, Done: 6, Sent: 6, Elapsed: got.Elapsed}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestWhatCountsAsDone(t *testing.T) {
	for name, c := range map[string]struct{ staged, sent, want int64 }{
		"what was sent":                 {0, 10, 10},
		"and what was staged before":    {85, 5, 90},
		"but never more than the total": {0, 200, 100},
	} {
		file := &item{stagedBytes: c.staged}
		file.Want.Size = 100
		counter := newByteCounter(itemList{file})
		counter.add(c.sent)
		if got := counter.snapshot(); got.Done != c.want || got.Sent != c.sent {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
