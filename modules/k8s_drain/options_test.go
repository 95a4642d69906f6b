package main

import (
	"fmt"
	"testing"

	"ferry.kube/internal/drain/fake"
)

func TestOptionsThatMakeNoSense(t *testing.T) {
	const (
		negativeWait = "delete_options.wait_timeout and delete_options.wait_sleep must not be negative; " +
			"a wait_timeout of 0 waits without limit"
		negativeSkip = "delete_options.skip_wait_for_delete_timeout must not be negative; 0 skips no pod"
		needsWait    = " has to wait, so it cannot go with delete_options.wait: false"
	)
	for _, c := range []struct {
		options deleteOptions
		want    string
	}{
		{deleteOptions{WaitTimeout: -1}, negativeWait},
		{deleteOptions{WaitSleep: -1}, negativeWait},
		{deleteOptions{SkipWaitForDeleteTimeout: -1}, negativeSkip},
		{deleteOptions{Surge: true}, "delete_options.surge" + needsWait},
		{deleteOptions{WaitForJobs: 1}, "delete_options.wait_for_jobs" + needsWait},
		{deleteOptions{DeleteAfter: 1}, "delete_options.delete_after" + needsWait},
		{deleteOptions{CriticalLast: true}, "delete_options.critical_last" + needsWait},
		{deleteOptions{WaitForReplacements: true}, "delete_options.wait_for_replacements" + needsWait},
		{deleteOptions{WaitForVolumeDetach: true}, "delete_options.wait_for_volume_detach" + needsWait},
	} {
		task := newTask(func(task *testTask) { task.DeleteOptions = c.options })
		expect(t, "a drain", c.want, task.Validate())
		task.State = stateCordon
		expect(t, "a cordon", "<nil>", task.Validate())
	}
}

func TestHugeTimesDoNotOverflow(t *testing.T) {
	task := runDrain(t, fake.NewCluster(fake.Pod("a")), withTimeout(1<<62), withSkipAfter(1<<62))
	expect(t, "the drain", "[a][][][] <nil>", task.lists(), task.err)
}

func TestATerminatingPodIsEvictedOnlyForAShorterGracePeriod(t *testing.T) {
	for grace, want := range map[int]string{-1: "false [] <nil>", 30: "false [] <nil>", 29: "true [a-1] <nil>"} {
		cluster := fake.NewCluster(fake.Pod("a", fake.TerminatingUntil(fake.Epoch)))
		task := runDrain(t, cluster, func(task *testTask) {
			task.DeleteOptions = deleteOptions{Force: true, TerminateGracePeriod: &grace}
		})
		expect(t, fmt.Sprint("grace ", grace), want, task.touched, cluster.Calls.Evictions, task.err)
	}
}
