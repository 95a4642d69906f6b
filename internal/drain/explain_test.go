package drain

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/kube"
)

func TestWhyAPodIsStillTerminating(t *testing.T) {
	finalizer := func(p *corev1.Pod) { p.Finalizers = []string{"a.example/b"} }
	early, late := ending(epoch.Add(time.Second)), ending(epoch.Add(-time.Second))
	for _, c := range []struct {
		pod         *corev1.Pod
		nodeTrouble string
		want        string
	}{
		{pod("a", early), "", "its grace period of 30 s is still running"},
		{pod("a", early, finalizer), "", "its grace period of 30 s is still running, and it waits for the finalizer a.example/b"},
		{pod("a", early, finalizer, finished), "down", "it waits for the finalizer a.example/b"},
		{pod("a", late), "", "its grace period is over, but the kubelet has not confirmed its end"},
		{pod("a", early), "it is down", "the node is unreachable or not ready, as it is down"},
	} {
		expect(t, "the reason", c.want, evidence{nodeTrouble: c.nodeTrouble}.termination(c.pod, epoch).reason)
	}
}

func TestWhenABudgetObjects(t *testing.T) {
	of := func(healthy, needed, all int32, edits ...func(*budget)) *budget {
		b := &budget{PodDisruptionBudget: &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "b"},
			Status: policyv1.PodDisruptionBudgetStatus{CurrentHealthy: healthy, DesiredHealthy: needed, ExpectedPods: all, DisruptionsAllowed: max(healthy-needed, 0)}}}
		for _, edit := range edits {
			edit(b)
		}
		return b
	}
	lenient := func(b *budget) { b.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow) }
	broken := func(b *budget) { b.Status.Conditions = []metav1.Condition{{Reason: "SyncFailed", Message: "no scale"}} }
	const closed = "the disruption budget ns/b allows no disruption: "
	for _, c := range []struct {
		pod     *corev1.Pod
		budgets []*budget
		want    string
	}{
		{pod("an open budget", ready), []*budget{of(3, 2, 3)}, "/"},
		{pod("a finished pod", finished), []*budget{of(1, 2, 3), of(1, 2, 3)}, "/"},
		{pod("an unready pod that the budget does not need"), []*budget{of(2, 2, 3)}, "/"},
		{pod("an unready pod under AlwaysAllow"), []*budget{of(1, 2, 3, lenient)}, "/"},
		{pod("an unready pod that it needs"), []*budget{of(1, 2, 3)},
			closed + "1 of its 3 pods are healthy, and it needs 2 / Get the pod ready, or set the budget's unhealthyPodEvictionPolicy to AlwaysAllow"},
		{pod("one whose fellow is not ready", ready), []*budget{of(2, 2, 3)},
			closed + "2 of its 3 pods are healthy, and it needs 2 / Get the budget's pods ready, or raise delete_options.wait_timeout"},
		{pod("a Deployment's single replica", ready, ofDeployment("web", "v1")), []*budget{of(1, 1, 1)},
			closed + "1 of its 1 pods are healthy, and it needs 1 / Add a replica, relax the budget, or set delete_options.surge"},
		{pod("a single replica", ready), []*budget{of(1, 1, 1)},
			closed + "1 of its 1 pods are healthy, and it needs 1 / Add a replica, or relax the budget"},
		{pod("a budget that needs all", ready), []*budget{of(3, 3, 3)},
			closed + "3 of its 3 pods are healthy, and it needs 3 / Relax the budget, which can spare no pod even when all are healthy"},
		{pod("one without a count", ready), []*budget{of(0, 0, 0, broken)}, "the disruption budget ns/b cannot be computed: no scale / Correct the budget"},
		{pod("two", ready), []*budget{of(3, 2, 3), of(3, 2, 3)}, "the disruption budgets ns/b, ns/b overlap / Make one budget at most select each pod"},
	} {
		reason, wayOut := objection(&account{pod: c.pod}, c.budgets)
		expect(t, c.pod.Name, c.want, reason, "/", wayOut)
	}
}

func TestASummaryStaysShort(t *testing.T) {
	var pods []*account
	holdups := map[*account]holdup{}
	for i, p := range manyPods(12) {
		pods = append(pods, &account{pod: p})
		holdups[pods[i]] = holdup{remains, fmt.Sprintf("%d%% of %q.", max(i-4, 0), p.Name), "Mend it"}
	}
	expect(t, "the summary", `Pod ns/p0 remains: 0% of "p0". Likewise ns/p1, ns/p2 and 2 more. Mend it. Pod ns/p5 remains: 1% of "p5". `+
		`Pod ns/p6 remains: 2% of "p6". Pod ns/p7 remains: 3% of "p7". Pod ns/p8 remains: 4% of "p8". The result's lists explain 3 more pods`,
		summary(pods, holdups))
}

func TestHowManyReplacementsAreWanted(t *testing.T) {
	scaled := func(replicas int) *kube.Workload {
		w := &kube.Workload{}
		w.Spec.Replicas = replicas
		return w
	}
	for name, c := range map[string]struct {
		before, now census
		want        int
	}{
		"as many as were ready":   {census{object: scaled(3), ready: 2}, census{object: scaled(3)}, 2},
		"no more than are wanted": {census{object: scaled(3), ready: 3}, census{object: scaled(1)}, 1},
		"none once it is deleted": {census{object: scaled(3), ready: 3}, census{deleted: true}, 0},
		"one that was never read": {census{deleted: true, ready: 3}, census{deleted: true}, 3},
	} {
		expect(t, name, fmt.Sprint(c.want), c.now.wanted(c.before))
	}
	pods := []corev1.Pod{*pod("old", ofDeployment("web", "v1"), ready), *pod("new", ofDeployment("web", "v2"), ready), *pod("starting", ofDeployment("web", "v2")),
		*pod("leaving", ofDeployment("web", "v1"), ready, ending(epoch)), *pod("canary", ofDeployment("web-canary", "v1"), ready)}
	counted := census{}.of(workloadOf(&pods[0]), pods)
	expect(t, "the ready and unready pods", "2 2", counted.ready, len(counted.unready))
}
