package forecast

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"ferry.kube/internal/drain/fake"
)

// merge sets the fields that text has, as YAML without its outer braces.
func merge[T any](object *T, text string) *T {
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), object); err != nil {
		panic(err)
	}
	return object
}

// node has 4 cpus and 4Gi of memory, unless fields say otherwise.
func node(name string, fields ...string) corev1.Node {
	n := merge(fake.Node(name), "status: {allocatable: {cpu: 4, memory: 4Gi}}")
	for _, text := range fields {
		merge(n, text)
	}
	return *n
}

// pod is ready, and belongs to the app that its name begins with. spec has fields of its spec.
func pod(name, node string, spec ...string) *corev1.Pod {
	app, _, _ := strings.Cut(name, "-")
	p := fake.Pod(name, fake.ControlledBy("ReplicaSet", app), fake.Ready)
	p.Labels = map[string]string{"app": app}
	p.Spec.NodeName = node
	for _, text := range spec {
		merge(&p.Spec, text)
	}
	return p
}

func with(p *corev1.Pod, options ...fake.PodOption) *corev1.Pod {
	for _, apply := range options {
		apply(p)
	}
	return p
}

func requests(list string) string {
	return "containers: [{name: c, resources: {requests: {" + list + "}}}]"
}

// drainOld returns the drain of the node "old", and a cluster that has that node too. The pods are trimmed, which must
// not change the forecast.
func drainOld(nodes []corev1.Node, pods ...*corev1.Pod) (Cluster, Drain) {
	cluster := Cluster{Nodes: append([]corev1.Node{node("old")}, nodes...)}
	drain := Drain{Nodes: []string{"old"}}
	for _, p := range pods {
		Trim(p)
		cluster.Pods = append(cluster.Pods, *p)
		if p.Spec.NodeName == "old" {
			drain.Pods = append(drain.Pods, p)
		}
	}
	return cluster, drain
}

var obstacleNames = []string{"", "selector", "volume", "cordon", "taint", "anti-affinity", "resource"}

func describe(blockers []Blocker) string {
	var texts []string
	for _, blocker := range blockers {
		text := blocker.Pod.Name + " " + string(blocker.Cause)
		if why := blocker.NoNode; why != nil {
			text += describeNoNode(why)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "; ")
}

func describeNoNode(why *NoNode) (text string) {
	if why.Pinned {
		return " pinned"
	}
	for _, obstacle := range why.Obstacles {
		text += strings.TrimRight(fmt.Sprintf(" %d %s %s", obstacle.Nodes, obstacleNames[obstacle.Kind], obstacle.Name),
			" ")
	}
	if s := why.Shortage; s != nil && s.TopologyKey != "" {
		text += fmt.Sprintf(" %d of %d by %s", s.Unplaced, s.Pods, s.TopologyKey)
	} else if s != nil {
		text += fmt.Sprintf(" %d of %d by %s: %s in %s", s.Unplaced, s.Pods, s.Resource, s.Requested, s.Free)
	}
	return text
}
