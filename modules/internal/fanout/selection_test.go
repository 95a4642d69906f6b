package fanout

import (
	"fmt"
	"strings"
	"testing"

	"ferry.kube/internal/ansible"
)

func onePod(name string) *ansible.List { return &ansible.List{Items: []string{name}, IsSingle: true} }

func TestWhatPodMayBe(t *testing.T) {
	for pod, want := range map[string]string{
		`"a"`:                         "<nil>",
		`[]`:                          "<nil>",
		`["a\r\n", "pod/b", "sts/c"]`: "<nil>",
		`"a, b"`:                      "<nil>",
		`""`:                          "neither a name",
		`["a", ""]`:                   "neither a name",
		`["a", "shop/b"]`:             "is not a kind",
		`[{"pod": "a/b"}]`:            "got a dict or a list",
		`[["a"]]`:                     "got a dict or a list",
		`{"pod": "a"}`:                "cannot be converted to a list",
	} {
		err := ansible.Check[Selection]([]byte(`{"namespace": "n", "pod": ` + pod + `}`))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", pod, err, want)
		}
	}
}

func TestReferences(t *testing.T) {
	for written, want := range map[string]string{
		"web-0":              "Pod web-0",
		"\uFEFFpo/web-0\r\n": "Pod web-0", "Deployment/a.b": "Deployment a.b",
		"deployments.v1.apps/a": "Deployment a",
		"statefulset.apps/a":    "StatefulSet a",
		"ds/a":                  "DaemonSet a", "rs/a": "ReplicaSet a",
		"jobs.batch/a": "Job a", "services/a": "Service a",
		"shop/web":         `"shop" is not a kind`,
		"job.volcano.sh/a": "is not a kind", "deploy/": "neither",
		"deploy/a/b": "neither", " ": "neither",
	} {
		ref, err := Selection{Pod: onePod(written)}.reference()
		isExpected := string(ref.Kind)+" "+ref.Name == want
		if err != nil {
			isExpected = strings.Contains(err.Error(), want)
		}
		if !isExpected {
			t.Errorf("%q: got %+v and %v", written, ref, err)
		}
	}
}

func TestBadSelections(t *testing.T) {
	for want, edit := range map[string]func(*Selection){
		"<nil>":                       func(s *Selection) { s.LabelSelectors = []string{"a in (b", " c)\n", "!d"} },
		"required: pod, label":        func(s *Selection) { s.LabelSelectors = []string{} },
		"exclusive: pod|label":        func(s *Selection) { s.Pod = onePod("p") },
		"max_failures must not":       func(s *Selection) { s.MaxFailures = new(-1) },
		"would match every pod":       func(s *Selection) { s.LabelSelectors = []string{"a=b", " "} },
		`"app: web" is not a select`:  func(s *Selection) { s.LabelSelectors = []string{"app: web"} },
		"namespace must not be empty": func(s *Selection) { s.Namespace = "" },
		"parallel must be":            func(s *Selection) { s.Parallel = 0 },
		"wait_timeout must not":       func(s *Selection) { s.WaitTimeout = -1 },
	} {
		s := Selection{Namespace: "n", LabelSelectors: []string{"a=b"}, Parallel: 1}
		edit(&s)
		if got := fmt.Sprint(s.Validate()); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnImpossibleNameIsNotAwaited(t *testing.T) {
	for _, c := range []struct {
		namespace, pod string
		wait           bool
		want           string
	}{
		{"\uFEFFshop\r\n", "Deployment/web.v2\n", true, "<nil>"},
		{"Shop", "my_pod", false, "<nil>"},
		{"Shop", "web", true, `namespace: "Shop" can never exist`},
		{"shop", "sts/my_db", true, `pod: "my_db" can never exist`},
	} {
		s := Selection{Namespace: c.namespace, Pod: onePod(c.pod), Wait: c.wait, Parallel: 1}
		if got := fmt.Sprint(s.Validate()); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
