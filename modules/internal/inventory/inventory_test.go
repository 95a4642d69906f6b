package inventory

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/doccheck"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func check(t *testing.T, file map[string]any) error {
	t.Helper()
	object, err := json.Marshal(file)
	if err != nil {
		t.Fatal(err)
	}
	return ansible.Check[Options](object)
}

func TestDocumentation(t *testing.T) {
	inCode := func(name string) string { return strings.TrimPrefix(name, "plugin") }
	doccheck.AgreeWithPlugin(t, "plugins/inventory/inventory.py", ansible.Spec[Options](), inCode)

	page, err := os.ReadFile("../../../docs/inventory.md")
	examples := regexp.MustCompile("(?s)```yaml\n(plugin: .*?)```").FindAllSubmatch(page, -1)
	if err != nil || len(examples) == 0 {
		t.Fatal("the manual has no example: ", err)
	}
	for _, example := range examples {
		file := parse[map[string]any](t, string(example[1]))
		for _, ansiblesOwn := range []string{"plugin", "compose", "groups", "keyed_groups"} {
			delete(file, ansiblesOwn)
		}
		if err := check(t, file); err != nil {
			t.Errorf("%v: %s", err, example[1])
		}
	}
}

func TestOptions(t *testing.T) {
	for file, want := range map[string]string{
		"nodes: {}":                "",
		"pods: []":                 "",
		"pods: {namespace: 5}":     "",
		"context: x":               "one of the following is required: pods, nodes",
		"pods: [{pod: web}]":       "missing required arguments: namespace found in pods",
		"pods: [{namespace: ' '}]": "item 1 of pods: namespace must not be empty",
		"pods: [shop]":             "item 1: dictionary requested",

		"pods: [{namespace: a, label_selector: b}]":             "Did you mean pods.label_selectors?",
		"pods: [{namespace: a}, {namespace: a, pod: pvc/data}]": "item 2 of pods: pod: a claim cannot be a host",
		"pods: [{namespace: a, pod: b, label_selectors: [c]}]":  "mutually exclusive",
		"pods: [{namespace: a, label_selectors: ['']}]":         "would match every pod",
		"pods: [{namespace: a, label_selectors: []}]":           "label_selectors is empty",
		"nodes: {label_selectors: []}":                          "label_selectors is empty",
		"nodes: {label_selectors: ['a b']}":                     `nodes.label_selectors: "a b" is not a selector`,
	} {
		err := check(t, parse[map[string]any](t, file))
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}

// describe returns each host's groups, each group's parent, and the warnings.
func describe(fill func(*inventory)) (lines []string) {
	result := newInventory(func(warning string) { lines = append(lines, "warning: "+warning) })
	fill(result)
	for _, h := range result.Hosts {
		line := fmt.Sprintf("%s %v %v %v", h.Name, h.Groups, h.Vars[containerVariable], h.Vars["ansible_host"])
		lines = append(lines, line)
	}
	return append(lines, fmt.Sprint(result.Groups))
}

func TestGroupsOfPods(t *testing.T) {
	pod := func(namespace, name, kind, owner string) *corev1.Pod {
		return parse[*corev1.Pod](t, fmt.Sprintf(`metadata: {namespace: %q, name: %s, labels: {pod-template-hash: h},
  ownerReferences: [{kind: %s, name: %q, controller: true}]}`, namespace, name, kind, owner))
	}
	byService := target.Query{Reference: target.Reference{Kind: target.KindService, Name: "front"}, Container: "app"}
	got := describe(func(i *inventory) {
		i.addPod(target.Query{}, pod("shop", "web-1", "ReplicaSet", "web-h"))
		i.addPod(byService, pod("shop", "web-1", "ReplicaSet", "web-h"))
		i.addPod(target.Query{Container: "proxy"}, pod("shop", "web-1", "ReplicaSet", "web-h"))
		i.addPod(target.Query{}, pod("shop", "db-0", "StatefulSet", "db.v2"))
		i.addPod(target.Query{}, pod("1st", "bare", "None", ""))
		i.addPod(target.Query{}, pod("nodes", "agent-1", "DaemonSet", "agent"))
		i.addPod(target.Query{}, pod("shop-web", "other", "None", ""))
	})
	want := []string{
		"warning: pods are selected with both the containers app and proxy; their hosts have the first",
		"warning: namespace nodes gets no group, as that name has another meaning",
		"warning: the group shop_web has the hosts of both workload shop/web and namespace shop-web; " +
			"tell them apart with keyed_groups",
		"web-1.shop [shop shop_front shop_web] app <nil>",
		"db-0.shop [shop shop_db_v2] <nil> <nil>",
		"bare.1st [_1st] <nil> <nil>",
		"agent-1.nodes [nodes_agent] <nil> <nil>",
		"other.shop-web [shop_web] <nil> <nil>",
		"map[_1st: nodes_agent: shop: shop_db_v2:shop shop_front:shop shop_web:]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestGroupsAndAddressesOfNodes(t *testing.T) {
	nodes := parse[[]corev1.Node](t, `
- metadata: {name: a, labels: {topology.kubernetes.io/zone: eu-west-1a}}
  status: {addresses: [{type: ExternalIP, address: 192.0.2.1}, {type: InternalIP, address: "fd00::1"}]}
- metadata: {name: b}
  status: {addresses: [{type: InternalIP, address: "-oProxyCommand=x"}, {type: ExternalIP, address: "::1%{{ x }}"},
    {type: Hostname, address: b.example}]}
- metadata: {name: c}`)
	want := []string{
		"a [nodes zone_eu_west_1a] <nil> fd00::1",
		"b [nodes] <nil> b.example",
		"c [nodes] <nil> <nil>",
		"map[nodes: zone_eu_west_1a:nodes]",
	}
	if diff := cmp.Diff(want, describe(func(i *inventory) { i.addNodes(nodes) })); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyWhatIsNoCredentialBecomesAVariable(t *testing.T) {
	const kubeconfig = `{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}],
		"clusters": [{"name": "c", "cluster": {"server": "https://h"}}]}`
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", path)
	t.Setenv("K8S_AUTH_PASSWORD", "secret")
	t.Setenv("K8S_AUTH_IMPERSONATE_USER", "u")
	for _, c := range []struct {
		given connect.Connection
		want  string
	}{
		{connect.Connection{}, "map[context:c impersonate_user:u] 0"},
		{connect.Connection{Kubeconfig: path}, "map[context:c impersonate_user:u kubeconfig:" + path + "] 0"},
		{connect.Connection{Kubeconfig: parse[map[string]any](t, kubeconfig)}, "map[context:c impersonate_user:u] 1"},
		{connect.Connection{Host: "https://h", APIKey: "secret", ValidateCerts: new(false)},
			"map[impersonate_user:u kubeconfig:/dev/null server:https://h verify_ssl:false] 1"},
		{connect.Connection{Host: "https://u:secret@h", Proxy: "http://u:secret@p", Password: "secret",
			ProxyHeaders: &connect.ProxyHeaders{BasicAuth: "secret"}}, "map[context:c impersonate_user:u] 4"},
	} {
		endpoint, err := connect.Resolve(&ansible.Task{}, c.given)
		if err != nil {
			t.Fatal(err)
		}
		made := newConnection(c.given, endpoint)
		got := fmt.Sprint(made.Vars, len(made.Credentials))
		if got != c.want || strings.Contains(fmt.Sprint(made.Cluster), "secret") {
			t.Errorf("got %s for the cluster %s, want %s", got, made.Cluster, c.want)
		}
	}
}
