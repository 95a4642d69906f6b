package state

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/fake"
)

func TestWhatATerminatingPodWaitsFor(t *testing.T) {
	finalizer := func(pod *corev1.Pod) { pod.Finalizers = []string{"a.example/b"} }
	inGrace := fake.TerminatingUntil(fake.Epoch.Add(time.Second))
	pastGrace := fake.TerminatingUntil(fake.Epoch.Add(-time.Second))
	nodeDown := errors.New("it is down")
	for _, c := range []struct {
		pod         *corev1.Pod
		nodeProblem error
		want        TerminationCause
	}{
		{fake.Pod("in its grace period", inGrace), nil, AwaitsGracePeriod},
		{fake.Pod("running, with a finalizer", inGrace, finalizer), nil, AwaitsGracePeriod},
		{fake.Pod("finished, with a finalizer", inGrace, finalizer, fake.Finished), nodeDown, AwaitsFinalizers},
		{fake.Pod("just past its grace period", pastGrace), nil, AwaitsCleanup},
		{fake.Pod("late", fake.TerminatingUntil(fake.Epoch.Add(-cleanupTime))), nil, AwaitsKubelet},
		{fake.Pod("on a node that is down", inGrace), nodeDown, AwaitsNode},
	} {
		if got := explainTermination(c.pod, c.nodeProblem, fake.Epoch).Cause; got != c.want {
			t.Errorf("%s: got %d, want %d", c.pod.Name, got, c.want)
		}
	}
}

func TestWhoHasRefused(t *testing.T) {
	for _, c := range []struct {
		refusal error
		want    RefusalCause
	}{
		{fake.ErrBudget, RefusedByBudget},
		{fake.Status(500, "This pod has more than one PodDisruptionBudget"), RefusedByOverlap},
		{fake.Status(403, `admission webhook "a.example" denied the request`), RefusedByAdmission},
		{fake.Status(500, `Internal error occurred: failed calling webhook "a.example"`), RefusedByAdmission},
		{fake.Status(403, `pods "my-webhook" is forbidden: User "u" cannot create resource "pods/eviction"`),
			RefusedByRBAC},
		{fake.Status(422, "ValidatingAdmissionPolicy 'a' denied request"), RefusedByAdmission},
		{fake.ErrForbidden, RefusedByRBAC},
		{fake.Status(403, "too many evictions not confirmed by PDB controller"), RefusedOtherwise},
		{fake.ErrCut, RefusedOtherwise},
	} {
		if got := refusalCause(c.refusal); got != c.want {
			t.Errorf("%v: got %d, want %d", c.refusal, got, c.want)
		}
	}
}
