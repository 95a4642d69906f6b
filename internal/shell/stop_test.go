package shell

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"ferry.kube/tests/vanishing"
)

func TestSignalPassesOverAProcessThatEndsWhileItIsRead(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	forEachShell(t, func(t *testing.T, sh *localShell) {
		process := vanishing.Start(t)
		cmd := sh.command(process.Prelude+signalSource+fmt.Sprint("has_argument ", process.PID, " x"), "sh")
		_ = cmd.Run()
		if got := cmd.ProcessState.ExitCode(); got != 1 {
			t.Errorf("it exited with %d, want 1 for a process that is gone", got)
		}
	})
}

func TestSignalReachesTheChildrenOfAScriptThatLeadsNoGroup(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	forEachShell(t, func(t *testing.T, sh *localShell) {
		// The outer shell is like that of WebSocket v5, or like a script that the runtime kills.
		const script = `trap : TERM; (trap : TERM; sh -c 'echo begun; exec sleep 600'; true); true`
		for _, losesLeader := range []bool{false, true} {
			nonce := rand.Text()
			earlier := sh.command(script, nonce)
			output, input, _ := os.Pipe()
			earlier.Stdout = input
			err := cmp.Or(earlier.Start(), input.Close(), output.SetDeadline(time.Now().Add(time.Minute)))
			if err != nil {
				t.Fatal(err)
			}
			_, _ = fmt.Fscanln(output, new(string))
			if losesLeader {
				_ = earlier.Process.Kill()
				_ = earlier.Wait()
			}
			if err := sh.command(signalSource+`signal TERM "$0"`, nonce).Run(); err != nil {
				t.Error(err)
			}
			if _, err := io.ReadAll(output); err != nil {
				t.Errorf("without its leader: %v: a process still holds the output: %v", losesLeader, err)
			}
			_ = syscall.Kill(-earlier.Process.Pid, syscall.SIGKILL)
			_ = earlier.Wait()
			output.Close()
		}
	})
}
