package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/fake"
)

var ofBackup = fake.ControlledBy("Job", "backup")

func annotated(key, value string) fake.PodOption {
	return func(pod *corev1.Pod) { pod.Annotations = map[string]string{key: value} }
}

func withAMinuteForJobs(task *testTask) { task.DeleteOptions.WaitForJobs = 60 }

// evictionTimes records when each pod's eviction is asked for.
func evictionTimes(cluster *fake.Cluster) map[string]time.Duration {
	times := map[string]time.Duration{}
	cluster.RefuseEviction = func(pod *corev1.Pod) error {
		times[pod.Name] = time.Since(fake.Epoch).Truncate(time.Second)
		return nil
	}
	return times
}

func newProtectedPods() *fake.Cluster {
	return fake.NewCluster(
		fake.Pod("job", ofBackup),
		fake.Pod("done", ofBackup, fake.Finished),
		fake.Pod("karpenter", annotated("karpenter.sh/do-not-disrupt", "true")),
		fake.Pod("unsafe", annotated("cluster-autoscaler.kubernetes.io/safe-to-evict", "false")),
		fake.Pod("safe", annotated("cluster-autoscaler.kubernetes.io/safe-to-evict", "true")))
}

const annotatedPods = "ns/karpenter (annotated karpenter.sh/do-not-disrupt=true), " +
	"ns/unsafe (annotated cluster-autoscaler.kubernetes.io/safe-to-evict=false)"

func TestProtectedPodsGetTheirTimeWhileOthersGo(t *testing.T) {
	cluster := newProtectedPods()
	times := evictionTimes(cluster)
	cluster.OnStart = func() { cluster.ChangeAfter(15*time.Second, fake.Pod("job", ofBackup, fake.Finished)) }
	task := runDrain(t, cluster, withAMinuteForJobs)
	expect(t, "the evictions", "map[done:0s job:15s karpenter:1m0s safe:0s unsafe:1m0s] <nil>", times, task.err)
	expect(t, "the warnings",
		"[The drain of node n evicted pods that had not finished within wait_for_jobs: "+annotatedPods+".]",
		task.warnings)
}

func TestEvictingAProtectedPodAtOnceWarns(t *testing.T) {
	const lead, remedy = "The drain of node n evicts pods that have not finished: ", ". " + jobRemedy + "."
	task := runDrain(t, newProtectedPods())
	expect(t, "the warnings", "["+lead+"ns/job (of Job backup), "+annotatedPods+remedy+"]", task.warnings)

	cluster := newProtectedPods()
	cluster.DisruptionBudgets = noBudgets
	task = runDrain(t, cluster, inCheckMode)
	expect(t, "check mode", "[Pod ns/job would be interrupted, as its Job backup is running"+remedy+" "+
		lead+annotatedPods+remedy+"]", task.warnings)
}

func TestATimeoutLeavesAJobRunning(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("job", ofBackup))
	task := runDrain(t, cluster, withAMinuteForJobs, withTimeout(30))
	expect(t, "the drain",
		"[] timeout reached while pods were still running. Pod ns/job remains: wait_for_jobs lets it "+
			"finish, as its Job backup is running. Node n stays cordoned. Run the task again later, "+
			"or raise delete_options.wait_timeout.", cluster.Calls.Evictions, task.err)
	expect(t, "the warnings",
		"[delete_options.wait_for_jobs (60 s) is not below wait_timeout (30 s), so the drain would "+
			"time out before it evicts a pod that does not finish. Raise wait_timeout.]", task.options.warnings())
}

func TestAPodThatFinishesNeedsNoReplacement(t *testing.T) {
	step := fake.Pod("step", fake.ControlledBy("Workflow", "w"), fake.Ready,
		annotated("karpenter.sh/do-not-disrupt", "true"))
	step.OwnerReferences[0].APIVersion = "example.com/v1"
	step.Spec.RestartPolicy = corev1.RestartPolicyNever
	cluster := fake.NewCluster(step)
	fake.Finished(step)
	cluster.OnStart = func() { cluster.ChangeAfter(time.Second, step) }
	task := runDrain(t, cluster, withAMinuteForJobs, withReplacements)
	expect(t, "the drain", "[step][][][] <nil>", task.lists(), task.err)
}

func TestAnAnnotatedPodThatCannotFinishNeedsItsReplacement(t *testing.T) {
	broker := fake.Pod("broker", fake.ControlledBy("Kafka", "k"), fake.Ready,
		annotated("karpenter.sh/do-not-disrupt", "true"))
	broker.OwnerReferences[0].APIVersion = "example.com/v1"
	broker.Spec.RestartPolicy = corev1.RestartPolicyAlways
	task := runDrain(t, fake.NewCluster(broker), withAMinuteForJobs, withReplacements)
	expect(t, "the drain", "10m0s true", task.took,
		strings.Contains(fmt.Sprint(task.err), "Kafka ns/k has 0 of the 1 ready pods"))
}

func TestTheTimesForJobsAndForADeletionAddUp(t *testing.T) {
	task := newTask(func(task *testTask) { task.DeleteOptions.WaitForJobs, task.DeleteOptions.DeleteAfter = 400, 400 })
	expect(t, "the warnings", "[delete_options.wait_for_jobs plus delete_after (800 s) is not below wait_timeout "+
		"(600 s), so the drain would time out before it deletes a pod that does not finish. Raise wait_timeout.]",
		task.options.warnings())
}
