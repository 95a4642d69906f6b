//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ferry.kube/tests/bench"
)

// screen stands in for the action plugin, which prints what a module writes to its progress file.
type screen struct{ path string }

func newScreen(t testing.TB) screen { return screen{writeFile(t, "progress", "")} }

func (s screen) options() args {
	return args{"live_output": true, "_ansible_ferry_kube": args{"progress_file": s.path}}
}

func (s screen) lines() (lines []string) {
	for line := range strings.Lines(string(must(os.ReadFile(s.path)))) {
		var record struct {
			Pod   string
			Lines []struct{ Output, Text string }
		}
		_ = json.Unmarshal([]byte(line), &record) // the last may be unfinished
		for _, shown := range record.Lines {
			lines = append(lines, strings.TrimSpace(record.Pod+" "+shown.Output+" "+shown.Text))
		}
	}
	return lines
}

func readFile(path string) string {
	text, _ := os.ReadFile(path) // it may still be missing
	return string(text)
}

func TestOutputIsShownAndLoggedWhileTheCommandRuns(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	token := p.createAccount("user", execRules)
	s, dir := newScreen(t), t.TempDir()
	const script = `printf '\033[1mfirst\033[0m %s %s\r\n' "$DB_PASSWORD" "$TEXT"; printf 'Applying... ' >&2
		until [ -e /tmp/go ]; do sleep 1; done; echo failed >&2; exit 3`
	task := start(t, "k8s_exec", merged(p.ref(), s.options(), withToken(token), args{
		"kubeconfig": kubeconfig, "shell": script, "env": args{"DB_PASSWORD": "hushed", "TEXT": "a " + token},
		"output_log": dir + "/output", "stdout_file": dir + "/stdout", "log_file": dir + "/log",
	}))
	eventually(t, "two lines are shown", func() bool { return len(s.lines()) == 2 })
	eventually(t, "both outputs are logged", func() bool {
		text := readFile(dir + "/output")
		return strings.Contains(text, "\r\n") && strings.Contains(text, "Applying")
	})
	const progress = "the command is running, with"
	eventually(t, "a progress line is shown", func() bool { return strings.Contains(readFile(s.path), progress) })
	p.sh("touch /tmp/go")
	task.wait().failedWith("non-zero return code")

	shown := s.lines()
	slices.Sort(shown)
	equal(t, "the lines", strings.Join(shown, "|"),
		"stderr Applying...|stderr Applying... failed|stdout first ******** a ********")
	const first = "\033[1mfirst\033[0m ******** a ********\r\n"
	equal(t, "output_log", strings.Replace(readFile(dir+"/output"), first, "", 1), "Applying... failed\n")
	equal(t, "its mode", must(os.Stat(dir+"/output")).Mode(), 0o600)
	records, logged := readLog(t, dir+"/log")
	lacks(t, "the log", logged, "first", "Applying")
	firstProgress := records.withMessage("progress")[0]
	equal(t, "whether progress has waited", firstProgress["duration"].(float64) >= 30, true)
	equal(t, "the size of the output", firstProgress["bytes"], any(float64(len(token)+37)))
}

func TestOutputOfSeveralPods(t *testing.T) {
	t.Parallel()
	r := newReplicas(t)
	s, logPath := newScreen(t), writeFile(t, "output", "earlier\n")
	options := merged(allPods, args{"pod": "deploy/web", "output_log": logPath, "stdout_file": "/dev/null"})
	const script = "seq 300 | sed s/^/$(hostname)-/; printf end >&2"
	r.run("k8s_exec", options, s.options(), args{"shell": script}).succeeded()
	logged, shown := strings.Split(readFile(logPath), "\n"), s.lines()
	equal(t, "the first line and the counts", fmt.Sprint(logged[0], len(logged), len(shown)), "earlier905 903")
	for _, name := range r.pods {
		for _, want := range []string{name + "-1", name + "-300", "end"} {
			output := map[bool]string{true: " stderr ", false: " stdout "}[want == "end"]
			equal(t, "whether "+want+" is logged", slices.Contains(logged, name+": "+want), true)
			equal(t, "whether it is shown", slices.Contains(shown, name+output+want), true)
		}
	}
}

func TestWhenOutputIsNotShownOrLogged(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	s, dir := newScreen(t), t.TempDir()
	hidden := p.exec("echo hush", s.options(), args{"_ansible_no_log": true}).succeeded()
	equal(t, "what is shown under no_log", readFile(s.path)+hidden.warnings(), "")
	contains(t, "the warnings", p.exec("true", args{"live_output": true}).succeeded().warnings(), "Set output_log")

	p.exec("touch /tmp/ran", args{"output_log": dir + "/absent/log"}).failedWith("output_log", "no such file")
	p.exec("touch /tmp/ran", args{"output_log": dir + "/f", "stdout_file": dir + "/./f"}).failedWith("another file")
	p.exec("touch /tmp/ran", args{"output_log": dir + "/f", "creates": "/tmp/ran"}, checkMode).changed(true)
	equal(t, "what has run or was made", fmt.Sprint(p.sh("ls /tmp"), must(os.ReadDir(dir))), "[]")

	full := p.exec("seq 3", args{"output_log": "/dev/full"}).changed(true)
	contains(t, "the result", full.Stdout+full.warnings(), "3\n", "is incomplete", "no space left")
}

// A killed module is what Ansible leaves of a task that outlasts async.
func TestAKilledTaskKeepsItsOutputLogAndItsTimeout(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	logPath := t.TempDir() + "/output"
	task := start(t, "k8s_exec", merged(p.ref(), args{
		"kubeconfig": kubeconfig, "shell": "echo so far; sleep 600", "output_log": logPath, "timeout": 15,
	}))
	eventually(t, "the output is logged", func() bool { return readFile(logPath) == "so far\n" })
	_ = task.cmd.Process.Signal(syscall.SIGKILL)
	_ = task.cmd.Wait()
	eventually(t, "nothing survives", func() bool { return p.liveStrayProcesses() == "" })
}

const floodSize = 200_000_000

// flood writes floodSize bytes in short lines, and then a last line to stderr.
func flood(stdoutFile string) args {
	const script = `seq 1000000 1124999 >/tmp/part; for i in $(seq 200); do cat /tmp/part; done; echo done >&2`
	return args{"shell": script, "stdout_file": stdoutFile}
}

func TestAFloodIsThinnedAndTakesLittleMemory(t *testing.T) {
	t.Parallel()
	r, s, stdoutFile := nearPod(t), newScreen(t), t.TempDir()+"/stdout"
	measured := must(r.ours("k8s_exec", r.pod.ref(), flood(stdoutFile), s.options()))
	equal(t, "the size of stdout_file", must(os.Stat(stdoutFile)).Size(), floodSize)
	if measured.PeakMemory == 0 || measured.PeakMemory > 64*mib {
		t.Errorf("the module has taken %d MiB", measured.PeakMemory/mib)
	}

	shown, accounted := s.lines(), 0
	notice := regexp.MustCompile(`^stdout \[(\d+) lines are not shown\]$`)
	for _, line := range shown {
		count := 1
		if match := notice.FindStringSubmatch(line); match != nil {
			must(fmt.Sscan(match[1], &count))
		}
		accounted += count
	}
	equal(t, "the lines that are shown or counted", accounted, floodSize/8+1)
	equal(t, "whether the flood was thinned", len(shown) < floodSize/8/100, true)
	equal(t, "whether stderr is shown", slices.Contains(shown, "stderr done"), true)
}

// BenchmarkOutput shows what live_output and output_log cost a command that floods its output.
func BenchmarkOutput(b *testing.B) {
	needsThrowaway(b)
	r, dir := nearPod(b), b.TempDir()
	var rows []bench.Row
	for _, c := range []struct {
		work    string
		options args
	}{
		{"`stdout_file`", nil},
		{"`stdout_file` and `live_output`", newScreen(b).options()},
		{"`stdout_file` and `output_log`", args{"output_log": dir + "/log"}},
	} {
		runOnce := func() (bench.Run, error) {
			_ = os.Remove(dir + "/log") // it may be missing
			return r.ours("k8s_exec", r.pod.ref(), flood(dir+"/stdout"), c.options)
		}
		race := bench.Race{Work: c.work, Runs: r.runs, Tools: []bench.Tool{{Name: bench.Ours, RunOnce: runOnce}}}
		rows = append(rows, race.Execute(b))
	}
	fmt.Printf("\n%s\n", bench.Times(rows))
	b.ReportMetric(0, "ns/op") // that would be the time of all races
}
