package forecast

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/drain/state"
)

type (
	nodes = []corev1.Node
	pods  = []*corev1.Pod
)

const (
	inZoneA       = "metadata: {labels: {zone: a}}"
	inZoneB       = "metadata: {labels: {zone: b}}"
	notReady      = "status: {conditions: [{type: Ready, status: Unknown}]}"
	notReadyTaint = "spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}"
	onlyInA       = "nodeSelector: {zone: a}"
	isInA         = "nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]"
)

func tainted(effect string) string { return "spec: {taints: [{key: gpu, effect: " + effect + "}]}" }

func avoidsWeb(topologyKey string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: " + topologyKey + ", labelSelector: {matchLabels: {app: web}}}]}}"
}

func fromTemplate(p *corev1.Pod) { p.GenerateName = "web-" }

func pinned(p *corev1.Pod) {
	p.ManagedFields = []metav1.ManagedFieldsEntry{{FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:nodeName":{}}}`)}}
}

func TestWhetherANodeCanTakeOnePod(t *testing.T) {
	const cordoned = "spec: {unschedulable: true}"
	const sidecar = "initContainers: [{restartPolicy: Always, resources: {requests: {cpu: 1}}}]"
	const hostname = corev1.LabelHostname
	one := nodes{node("n1")}
	web := func(spec ...string) *corev1.Pod { return pod("web", "old", spec...) }
	big := func(options ...fake.PodOption) *corev1.Pod {
		return with(pod("db", "n1", requests("cpu: 3")), options...)
	}
	for _, c := range []struct {
		name  string
		nodes nodes
		pods  pods
		want  string
	}{
		{"any node will do", one, pods{web()}, ""},
		{"no node stays", nil, pods{web()}, "web no_node"},
		{"a Job may get no other pod", nil, pods{with(web(), ofJob)}, "web job"},
		{"a terminating pod has its replacement", nil, pods{with(web(), fake.TerminatingUntil(fake.Epoch))}, ""},
		{"a nodeName in the template", one, pods{with(web(), pinned, fromTemplate)}, "web no_node pinned"},
		{"a nodeName that an operator has chosen", one, pods{with(web(), pinned)}, ""},
		{"a selector that matches", nodes{node("n1", inZoneA)}, pods{web(onlyInA)}, ""},
		{
			"each node has its first obstacle",
			nodes{node("n1", cordoned), node("n2", inZoneB), node("n3", inZoneA, cordoned)},
			pods{web(onlyInA)}, "web no_node 2 selector 1 cordon",
		},
		{
			"required affinity", one,
			pods{web("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {" + isInA + "}}}")},
			"web no_node 1 selector",
		},
		{"a taint", nodes{node("n1", tainted("NoSchedule"))}, pods{web()}, "web no_node 1 taint gpu"},
		{"a taint that evicts", nodes{node("n1", tainted("NoExecute"))}, pods{web()}, "web no_node 1 taint gpu"},
		{"a soft taint", nodes{node("n1", tainted("PreferNoSchedule"))}, pods{web()}, ""},
		{"a toleration", nodes{node("n1", tainted("NoSchedule"))}, pods{web("tolerations: [{key: gpu}]")}, ""},
		{"a tolerated cordon", nodes{node("n1", cordoned)}, pods{with(web(), fake.ToleratesCordon)}, ""},
		{
			"the taint of a cordon that was just lifted",
			nodes{node("n1", "spec: {taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}")},
			pods{web()}, "",
		},
		{"a node that has just become Ready", nodes{node("n1", notReadyTaint)}, pods{web()}, ""},
		{
			"a node that is not Ready", nodes{node("n1", notReadyTaint, notReady)}, pods{web()},
			"web no_node 1 taint node.kubernetes.io/not-ready",
		},
		{"it just fits", one, pods{web(requests("cpu: 1")), big()}, ""},
		{"it does not fit", one, pods{web(requests("cpu: 1001m")), big()}, "web no_node 1 resource cpu"},
		{"a finished pod takes nothing", one, pods{web(requests("cpu: 2")), big(fake.Finished)}, ""},
		{"a terminating pod will go", one, pods{web(requests("cpu: 2")), big(fake.TerminatingUntil(fake.Epoch))}, ""},
		{"it preempts", one, pods{web(requests("cpu: 2"), "priority: 1"), big()}, ""},
		{
			"it never preempts", one, pods{web(requests("cpu: 2"), "priority: 1, preemptionPolicy: Never"), big()},
			"web no_node 1 resource cpu",
		},
		{
			"a sidecar adds its requests", one,
			pods{web(requests("cpu: 1"), sidecar), big()},
			"web no_node 1 resource cpu",
		},
		{
			"the node has all the pods that it may", nodes{node("n1", "status: {allocatable: {pods: 1}}")},
			pods{web(), big()}, "web no_node 1 resource pods",
		},
		{"a resource that no node provides", one, pods{web(requests("example.com/licence: 1"))}, ""},
		{
			"anti-affinity", one, pods{web(avoidsWeb(hostname)), pod("web-2", "n1")},
			"web no_node 1 anti-affinity " + hostname,
		},
		{
			"anti-affinity covers a zone", nodes{node("n1", inZoneA), node("n2", inZoneA)},
			pods{web(avoidsWeb("zone")), pod("web-2", "n1")}, "web no_node 2 anti-affinity zone",
		},
		{"anti-affinity to no pod there", one, pods{web(avoidsWeb(hostname)), big()}, ""},
		{"anti-affinity without the label", one, pods{web(avoidsWeb("zone")), pod("web-2", "n1")}, ""},
		{"anti-affinity to a pod that it preempts", one,
			pods{web(avoidsWeb(hostname), "priority: 1"), pod("web-2", "n1")}, ""},
	} {
		if got := describe(Blockers(drainOld(c.nodes, c.pods...))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAVolumesNodeAffinity(t *testing.T) {
	for _, c := range []struct{ zone, claim, phase, want string }{
		{inZoneB, "data", "Bound", "db no_node 1 volume pv"},
		{inZoneA, "data", "Bound", ""},
		{inZoneB, "other", "Bound", ""},
		{inZoneB, "data", "Released", ""},
	} {
		cluster, drain := drainOld(nodes{node("n1", c.zone)}, with(pod("db", "old"), fake.WithClaim))
		cluster.Volumes = []corev1.PersistentVolume{*merge(&corev1.PersistentVolume{}, fmt.Sprintf(`
			metadata: {name: pv},
			spec: {claimRef: {namespace: ns, name: %s}, nodeAffinity: {required: {%s}}}, status: {phase: %s}`,
			c.claim, isInA, c.phase))}
		if got := describe(Blockers(cluster, drain)); got != c.want || !drain.NeedsVolumes() {
			t.Errorf("%v: got %q, and needs volumes: %v", c, got, drain.NeedsVolumes())
		}
	}
}

func TestANodeThatTheDrainWaitsForMayTakePods(t *testing.T) {
	cluster, drain := drainOld(nodes{node("n1", notReady, notReadyTaint, "spec: {unschedulable: true}")},
		pod("web", "old"))
	drain.AwaitsNodes = true
	if got := describe(Blockers(cluster, drain)); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestASurgeMustAvoidTheOldPod(t *testing.T) {
	for _, c := range []struct {
		zone   string
		surges bool
		want   string
	}{
		{inZoneA, true, "web no_node 1 anti-affinity zone"},
		{inZoneA, false, ""},
		{inZoneB, true, ""},
	} {
		cluster, drain := drainOld(nodes{node("n1", c.zone)}, pod("web", "old", avoidsWeb("zone")))
		merge(&cluster.Nodes[0], inZoneA)
		if c.surges {
			drain.Surges = map[types.UID]state.Surge{"web-1": {Evaluated: true, Deployment: "ns/web"}}
		}
		if got := describe(Blockers(cluster, drain)); got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func replicasOf(app string, count int, spec ...string) (all pods) {
	for i := range count {
		all = append(all, pod(fmt.Sprint(app, "-", i), "old", spec...))
	}
	return all
}

func TestMovedPodsAreCountedTogether(t *testing.T) {
	two := nodes{node("n1", inZoneA), node("n2", inZoneB)}
	for _, c := range []struct {
		name string
		pods pods
		want string
	}{
		{"they just fit", replicasOf("web", 4, requests("cpu: 2")), ""},
		{"one is too many", replicasOf("web", 5, requests("cpu: 2")), "web-4 no_node 1 of 5 by cpu: 10 in 8"},
		{"the rest is too small", replicasOf("web", 3, requests("cpu: 2500m")),
			"web-2 no_node 1 of 3 by cpu: 7500m in 8"},
		{
			"the largest pod is named",
			append(replicasOf("web", 6, requests("memory: 1Gi")), pod("db", "old", requests("memory: 3Gi"))),
			"db no_node 1 of 7 by memory: 9Gi in 8Gi",
		},
		{
			"room elsewhere does not help",
			append(replicasOf("web", 2, requests("cpu: 2"), onlyInA), pod("db", "old", requests("cpu: 1"), onlyInA)),
			"web-1 no_node 1 of 3 by cpu: 5 in 4",
		},
		{
			"a first fit would fail, where the scheduler may not",
			append(replicasOf("a", 2, requests("cpu: 1700m")), replicasOf("b", 4, requests("cpu: 1150m"))...), "",
		},
		{"a zone for each", replicasOf("web", 2, avoidsWeb("zone")), ""},
		{"too few zones", replicasOf("web", 3, avoidsWeb("zone")), "web-2 no_node 1 of 3 by zone"},
	} {
		if got := describe(Blockers(drainOld(two, c.pods...))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

type size struct {
	cpu, memory int
	zone        string // of a node, or the only one for a pod
}

// mostPlaced tries every placement.
func mostPlaced(moved, free []size) int {
	if len(moved) == 0 {
		return 0
	}
	p := moved[0]
	most := mostPlaced(moved[1:], free)
	for i, n := range free {
		if n.cpu >= p.cpu && n.memory >= p.memory && (p.zone == "" || p.zone == n.zone) {
			free[i] = size{n.cpu - p.cpu, n.memory - p.memory, n.zone}
			most = max(most, 1+mostPlaced(moved[1:], free))
			free[i] = n
		}
	}
	return most
}

func TestNoNodeIsReportedOnlyIfEveryPlacementFails(t *testing.T) {
	impossible, found := 0, 0
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var free, moved []size
		var staying nodes
		var all pods
		for i := range 1 + random.IntN(3) {
			s := size{2 + random.IntN(7), 2 + random.IntN(7), []string{"a", "b"}[random.IntN(2)]}
			free = append(free, s)
			staying = append(staying, node(fmt.Sprint("n", i), fmt.Sprintf(
				"metadata: {labels: {zone: %s}}, status: {allocatable: {cpu: %d, memory: %d}}",
				s.zone, s.cpu, s.memory)))
		}
		for app := range 1 + random.IntN(3) {
			s := size{random.IntN(5), random.IntN(5), []string{"", "", "", "a"}[random.IntN(4)]}
			spec := []string{requests(fmt.Sprintf("cpu: %d, memory: %d", s.cpu, s.memory))}
			if s.zone != "" {
				spec = append(spec, onlyInA)
			}
			for _, p := range replicasOf(fmt.Sprint("app", app), 1+random.IntN(2), spec...) {
				moved = append(moved, s)
				all = append(all, p)
			}
		}

		unplaced := len(moved) - mostPlaced(moved, free)
		blockers := Blockers(drainOld(staying, all...))
		for _, blocker := range blockers {
			if s := blocker.NoNode.Shortage; unplaced == 0 || (s != nil && s.Unplaced > unplaced) {
				t.Fatalf("seed %d: %d of %v find no room in %v, but got %s", seed, unplaced, moved, free,
					describe(blockers))
			}
		}
		impossible += min(unplaced, 1)
		found += min(len(blockers), 1)
	}
	// A forecast that says nothing would be certain too.
	if found*100 < impossible*95 {
		t.Errorf("the forecast found %d of %d drains that cannot be placed", found, impossible)
	}
	t.Logf("found %d of %d", found, impossible)
}
