package shell

import (
	"fmt"
	"runtime"
	"strconv"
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
		cmd := sh.command(process.Prelude+signalSource+`signal 0 "$0" `+strconv.Itoa(process.PID), "nonce")
		_ = cmd.Run()
		if got := cmd.ProcessState.ExitCode(); got != 1 {
			t.Errorf("it exited with %d, want 1 for a script that is gone", got)
		}
	})
}

func TestSignalReachesTheChildrenOfAScriptThatLeadsNoGroup(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	forEachShell(t, func(t *testing.T, sh *localShell) {
		// The outer shell is like that of WebSocket v5.
		const script = `trap : TERM; (sh -c 'trap : TERM; sh -c "echo $$; exec sleep 600"' "$0"); true`
		earlier := sh.command(script, "nonce")
		output, _ := earlier.StdoutPipe()
		if err := earlier.Start(); err != nil {
			t.Fatal(err)
		}
		var pid string
		if _, err := fmt.Fscan(output, &pid); err != nil {
			t.Fatal(err)
		}
		if err := sh.command(signalSource+`signal TERM nonce `+pid, "other").Run(); err != nil {
			t.Error(err)
		}
		late := time.AfterFunc(time.Minute, func() { _ = syscall.Kill(-earlier.Process.Pid, syscall.SIGKILL) })
		defer late.Stop()
		if err := earlier.Wait(); err != nil {
			t.Errorf("the script did not end by itself: %v", err)
		}
	})
}
