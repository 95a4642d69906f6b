package command

import (
	"os/exec"
	"strconv"
	"testing"

	"ferry.kube/tests/vanishing"
)

func TestStopPassesOverAProcessThatEndsWhileItIsRead(t *testing.T) {
	needsProc(t)
	process := vanishing.Start(t)
	pid := strconv.Itoa(process.PID)
	cmd := exec.Command("bash", "--posix", "-c", process.Prelude+stopSource, "no-such-nonce", pid, pid, "no-such-tag")
	_ = cmd.Run()
	if got := cmd.ProcessState.ExitCode(); got != nothingRunning {
		t.Errorf("it exited with %d, want %d", got, nothingRunning)
	}
}
