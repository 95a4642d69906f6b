package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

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
		nodeSelection: nodeSelection{Name: &ansible.List{Items: []string{fake.NodeName}, IsSingle: true}},
		Parallel:      1,
		State:         stateDrain,
		DeleteOptions: deleteOptions{Force: true, Wait: true, WaitTimeout: 600, WaitSleep: 5},
	}}
	for _, edit := range edits {
		edit(task)
	}
	return task
}

// testCluster is a fake.Cluster or a fake.Pool.
type testCluster interface {
	drain.API
	Run(t *testing.T, work func(context.Context)) (time.Duration, []corev1.Pod)
}

// run must be called on the cluster's clock.
func (task *testTask) run(ctx context.Context, api drain.API) {
	if task.stopAfter > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, task.stopAfter, errors.New("stopped"))
		defer cancel()
	}
	var mu sync.Mutex
	cluster := drain.Cluster{
		API:    api,
		DryRun: task.checkMode,
		Log:    hclog.NewNullLogger(),
		Warn: func(warning error) {
			mu.Lock()
			defer mu.Unlock()
			task.warnings = append(task.warnings, describeWarning(warning)...)
		},
		OnProgress: func(progress drain.Progress) {
			mu.Lock()
			defer mu.Unlock()
			task.progress = append(task.progress, timedProgress{time.Since(fake.Epoch), progress})
		},
	}
	report, err := changeNodes(ctx, cluster, task.options, func() types.UID { return ownPod })
	for _, node := range report.Nodes {
		task.cordoned = task.cordoned || node.Changed
		task.touched = task.touched || node.TouchedPods
	}
	task.result, task.err = newResult(task.options, task.checkMode, report, err)
}

// runDrain runs a task in any state.
func runDrain(t *testing.T, cluster testCluster, edits ...func(*testTask)) *testTask {
	t.Helper()
	task := newTask(edits...)
	task.took, _ = cluster.Run(t, func(ctx context.Context) { task.run(ctx, cluster) })
	return task
}

func (task *testTask) pods(list string) []podResult { return task.result[list].([]podResult) }

// String leaves out the fields that are empty.
func (p podResult) String() string {
	return "{" + joinNonEmpty(" ", p.Namespace, p.Name, p.Node, string(p.Cause), p.Reason) + "}"
}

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
