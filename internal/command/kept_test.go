package command

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ferry.kube/internal/stream"
)

// keptFixture is a KeptShell with its warnings.
type keptFixture struct {
	*KeptShell
	t        *testing.T
	warnings []error
}

func keep(t *testing.T, runner stream.Runner) *keptFixture {
	t.Helper()
	f := &keptFixture{t: t}
	executor := Executor{Runner: runner, Warn: func(w error) { f.warnings = append(f.warnings, w) }}
	var err error
	f.KeptShell, err = executor.Keep(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := f.Close(context.Background()); err != nil {
			t.Error(err)
		}
		awaitExit(t, f.parent.readyLine.PID)
	})
	return f
}

func script(text string) Command { return Command{Argv: []string{"sh", "-c", text}} }

// expect runs a command, and compares its exit code, stdout and stderr.
func (f *keptFixture) expect(cmd Command, code int, stdout, stderr string) {
	f.t.Helper()
	got, err := f.Run(f.t.Context(), cmd)
	if err != nil || got.ExitCode != code || got.Stdout != stdout || got.Stderr != stderr {
		f.t.Fatalf("%.200q gave %d, %.200q, %.200q and %v", cmd.Argv, got.ExitCode, got.Stdout, got.Stderr, err)
	}
}

func isRunning(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func awaitExit(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); isRunning(pid); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("process %d still runs", pid)
		}
	}
}

// pidFrom reads a PID that a command has printed, and ends that process after the test.
func pidFrom(t *testing.T, text string) int {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	return pid
}

func TestAKeptShellCarriesAnyBytes(t *testing.T) {
	forEachShell(t, func(t *testing.T, node localRuntime) {
		f := keep(t, node)
		random := rand.NewChaCha8([32]byte{1})
		for i, size := range []int{0, 1, 4095, 4096, 65537, 3 << 20} {
			data := make([]byte, size)
			_, _ = random.Read(data)
			toStdout, toStderr := script(fmt.Sprint("cat; exit ", i)), script("cat >&2")
			toStdout.Stdin, toStderr.Stdin = string(data), string(data)
			f.expect(toStdout, i, string(data), "")
			f.expect(toStderr, 0, "", string(data))
		}
		for _, word := range []string{"", " a\n\n", `\c\0101 $(x) 'q'`, "\xe2", "\x01\x7f\x81\xff é\uFFFD", "\036"} {
			f.expect(Command{Argv: []string{"printf", "%s", word}}, 0, word, "")
		}
	})
}

func TestACommandSeesNothingOfTheOneBefore(t *testing.T) {
	forEachShell(t, func(t *testing.T, node localRuntime) {
		f := keep(t, node)
		f.expect(script(`ls -d /proc/$$/fd/[345] 2>/dev/null; env | grep '^_[a-z]'`), 1, "", "")
		f.expect(Command{Argv: []string{"printenv", "dotted.name"}}, 0, "a\n*\n\n", "")
		state := script(`pwd; umask; trap; env | grep -v ^FERRY_KUBE_RUN= | sort | cksum; cat`)
		before, err := f.Run(t.Context(), state)
		if err != nil {
			t.Fatal(err)
		}
		change := script(`cd /; umask 077; export LEFT=1; read -r line; echo "$line"`)
		change.Stdin = "first\n" + strings.Repeat("unread\n", 100_000)
		f.expect(change, 0, "first\n", "")
		f.expect(state, 0, before.Stdout, "")
	})
}

func TestAKeptShellOutlivesWhatACommandDoes(t *testing.T) {
	forEachShell(t, func(t *testing.T, node localRuntime) {
		f := keep(t, node)
		f.expect(script("kill -KILL $$"), 137, "", "")
		f.expect(script("kill 0"), 143, "", "")
		f.expect(script("exec >&- 2>&- <&-; exit 255"), 255, "", "")
		f.expect(script("(sleep 0.2; echo late) & echo early"), 0, "early\nlate\n", "")
		if got, err := f.Run(t.Context(), Command{Argv: []string{"/no/such"}}); got.ExitCode != 127 || err != nil {
			t.Errorf("a missing program gave %+v and %v", got, err)
		}
		if err := f.Probe(t.Context()); err != nil || !f.IsUsable() || f.warnings != nil {
			t.Errorf("got %v, with the warnings %v", err, f.warnings)
		}
	})
}

func TestAChildThatHoldsTheOutputEndsTheShellAndLivesOn(t *testing.T) {
	forEachShell(t, func(t *testing.T, node localRuntime) {
		f := keep(t, node)
		got, err := f.Run(t.Context(), script("sleep 300 & echo $!; exit 4"))
		child := pidFrom(t, got.Stdout)
		if err != nil || got.ExitCode != 4 || f.IsUsable() || !errors.Is(errors.Join(f.warnings...), errOutputHeld) {
			t.Fatalf("got %+v and %v, with the warnings %v", got, err, f.warnings)
		}
		if err := f.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
		awaitExit(t, f.parent.readyLine.PID)
		if !isRunning(child) {
			t.Error("the child was stopped")
		}
	})
}

func TestAStoppedCommandTakesOnlyItsOwnChildren(t *testing.T) {
	forEachShell(t, func(t *testing.T, node localRuntime) {
		f := keep(t, node)
		earlier, _ := f.Run(t.Context(), script("sleep 300 >/dev/null 2>&1 & echo $!"))
		daemon := pidFrom(t, earlier.Stdout)

		ctx, cancel := context.WithCancel(t.Context())
		cmd := script("(sleep 300 & echo $!); exec env -i sleep 300")
		cmd.TeeStdout = writeFunc(func([]byte) { cancel() })
		got, err := f.Run(ctx, cmd)
		if want := "context canceled. It was stopped, with its children"; fmt.Sprint(err) != want {
			t.Fatalf("got %v", err)
		}
		if isRunning(pidFrom(t, got.Stdout)) || !isRunning(daemon) {
			t.Errorf("its child must be gone, and the earlier command's daemon must run: %v", isRunning(daemon))
		}
	})
}

func TestOnlyACommandThatNeverStartedSaysSo(t *testing.T) {
	forEachShell(t, func(t *testing.T, node localRuntime) {
		file := filepath.Join(t.TempDir(), "ran")
		idle := keep(t, node)
		idle.expect(script("true"), 0, "", "")
		_ = syscall.Kill(idle.parent.readyLine.PID, syscall.SIGTERM) // as at the end of its lifetime
		got, err := idle.Run(t.Context(), script("touch "+file))
		if _, statErr := os.Stat(file); stream.Started(err) || got.Started || statErr == nil || idle.IsUsable() {
			t.Errorf("after the shell has quit: got %+v and %v", got, err)
		}

		busy := keep(t, node)
		got, err = busy.Run(t.Context(), script(fmt.Sprintf("kill -s KILL -- -%d", busy.parent.readyLine.PID)))
		if !errors.As(err, new(*UnknownOutcomeError)) || !got.Started || busy.IsUsable() {
			t.Errorf("after the command has killed the shell: got %+v and %v", got, err)
		}
	})
}

func TestAKeptShellTakesNoCommandAfterItsLifetime(t *testing.T) {
	needsProc(t)
	f := keep(t, localRuntime{})
	f.openedAt = f.openedAt.Add(-9 * time.Minute)
	wasUsable := f.IsUsable()
	f.openedAt = f.openedAt.Add(-time.Minute)
	if !wasUsable || f.IsUsable() {
		t.Errorf("it is usable after nine minutes: %v, and after ten: %v", wasUsable, f.IsUsable())
	}
}

func TestAHeartbeatInsideAMarkerChangesNoOutput(t *testing.T) {
	parent := newParentShell(Executor{}, "")
	heartbeat := "\036" + parent.Nonce + "heartbeat\n"
	for at := range len("out\036\036") + len(parent.Nonce) + len("ended 3\n") {
		var got strings.Builder
		r := newKeptRequest(invocation{stdout: &got, stderr: &got}, func(err error) { t.Error(err) })
		relayed := "out\036\036" + r.tag + "ended 3\n"
		filter := parent.Filter(r.stderr, r.onShellMarker)
		for _, part := range []string{relayed[:at], heartbeat, relayed[at:]} {
			_, _ = filter.Write([]byte(part))
		}
		if got.String() != "out\036" || r.exitCode != 3 {
			t.Errorf("at %d: got %q and %d", at, got.String(), r.exitCode)
		}
	}
}
