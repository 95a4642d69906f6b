//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd/api"
)

var unsafeMark = regexp.MustCompile(`\{\s*"__ansible_unsafe": (".*")\s*\}`)

// listInventory returns the output of ansible-inventory, and its warnings and errors.
func (c *controller) listInventory(file string, flags ...string) (stdout, stderr string) {
	var out, messages strings.Builder
	cmd := c.command(append([]string{"ansible-inventory", "--inventory", file, "--list"}, flags...)...)
	cmd.Stdout, cmd.Stderr = &out, &messages
	_ = cmd.Run()
	return out.String(), strings.Join(strings.Fields(messages.String()), " ")
}

func TestTheInventoryListsPodsAndNodes(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deployOn("none", app{name: "web", replicas: 2})
	n.apply(`{apiVersion: v1, kind: Pod, metadata: {name: pending, labels: {app: odd}},
		spec: {nodeSelector: {zone: moon}, ` + idleContainer("") + `}}`)
	n.apply(`{apiVersion: v1, kind: Pod, metadata: {name: odd, labels: {app: odd}, ownerReferences: [
		{apiVersion: example.com/v1, kind: Unknown, name: "{{ 6 * 7 }}", uid: "1", controller: true}]},
		spec: {terminationGracePeriodSeconds: 1, ` + idleContainer("") + `}}`)
	n.await("pod/odd", "condition=Ready")
	web := n.awaitReadyPods("app=web", 2)
	node := n.get("pod/odd", "{.spec.nodeName}")
	token := n.createAccount("user",
		rule("pods", "get, list")+rule("pods/exec", "create")+rule("deployments.apps", "get")+rule("nodes", "list"))

	// The connection must take the file's credentials, and neither the default kubeconfig nor the variable.
	file := writeFile(t, "shop.kube.yml", "\uFEFF"+strings.ReplaceAll(fmt.Sprintf(`plugin: ferry.kube.inventory
host: %s
api_key: "{{ lookup('env', 'TOKEN') }}"
ca_cert: ca.pem
pods:
  - {namespace: %s, pod: [deploy/web, deploy/absent, pending], container: main}
  - {namespace: %[2]s, label_selectors: app=odd}
nodes: {label_selectors: [kubernetes.io/hostname=%s]}
compose: {app: labels.app | default('none')}
keyed_groups: [{key: app, prefix: app}]
cache: yes
cache_plugin: ansible.builtin.jsonfile
cache_connection: cache
`, admin().Host, n.name, node), "\n", "\r\n"))
	must(0, os.WriteFile(filepath.Join(filepath.Dir(file), "ca.pem"), admin().CAData, 0o600))
	elsewhere := editedKubeconfig(func(_ *api.Cluster, user *api.AuthInfo) { user.Impersonate = "nobody" })
	c := newController(t, "KUBECONFIG="+writeFile(t, "config", elsewhere), "K8S_AUTH_TOKEN=wrong", "TOKEN="+token)

	text, warnings := c.listInventory(file)
	var listed map[string]struct {
		Hosts, Children []string
		Hostvars        map[string]args
	}
	// Ansible marks each text that is no template.
	must(0, json.Unmarshal([]byte(unsafeMark.ReplaceAllString(text, "$1")), &listed))
	group := strings.ReplaceAll(n.name, "-", "_")
	equal(t, "the workload's hosts", fmt.Sprint(listed[group+"_web"].Hosts),
		fmt.Sprintf("[%s.%s %s.%[2]s]", web[0], n.name, web[1]))
	equal(t, "whether that is a child group", slices.Contains(listed[group].Children, group+"_web"), true)
	equal(t, "a constructed group", fmt.Sprint(listed["app_odd"].Hosts), "[odd."+n.name+"]")
	equal(t, "the nodes", fmt.Sprint(listed["nodes"].Hosts), "["+node+"]")
	got := listed["_meta"].Hostvars[node]
	equal(t, "the node's variables",
		fmt.Sprint(got["ansible_host"], got["ready"], got["cordoned"], got["ansible_connection"]),
		nodeField(t, node, `{.status.addresses[?(@.type=="InternalIP")].address}`)+"true false <nil>")
	contains(t, "the warnings", warnings, `deployments.apps "absent" not found`, "/pending is left out",
		"K8S_AUTH_TOKEN applies to the connection")
	cached := string(must(os.ReadFile(must(filepath.Glob(c.dir + "/cache/*"))[0])))
	equal(t, "whether the token shows", strings.Contains(text+cached, token), false)

	n.kubectl("label", "pod", web[0], "note=new")
	results := c.startPlay(file, `{name: hostname, raw: hostname},
		{name: module, ferry.kube.k8s_exec: {command: hostname}},
		{name: cached, debug: {msg: "{{ workload }} {{ labels.note | default('old') }}"}},
		{meta: refresh_inventory},
		{name: refreshed, debug: {msg: "{{ labels.note | default('old') }}"}}`,
		"--limit", group, "--extra-vars", "ansible_kubectl_api_key=wrong").wait()
	for _, name := range append(web, "odd") {
		host := name + "." + n.name
		equal(t, "the pods", results.on(host, "hostname").Stdout+results.on(host, "module").Stdout, name+"\n"+name+"\n")
	}
	equal(t, "text from the cluster", results.on("odd."+n.name, "cached").Msg, "{{ 6 * 7 }} old")
	labelled := web[0] + "." + n.name
	equal(t, "the label", results.on(labelled, "cached").Msg+", "+results.on(labelled, "refreshed").Msg, "web old, new")
}

func TestAnInventoryThatCannotBeListedFails(t *testing.T) {
	t.Parallel()
	c := newController(t)
	for options, want := range map[string]string{
		"nodes:\nimpersonate_user: nobody": `Failed to list the nodes: nodes is forbidden: User "nobody" cannot list`,
		"pods: [{namespace: shop, pod: }]": "pod has no value",
		"pod: [{namespace: shop}]":         "(ferry.kube.inventory) plugin: pod. Did you mean pods?",
	} {
		text, messages := c.listInventory(writeFile(t, "a.kube.yml", "plugin: ferry.kube.inventory\n"+options))
		equal(t, "the output", text, "")
		contains(t, "the error", messages, want)
	}
}
