package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/fake"
)

// ownPod is the UID of the pod "runner", in which the tests' tasks run.
const ownPod = "runner-1"

var ofWeb = fake.OfDeployment("web", "v1")

// testTask runs the engine on a fake cluster, and keeps all that a playbook would see.
type testTask struct {
	options
	checkMode bool
	stopAfter time.Duration // when the task is stopped, if at all

	result   ansible.Result
	cordoned bool // by this task, and still
	touched  bool
	err      error
	took     time.Duration
	warnings []string
	progress []timedProgress
}

type timedProgress struct {
	at time.Duration
	drain.Progress
}

// newTask has the module's defaults, and force.
func newTask(edits ...func(*testTask)) *testTask {
	task := &testTask{options: options{
		Name:          fake.NodeName,
		State:         stateDrain,
		DeleteOptions: deleteOptions{Force: true, Wait: true, WaitTimeout: 600, WaitSleep: 5},
	}}
	for _, edit := range edits {
		edit(task)
	}
	return task
}

func (task *testTask) node(cluster *fake.Cluster) drain.Node {
	return drain.Node{
		API:    cluster,
		Name:   task.Name,
		DryRun: task.checkMode,
		Log:    hclog.NewNullLogger(),
		Warn:   func(warning error) { task.warnings = append(task.warnings, describeWarning(warning)...) },
		OnProgress: func(progress drain.Progress) {
			task.progress = append(task.progress, timedProgress{time.Since(fake.Epoch), progress})
		},
	}
}

func runDrain(t *testing.T, cluster *fake.Cluster, edits ...func(*testTask)) *testTask {
	t.Helper()
	task := newTask(edits...)
	task.took, _ = cluster.Run(t, func(ctx context.Context) {
		if task.stopAfter > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, task.stopAfter, errors.New("stopped"))
			defer cancel()
		}
		report, err := task.node(cluster).Drain(ctx, task.drainOptions(ownPod))
		task.cordoned = report.Cordoned
		task.touched = report.TouchedPods
		task.result, task.err = newResult(task.options, task.checkMode, drainOutcome(report, err))
	})
	return task
}

func (task *testTask) pods(list string) []podResult { return task.result[list].([]podResult) }

// lists gives the names of the evicted, ignored, remaining and returned pods.
func (task *testTask) lists() string {
	var text strings.Builder
	for _, list := range []string{"evicted", "ignored", "remaining", "returned"} {
		var names []string
		for _, pod := range task.pods(list) {
			names = append(names, pod.Name)
		}
		fmt.Fprint(&text, names)
	}
	return text.String()
}

// progressAt returns the progress that would be shown at a time.
func (task *testTask) progressAt(at time.Duration) ansible.Progress {
	var latest drain.Progress
	for _, progress := range task.progress {
		if progress.at <= at {
			latest = progress.Progress
		}
	}
	return describeProgress(latest)
}

func withDefaults(*testTask)               {}
func inCheckMode(task *testTask)           { task.checkMode = true }
func withoutWait(task *testTask)           { task.DeleteOptions.Wait = false }
func withSurge(task *testTask)             { task.DeleteOptions.Surge = true }
func withReplacements(task *testTask)      { task.DeleteOptions.WaitForReplacements = true }
func withVolumeDetach(task *testTask)      { task.DeleteOptions.WaitForVolumeDetach = true }
func withUncordonOnFailure(task *testTask) { task.UncordonOnFailure = true }

func withTimeout(seconds int) func(*testTask) {
	return func(task *testTask) { task.DeleteOptions.WaitTimeout = seconds }
}

func withSkipAfter(seconds int) func(*testTask) {
	return func(task *testTask) { task.DeleteOptions.SkipWaitForDeleteTimeout = seconds }
}

// expect compares the printed values, separated by spaces, with want.
func expect(t *testing.T, what, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("%s:\n got %s\nwant %s", what, text, want)
	}
}
