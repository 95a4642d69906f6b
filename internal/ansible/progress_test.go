package ansible

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

// reportProgress runs a reporter until it has made count records, which are numbered from 1.
func reportProgress(task *Task, count int) {
	reporter := task.NewProgressReporter("pod", "p")
	defer reporter.Stop()
	n := 0
	reporter.Set(func() Progress {
		n++
		return Progress{Detail: fmt.Sprint("step ", n), Fields: []any{"n", n}}
	})
	time.Sleep(time.Duration(count)*progressInterval + time.Second)
}

func TestWhenProgressIsShown(t *testing.T) {
	for _, c := range []struct {
		name, level   string
		noLog         bool
		count         int
		shown, logged string
	}{
		{"by default", "info", false, 2, "step 1,step 2", "module started,progress,progress,module ended"},
		{"whatever the level", "error", false, 2, "step 1,step 2", ""},
		{"not for short work", "info", false, 0, "", "module started,module ended"},
		{"never under no_log", "trace", true, 2, "", ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			progressFile := filepath.Join(t.TempDir(), "progress")
			logFile := filepath.Join(t.TempDir(), "log")
			const format = `"log_level": %q, "log_file": %q, "_ansible_ferry_kube": {"progress_file": %q, "no_log": %t}`
			args := fmt.Sprintf(format, c.level, logFile, progressFile, c.noLog)
			logged(t, args, nil, func(task *Task) { reportProgress(task, c.count) })
			if got := column(records(t, progressFile), "detail"); got != c.shown {
				t.Errorf("%s: %q was shown", c.name, got)
			}
			if got := column(records(t, logFile), "@message"); got != c.logged {
				t.Errorf("%s: %q was logged", c.name, got)
			}
		})
	}
}

func TestProgressRecordsReplaceEachOtherInTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := logged(t, `"_ansible_verbosity": 1`, errors.New("no"), func(task *Task) {
			reportProgress(task, 2*recordsOnFailure)
			task.Log.Info("step")
			reportProgress(task, 2)
		})
		var log []record
		for _, entry := range result["log"].([]any) {
			log = append(log, entry.(record))
		}
		if got := column(log, "@message"); got != "module started,progress,step,progress,module ended" {
			t.Fatalf("the result has %s", got)
		}
		if got := fmt.Sprintln(log[1]["pod"], log[1]["n"], log[1]["duration"], log[3]["n"]); got != "p 40 160 2\n" {
			t.Errorf("the progress records have %s", got)
		}
	})
}

func TestAnUnchangedLineIsRepeatedEvery30Seconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logFile := filepath.Join(t.TempDir(), "log")
		logged(t, fmt.Sprintf(`"log_file": %q`, logFile), nil, func(task *Task) {
			reporter := task.NewProgressReporter()
			defer reporter.Stop()
			reporter.Set(func() Progress { return Progress{Detail: "first"} })
			time.Sleep(70 * time.Second)
			reporter.Set(func() Progress { return Progress{Detail: "second"} })
			time.Sleep(35 * time.Second)
		})
		all := records(t, logFile)
		progress := all[1 : len(all)-1]
		const want = "first,first,first,second,second at 4,34,64,72,102"
		if got := column(progress, "detail") + " at " + column(progress, "duration"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
