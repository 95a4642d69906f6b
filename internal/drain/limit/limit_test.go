package limit

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ferry.kube/internal/drain/fake"
)

// nodesOf reads names whose first letter is the zone, but for "x". A "!" after one cordons it, and a "?" makes it not
// Ready.
func nodesOf(text string) (nodes []corev1.Node) {
	for word := range strings.FieldsSeq(text) {
		node := fake.Node(strings.TrimRight(word, "!?"))
		node.Annotations = map[string]string{}
		node.Spec.Unschedulable = strings.Contains(word, "!")
		if strings.Contains(word, "?") {
			node.Status.Conditions[0].Status = corev1.ConditionUnknown
		}
		if word[0] != 'x' {
			node.Labels["zone"] = word[:1]
		}
		nodes = append(nodes, *node)
	}
	return nodes
}

func namesOf(nodes []*corev1.Node) (names []string) {
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}

func TestWhichCordonsExceedALimit(t *testing.T) {
	for _, c := range []struct{ name, max, label, nodes, selected, want string }{
		{"a healthy cluster", "1", "", "a1 a2 b1", "a1", ""},
		{"a cordoned node counts", "1", "", "a1 a2! b1", "a1", `"" allows 1: [a1] [a2]`},
		{"a node that is not Ready counts", "1", "", "a1 a2 b1?", "a1", `"" allows 1: [a1] [b1]`},
		{"a node that is both counts once", "2", "", "a1 a2!? b1", "a1", ""},
		{"a cordoned node is not waited for", "1", "", "a1! a2! b1", "a1", ""},
		{"a broken node may be cordoned", "1", "", "a1? a2? b1", "a1", ""},
		{"the task's own nodes are too many", "1", "", "a1 a2! b1", "a1 a2", `"" allows 1: [a1 a2] [] for good`},
		{"a percentage is rounded down", "59%", "", "a1 a2! a3! a4 a5", "a1", `"" allows 2: [a1] [a2 a3]`},
		{"a percentage that is reached", "60%", "", "a1 a2! a3! a4 a5", "a1", ""},
		{"a percentage allows one node", "1%", "", "a1 a2", "a1", ""},
		{"another zone does not count", "1", "zone", "a1 a2 b1! b2!", "a1", ""},
		{"one node of each zone", "1", "zone", "a1 a2 b1 b2", "a1 b1", ""},
		{"only the full zone is named", "1", "zone", "a1 a2 b1 b2!", "a1 b1", `"b" allows 1: [b1] [b2]`},
		{"a percentage of the zone", "50%", "zone", "a1 a2! b1 b2 b3 b4", "a1", `"a" allows 1: [a1] [a2]`},
		{"nodes without the label are one group", "1", "zone", "x1 x2! a1", "x1", `"" allows 1: [x1] [x2]`},
	} {
		var texts []string
		limit := Limit{intstr.Parse(c.max), c.label}
		for _, excess := range limit.Check(nodesOf(c.nodes), strings.Fields(c.selected)) {
			others := namesOf(excess.Unavailable)
			texts = append(texts,
				fmt.Sprintf("%q allows %d: %v %v", excess.Group, excess.Allowed, excess.Selected, others))
			if excess.IsPermanent() {
				texts = append(texts, "for good")
			}
		}
		if got := strings.Join(texts, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
