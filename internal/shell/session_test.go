package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"ferry.kube/internal/stream"
	"ferry.kube/tests/tree"
)

func TestWordsAndPayloadsArriveAsTheyAre(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh *localShell) {
		s := sh.start(t, Script{})
		escaped := []string{"", "a\nb\n", `\n`, "\x01\x7f", "é", " $HOME "}
		plain := slices.Repeat([]string{"*", "[1]", "? ?", " both ", "$HOME", "~"}, minBlockWords)
		payload := tree.Random(1, 200_000)
		var got strings.Builder
		err := s.Do(
			Request{Words: append([]string{"printf", "%s|"}, escaped...), OnOutput: copyTo(&got)},
			Request{Words: []string{"take", "200000"}, Payload: strings.NewReader(payload), OnOutput: copyTo(&got)},
			Request{Words: append([]string{"printf", "%s|"}, plain...), OnOutput: copyTo(&got)},
		)
		want := strings.Join(escaped, "|") + "|" + payload + strings.Join(plain, "|") + "|"
		if err != nil || got.String() != want || s.Exchanges() != 1 {
			t.Errorf("got %.100q and %v in %d exchanges", &got, err, s.Exchanges())
		}
	})
}

func TestOnlyARequestInTheMainShellChangesIt(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh *localShell) {
		s := sh.start(t, Script{Functions: `
			append() { text=$text$1; }
			show() { echo "$text"; }
			fail() { error=why && return 3; }`})
		var got strings.Builder
		err := s.Do(
			Request{Words: []string{"append", "main"}, InMainShell: true},
			Request{Words: []string{"append", "sub"}},
			Request{Words: []string{"show"}, OnOutput: copyTo(&got)},
			Request{Words: []string{"fail"}, InMainShell: true},
		)
		failure, ok := errors.AsType[*ExitError](err)
		if got.String() != "main\n" || !ok || *failure != (ExitError{Status: 3, Stderr: "why"}) {
			t.Errorf("got %q and %v", &got, err)
		}
	})
}

// The body is run by eval, which some shells would name in each message.
func TestAShellsOwnErrorsHaveNoPrefix(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh *localShell) {
		script := Script{Functions: `open() { true <"$1"; }`}
		for words, wants := range map[string][]string{
			"no-such-program": {"no-such-program: not found", "no-such-program: command not found"},
			"open absent": {
				"cannot open absent: No such file", "can't open absent: no such file",
				"absent: No such file or directory",
			},
		} {
			err := sh.start(t, script).Do(Request{Words: strings.Fields(words)})
			if !slices.Contains(wants, fmt.Sprint(err)) {
				t.Errorf("%s: got %q", words, err)
			}
		}
	})
}

func TestOnDisconnectRunsUnlessTheClientQuits(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh *localShell) {
		script := Script{Functions: "on_disconnect() { : >disconnected; }"}
		sh.start(t, script).Quit()
		<-sh.exited
		tree.Tree{}.Expect(t, tree.Read(t, sh.dir))

		s := sh.start(t, script)
		if err := s.Do(Request{Words: []string{"true"}}); err != nil {
			t.Fatal(err)
		}
		s.Abort(context.Canceled)
		<-sh.exited
		if _, err := os.Stat(sh.dir + "/disconnected"); err != nil {
			t.Error(err)
		}
	})
}

// A cut in the middle of "rm -rf ./d/extra" must not leave "rm -rf ./d".
func TestARequestThatIsCutRunsNothing(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh *localShell) {
		b := NewBootstrap(Script{Functions: loopSource, Programs: []string{"dd"}})
		absent := slices.Repeat([]string{"./absent"}, minBlockWords)
		request := Request{Words: slices.Concat([]string{"rm", "-rf"}, absent, []string{"./d/extra"})}
		var whole strings.Builder
		if err := request.write(bufio.NewWriter(&whole), b.Nonce, sh.readsExactly()); err != nil {
			t.Fatal(err)
		}
		for missing := range len("/extra\n"+b.Nonce) + 1 {
			want := tree.Tree{"d": tree.Dir, "d/extra": tree.File("text")}
			sh.dir = want.Write(t, t.TempDir())
			sh.runWithInput(b, b.Body()+whole.String()[:whole.Len()-missing])
			if missing == 0 {
				delete(want, "d/extra")
			}
			want.Expect(t, tree.Read(t, sh.dir))
		}
	})
}

func TestStopEarlier(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	forEachShell(t, func(t *testing.T, sh *localShell) {
		sh.keepsStdinOpen = true
		for name, prepare := range map[string]func(*Session){
			"before its body":      func(*Session) {},
			"between two requests": func(s *Session) { _ = s.Do(Request{Words: []string{"true"}}) },
			"with its PID unknown": func(s *Session) { s.ready = Ready{} },
		} {
			earlier := sh.start(t, Script{})
			prepare(earlier)
			earlier.Abort(context.Canceled)
			s := sh.start(t, Script{})
			if err := s.StopEarlier(t.Context(), earlier); err != nil || !s.Quit() {
				t.Fatalf("%s: got %v", name, err)
			}
			for range 2 {
				select {
				case <-sh.exited:
				case <-time.After(time.Minute):
					t.Fatalf("%s: a script still runs", name)
				}
			}
		}
	})
}

// The runtime dies twice: each stream is lost as soon as its script has started, and leaves that script's stdin open.
func TestStopLeavesNoShellEvenIfItsOwnStreamBreaks(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	forEachShell(t, func(t *testing.T, sh *localShell) {
		sh.keepsStdinOpen = true
		earlier := sh.start(t, Script{})
		earlier.Abort(context.Canceled)
		breaking := runnerFunc(func(ctx context.Context, argv []string, s stream.Streams) (int, error) {
			ctx, cut := context.WithCancelCause(ctx)
			cut(stream.ErrBroken)
			s.Stdout = io.Discard
			_, _ = sh.Run(ctx, argv, s)
			return 0, stream.ErrBroken
		})
		if err := (Bootstrap{Nonce: earlier.nonce}).Stop(t.Context(), breaking); !errors.Is(err, stream.ErrBroken) {
			t.Errorf("got %v", err)
		}
		for range 2 {
			select {
			case <-sh.exited:
			case <-time.After(time.Minute):
				t.Fatal("a script still runs")
			}
		}
	})
}

func TestBatchesAreBoundedByCountAndLength(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", BatchBytes/2)
	for want, operands := range map[string][]string{
		"[]":      nil,
		"[258 3]": make([]string, BatchSize+1),
		"[4 3]":   {long, long, long},
	} {
		var sizes []int
		for _, request := range Batches(Request{Words: []string{"mv"}}, operands, "dir") {
			sizes = append(sizes, len(request.Words))
		}
		if got := fmt.Sprint(sizes); got != want {
			t.Errorf("got requests of %s words, want %s", got, want)
		}
	}
}
