package bench

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Run is what one process took.
type Run struct {
	Took time.Duration
	// PeakMemory is the resident size in bytes, as last seen. It is 0 for a run too short to be seen.
	PeakMemory int64
	// Carried is the number of bytes on the wire, in both directions, if the caller has counted them.
	Carried int64
	// CPU is the processor time of each of the parts during the run.
	CPU map[string]time.Duration
}

var errTooSlow = errors.New("it did not end")

func describeFailure(err error) string {
	if errors.Is(err, errTooSlow) {
		return strings.TrimPrefix(err.Error(), errTooSlow.Error()+", ")
	}
	return "fails"
}

// Measure runs a process to its end, or kills it after limit.
func Measure(cmd *exec.Cmd, limit time.Duration) (Run, error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.WaitDelay = time.Second
	daemons := findDaemons()
	before := daemons.cpu()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return Run{}, err
	}
	var run Run
	ended := make(chan error)
	go func() {
		err := cmd.Wait()
		run.Took = time.Since(began)
		ended <- err
	}()
	poll := time.Tick(25 * time.Millisecond)
	deadline := time.After(limit)
	for {
		select {
		case <-poll:
			run.PeakMemory = max(run.PeakMemory, peakMemory(cmd.Process.Pid))
		case <-deadline:
			_ = cmd.Process.Kill()
			<-ended
			return Run{}, fmt.Errorf("%w, over %.0f", errTooSlow, limit.Seconds())
		case err := <-ended:
			if err != nil {
				return Run{}, fmt.Errorf("%w: %.2000s", err, &output)
			}
			run.CPU = daemons.cpu()
			for part, used := range before {
				run.CPU[part] -= used
			}
			run.CPU[client] = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			return run, nil
		}
	}
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory is polled, since the figure that wait gives is at least that of the process that started the child.
func peakMemory(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it may have ended
	if match := highWaterMark.FindSubmatch(status); match != nil {
		kB, _ := strconv.ParseInt(string(match[1]), 10, 64)
		return kB << 10
	}
	return 0
}

// The parts of the way from a task to a container.
const (
	client    = "Client"
	apiServer = "API server"
	kubelet   = "Kubelet"
	runtime   = "containerd"
	container = "Shim and its children"
)

var partByProgram = map[string]string{
	"kube-apiserver":  apiServer,
	"kubelet":         kubelet,
	"containerd":      runtime,
	"containerd-shim": container,
}

// daemons has the parts of a cluster that runs on this machine, by their directories in /proc.
type daemons map[string]string

func findDaemons() daemons {
	found := daemons{}
	names, _ := filepath.Glob("/proc/[0-9]*/comm") // the pattern is valid
	for _, name := range names {
		program, _ := os.ReadFile(name) // it may have ended
		if part := partByProgram[strings.TrimSpace(string(program))]; part != "" {
			found[filepath.Dir(name)] = part
		}
	}
	return found
}

// cpu counts a daemon's children once it has reaped them, as a shim does runc and the commands.
func (d daemons) cpu() map[string]time.Duration {
	const tick = 10 * time.Millisecond
	used := map[string]time.Duration{}
	for dir, part := range d {
		stat, _ := os.ReadFile(dir + "/stat") // it may have ended
		if fields := strings.Fields(string(stat)); len(fields) > 16 {
			for _, field := range fields[13:17] { // utime, stime, cutime and cstime
				ticks, _ := strconv.Atoi(field)
				used[part] += time.Duration(ticks) * tick
			}
		}
	}
	return used
}
