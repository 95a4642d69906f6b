package ansible

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

// logged runs work as a task with the given arguments, and returns its result.
func logged(t *testing.T, args string, failure error, work func(*Task)) map[string]any {
	t.Helper()
	task := newTask("sample")
	var options struct {
		Logging
		Shared
	}
	if err := task.load(argsFile(t, "{"+args+"}"), &options); err != nil {
		t.Fatal(err)
	}
	task.begin(options.Logging)
	work(task)
	task.end(nil, failure)
	return printed(t, task, nil, failure)
}

func records(t *testing.T, path string) (all []record) {
	t.Helper()
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		var entry record
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		all = append(all, entry)
	}
	return all
}

func column(all []record, key string) string {
	var values []string
	for _, entry := range all {
		values = append(values, fmt.Sprint(entry[key]))
	}
	return strings.Join(values, ",")
}

func TestWhenTheResultHasALog(t *testing.T) {
	failure := errors.New("no")
	for _, c := range []struct {
		args, debugLogs string
		failure         error
		want            int // -1 for no such key
	}{
		{`"_ansible_verbosity": 2`, "", nil, -1},
		{`"_ansible_verbosity": 3`, "", nil, recordsKept},
		{``, "", failure, 1},
		{`"_ansible_verbosity": 1`, "", failure, recordsOnFailure},
		{``, "True", nil, recordsKept},
		{``, "yes\r\n", failure, recordsKept},
		{``, "false", nil, -1},
		{`"log_level": "error"`, "1", nil, 0},
		{`"log_level": "error"`, "", failure, 1},
		{`"_ansible_no_log": true`, "1", failure, 0},
		{`"_ansible_no_log": true, "_ansible_ferry_kube": {"no_log": false}`, "", failure, 1},
	} {
		t.Setenv("ANSIBLE_DEBUG_LOGS", c.debugLogs)
		log, present := logged(t, c.args, c.failure, func(task *Task) {
			for range 2 * recordsKept {
				task.Log.Info("step")
			}
		})["log"].([]any)
		if present != (c.want >= 0) || len(log) != max(c.want, 0) {
			t.Errorf("%+v: got %d records (%v)", c, len(log), present)
		}
	}
}

func TestAFailureWithoutVerbosityHasAFewShortRecords(t *testing.T) {
	long := strings.Repeat("x", maxFieldLength)
	result := logged(t, ``, errors.New(long), func(task *Task) {
		for i := range 10 {
			task.Log.Warn(fmt.Sprint("trouble ", i), "error", long)
			task.Log.Info("step")
		}
		task.Warn("Ansible prints this")
	})
	var log []record
	for _, entry := range result["log"].([]any) {
		log = append(log, entry.(record))
	}
	if got := column(log, "@message"); got != "trouble 5,trouble 6,trouble 7,trouble 8,trouble 9,module ended" {
		t.Errorf("the result has %s", got)
	}
	if text, _ := json.Marshal(log); len(text) > 2200 || result["msg"] != long {
		t.Errorf("the log has %d bytes, and msg %d", len(text), len(result["msg"].(string)))
	}
}

func TestWhatTheFileGets(t *testing.T) {
	for _, c := range []struct{ args, variable, want string }{
		{``, "", "info,info,warn,info"},
		{`"log_level": ""`, " WARN\r\n", "warn"},
		{`"log_level": " Trace\n"`, "error", "info,trace,debug,info,warn,info"},
		{``, "loud", "info,warn,info,warn,info"},
		{`"_ansible_no_log": true`, "trace", ""},
		{`"_ansible_ferry_kube": {"no_log": true}`, "trace", ""},
	} {
		t.Setenv("HOME", t.TempDir())
		t.Setenv("FERRY_LOG_FILE", "~/log\r\n")
		t.Setenv("FERRY_LOG_LEVEL", c.variable)
		logged(t, c.args, nil, func(task *Task) {
			task.Log.Trace("step")
			task.Log.Debug("step")
			task.Log.Info("step")
			task.Warn("mind")
			task.Warn("mind")
		})
		if got := column(records(t, os.Getenv("HOME")+"/log"), "@level"); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestRecordsAreMaskedAndClipped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	logged(t, fmt.Sprintf(`"log_file": %q, "token": "T"`, path), nil, func(task *Task) { // each timestamp has a T
		task.MaskDiagnostics("a\"found one")
		task.Log.Info("step", "text", "a T")
		task.Log.Info("step", "text", longField[5:]+"a\"found one")
		task.Log.Info("step", "text", longField[1:]+"é")
	})
	all := records(t, path)
	want := "a ********," + longField[5:] + "*****...," + longField[1:] + "..."
	if got := column(all[1:4], "text"); got != want {
		t.Errorf("got %s", strings.ReplaceAll(got, "x", ""))
	}
	if stamps := column(all, "@timestamp"); strings.Count(stamps, "T") != len(all) {
		t.Errorf("the timestamps are %s", stamps)
	}
}

func fifo(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestALogThatCannotBeWrittenIsAWarning(t *testing.T) {
	for path, cause := range map[string]string{
		t.TempDir():             "is a directory",
		t.TempDir() + "/no/log": "no such file",
		fifo(t):                 "took no more within 5s",
	} {
		result := logged(t, fmt.Sprintf(`"log_file": %q`, path), nil, func(task *Task) {
			for range 2000 { // more than the queue holds
				task.Log.Info("step")
			}
		})
		warnings := fmt.Sprint(result["warnings"])
		if result["failed"] != nil || !strings.Contains(warnings, path) || !strings.Contains(warnings, cause) {
			t.Errorf("%s: got %v", path, result)
		}
	}
}

func TestLinesOfParallelTasksDoNotMixInAPipe(t *testing.T) {
	const tasks = 4
	path := fifo(t)
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	for range tasks {
		cmd := exec.CommandContext(t.Context(), os.Args[0], argsFile(t, `{"do": "log long lines"}`))
		cmd.Env = []string{"BE_A_MODULE=1", "FERRY_LOG_FILE=" + path}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
	}
	steps := map[any]int{}
	lines := bufio.NewScanner(iotest.HalfReader(pipe))
	ended := 0
	for ended < tasks && lines.Scan() {
		var entry record
		if err := json.Unmarshal(lines.Bytes(), &entry); err != nil {
			t.Fatalf("a line is mixed: %v", err)
		}
		steps[entry["pid"]]++
		if entry["@message"] == "module ended" {
			ended++
		}
	}
	for pid, n := range steps {
		if n != 302 || len(steps) != tasks {
			t.Errorf("of %d tasks, %v has %d lines", len(steps), pid, n)
		}
	}
}
