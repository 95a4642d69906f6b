package shell

import (
	"context"
	"errors"
	"net/url"
	"os"
	"strings"
	"testing"

	"ferry.kube/internal/stream"
	"ferry.kube/tests/tree"
)

func TestTheReadyLineDescribesTheContainer(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh *localShell) {
		wantExact := sh.readsExactly()
		sh.prelude += "umask 027; echo a profile\n"
		s := sh.start(t, Script{Programs: []string{"cat", "no-such-program"}})
		if !s.Has("cat") || s.Has("no-such-program") || s.ReadsExactly() != wantExact || s.Umask() != 0o027 {
			t.Errorf("got %+v", s.ready)
		}
		if !s.Quit() {
			t.Error("the script did not quit")
		}
		if pid := (<-sh.exited).Process.Pid; s.ready.PID != pid {
			t.Errorf("the PID is %d, want %d", s.ready.PID, pid)
		}
	})
}

func TestABodyThatIsCutNeverRuns(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh *localShell) {
		b := NewBootstrap(Script{Functions: ": >ran\n_main() { :; }", Programs: []string{"dd"}})
		body := b.Body()
		for length := range len(body) - len("\n") {
			sh.runWithInput(b, body[:length])
			tree.Tree{}.Expect(t, tree.Read(t, sh.dir))
		}
		sh.runWithInput(b, body)
		if _, err := os.Stat(sh.dir + "/ran"); err != nil {
			t.Errorf("the whole body did not run: %v", err)
		}
	})
}

func TestTheBodyLeavesWhatFollowsItOnStdin(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh *localShell) {
		padding := strings.Repeat(": "+strings.Repeat("x", 1000)+"\n", 70) // more than a pipe holds
		b := NewBootstrap(Script{Functions: padding + "_main() { cat >rest; }", Programs: []string{"dd"}})
		sh.runWithInput(b, b.Body()+"the first\nrequests")
		if rest, err := os.ReadFile(sh.dir + "/rest"); string(rest) != "the first\nrequests" {
			t.Errorf("got %q and %v", rest, err)
		}
	})
}

func TestADDThatIsNotExactIsNotUsed(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh *localShell) {
		const stub, readsAhead = "dd() { :; }\n", "dd() { cat; }\n"
		for _, sh.prelude = range []string{stub, readsAhead} {
			s := sh.start(t, Script{})
			if err := s.Do(Request{Words: []string{"true"}}); err != nil || s.ReadsExactly() {
				t.Errorf("%s: got %v, and %+v", sh.prelude, err, s.ready)
			}
		}
	})
}

func TestTheURLIsShortWhateverTheScript(t *testing.T) {
	t.Parallel()
	var query string
	runner := runnerFunc(func(_ context.Context, argv []string, _ stream.Streams) (int, error) {
		query = url.Values{"command": argv}.Encode()
		return 0, stream.ErrBroken
	})
	_, _ = Start(t.Context(), runner, Script{
		Functions: strings.Repeat("f() { :; }\n", 10_000),
		Programs:  strings.Fields("tar find gzip sha256sum cat chmod chown head ln mkdir mv readlink rm stat"),
	})
	if len(query) == 0 || len(query) > 1400 {
		t.Errorf("it takes %d of the 8192 bytes that proxies allow for a request line", len(query))
	}
}

func TestNothingIsWrittenToAShellThatCannotStart(t *testing.T) {
	t.Parallel()
	written := make(chan int)
	runner := runnerFunc(func(_ context.Context, _ []string, s stream.Streams) (int, error) {
		go func() {
			n, _ := s.Stdin.Read(make([]byte, 1))
			written <- n
		}()
		_, _ = s.Stderr.Write([]byte("no\nsh\n"))
		return 1, nil
	})
	_, err := Start(t.Context(), runner, Script{})
	const want = "the container has no sh that works (it exited with 1: no sh)"
	if !errors.Is(err, stream.ErrNoShell) || err.Error() != want {
		t.Errorf("got %v", err)
	}
	if <-written > 0 {
		t.Error("stdin was written to")
	}
}
