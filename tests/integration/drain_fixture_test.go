//go:build integration

package integration

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var upstreamRules = rule("nodes", "get, patch") + rule("pods", "get, list") + rule("pods/eviction", "create")

// shortTimeout is for a task that is meant to time out, in seconds. The cluster must have answered the task by then,
// and can take more than a second while other tests start their pods.
const shortTimeout = 6

// app is a workload whose pods use all of their grace period. Its zero values mean a Deployment, 1 and 1 s.
type app struct {
	kind, name      string
	replicas, grace int
	// YAML fields, each with its comma: of the workload's spec, the pod's, and the container.
	fields, spec, container string
}

const slowStart = `readinessProbe: {exec: {command: ["true"]},
	initialDelaySeconds: 3, periodSeconds: 1, timeoutSeconds: 30},`

// deployOn starts apps whose pods go to node as long as it takes them, and returns when they are ready.
func (n namespace) deployOn(node string, apps ...app) {
	n.t.Helper()
	n.deployOnAny([]string{node}, apps...)
}

// deployOnAny is deployOn for pods that like several nodes equally.
func (n namespace) deployOnAny(nodes []string, apps ...app) {
	n.t.Helper()
	var tolerations, preferences string
	for _, node := range nodes {
		tolerations += fmt.Sprintf("{key: %s, value: %q},", spareKey, node)
		preferences += fmt.Sprintf(
			"{weight: 100, preference: {matchFields: [{key: metadata.name, operator: In, values: [%s]}]}},", node)
	}
	for _, a := range apps {
		if a.kind != "DaemonSet" {
			a.fields += fmt.Sprintf("replicas: %d,", cmp.Or(a.replicas, 1))
		}
		// A constraint that selects nothing turns off the scheduler's own spreading.
		n.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: %[1]s, metadata: {name: %[2]s},
			spec: {%[3]s selector: {matchLabels: {app: %[2]s}},
			template: {metadata: {labels: {app: %[2]s, test: %[4]s}},
			spec: {terminationGracePeriodSeconds: %[5]d, %[6]s %[7]s,
			topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname,
			whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: none}}}],
			tolerations: [%[8]s],
			affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [%[9]s]}}}}}}`,
			cmp.Or(a.kind, "Deployment"), a.name, a.fields, n.name, cmp.Or(a.grace, 1), a.spec,
			idleContainer(a.container), tolerations, preferences))
	}
	for _, a := range apps {
		n.kubectl("rollout", "status", cmp.Or(a.kind, "Deployment")+"/"+a.name, "--timeout", "3m")
	}
}

// onlyOn is the spec of pods that can be scheduled nowhere else.
func onlyOn(t testing.TB, node string) string {
	t.Helper()
	hostname := nodeField(t, node, `{.metadata.labels.kubernetes\.io/hostname}`)
	return "nodeSelector: {kubernetes.io/hostname: " + hostname + "},"
}

func (n namespace) createBudget(name, app, terms string) {
	n.t.Helper()
	n.apply(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s},
		spec: {selector: {matchLabels: {app: %s}}, %s}}`, name, app, terms))
	eventually(n.t, "the budget has a status", func() bool {
		return n.get("pdb/"+name, "{.status.observedGeneration}") != ""
	})
}

// createClaim makes a bound claim, and returns its volume's name and the spec that uses it.
func (n namespace) createClaim(name, accessMode string) (volume, spec string) {
	n.t.Helper()
	volume = n.name + "-" + name
	terms := fmt.Sprintf(`accessModes: [%s], storageClassName: ""`, accessMode)
	n.apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s},
		spec: {%s, capacity: {storage: 1Mi}, hostPath: {path: /tmp}}}`, volume, terms))
	n.t.Cleanup(func() { n.kubectl("delete", "persistentvolume", volume, "--wait=false") })
	n.apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
		spec: {%s, volumeName: %s, resources: {requests: {storage: 1Mi}}}}`, name, terms, volume))
	return volume, fmt.Sprintf("volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}],", name)
}

// podsOn names the namespace's pods on a node; one that is terminating ends in "!".
func (n namespace) podsOn(node string) string {
	n.t.Helper()
	var pods metav1.PartialObjectMetadataList
	must(0, json.Unmarshal(send(n.t, n.request("pods").Param("fieldSelector", "spec.nodeName="+node)), &pods))
	var names []string
	for _, p := range pods.Items {
		name := cmp.Or(p.Labels["app"], p.Name)
		if p.DeletionTimestamp != nil {
			name += "!"
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

const printsIfReady = `{{if not .metadata.deletionTimestamp}}{{range .status.conditions}}` +
	`{{if and (eq .type "Ready") (eq .status "True")}}+{{end}}{{end}}{{end}}`

func (n namespace) readyPods(app string) int {
	n.t.Helper()
	template := "go-template={{range .items}}" + printsIfReady + "{{end}}"
	return len(n.kubectl("get", "pods", "--selector", "app="+app, "--output", template))
}

// watchLines prints a line for every change of some objects, and returns once the first lines, those of the objects
// that exist, have come. It returns a function that ends the watch, and gives all lines.
func watchLines(t testing.TB, existing int, template string, get ...string) func() []string {
	t.Helper()
	watch := kubectlCommand(t.Context(),
		slices.Concat([]string{"get"}, get, []string{"--watch", "--output", "go-template=" + template + `{{"\n"}}`})...)
	scanner := bufio.NewScanner(must(watch.StdoutPipe()))
	if err := watch.Start(); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for len(lines) < existing {
		if !scanner.Scan() {
			t.Fatal("the watch has ended")
		}
		lines = append(lines, scanner.Text())
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for scanner.Scan() {
			lines = append(lines, scanner.Text())
		}
	}()
	return func() []string {
		t.Helper()
		_ = watch.Process.Kill()
		<-done
		equal(t, "how the watch ended", fmt.Sprint(watch.Wait()), "signal: killed")
		return lines
	}
}

// watchFewestReady follows every change of an app's pods. It returns a function that ends the watch, and gives the
// lowest count of ready pods.
func (n namespace) watchFewestReady(app string) func() int {
	n.t.Helper()
	before := n.readyPods(app)
	changes := watchLines(n.t, before, "{{.metadata.uid}} "+printsIfReady,
		"pods", "--namespace", n.name, "--selector", "app="+app)
	return func() int {
		n.t.Helper()
		ready := map[string]bool{}
		fewest, hasSeenAll := before, false
		for _, line := range changes() {
			if uid, mark, _ := strings.Cut(line, " "); mark != "" {
				ready[uid] = true
			} else {
				delete(ready, uid)
			}
			hasSeenAll = hasSeenAll || len(ready) == before
			if hasSeenAll {
				fewest = min(fewest, len(ready))
			}
		}
		equal(n.t, "whether the watch has seen the pods that were ready", hasSeenAll, true)
		return fewest
	}
}

// startOwnedPod starts the pod "owned", whose only owner is no controller.
func (n namespace) startOwnedPod(node string) {
	n.t.Helper()
	n.kubectl("create", "configmap", "owner")
	n.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: owned, labels: {test: %s},
		ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: %s}]},
		spec: {nodeName: %s, terminationGracePeriodSeconds: 0, %s}}`,
		n.name, n.get("configmap/owner", "{.metadata.uid}"), node, idleContainer("")))
}

func (n namespace) startDrain(node string, deleteOptions args, more ...args) *task {
	n.t.Helper()
	options := args{
		"kubeconfig":     kubeconfig,
		"name":           node,
		"pod_selectors":  []string{"test=" + n.name},
		"delete_options": deleteOptions,
	}
	return start(n.t, "k8s_drain", merged(options, merged(more...)))
}

func (n namespace) drain(node string, deleteOptions args, more ...args) result {
	n.t.Helper()
	return n.startDrain(node, deleteOptions, more...).wait()
}

func (r result) hasSummary(changed bool, summary string) {
	r.t.Helper()
	equal(r.t, "changed and result",
		fmt.Sprint(r.succeeded().Changed, " ", r.Result), fmt.Sprint(changed, " ", summary))
}

type entries []struct{ Namespace, Name, Node, Cause, Reason string }

func (e entries) apps() (apps []string) {
	for _, entry := range e {
		apps = append(apps, strings.Split(entry.Name, "-")[0])
	}
	return apps
}

func (e entries) reason(app string) string {
	if i := slices.Index(e.apps(), app); i >= 0 {
		return e[i].Reason
	}
	return "it is not listed"
}

// podLists names the apps in those of a drain's lists that are not empty.
func (r result) podLists() string {
	var parts []string
	titles := []string{"evicted", "ignored", "remaining", "returned"}
	for i, list := range []entries{r.Evicted, r.Ignored, r.Remaining, r.Returned} {
		if len(list) > 0 {
			parts = append(parts, titles[i]+": "+strings.Join(list.apps(), " "))
		}
	}
	return strings.Join(parts, "; ")
}

// nodeOutcomes gives each node's name, and those of its values that are true.
func (r result) nodeOutcomes() string {
	var outcomes []string
	for _, node := range r.Nodes {
		keys := slices.DeleteFunc([]string{"was_cordoned", "changed", "drained", "failed"}, func(key string) bool {
			return node[key] != true
		})
		outcomes = append(outcomes, fmt.Sprint(node["name"], " ", strings.Join(keys, " ")))
	}
	return strings.Join(outcomes, "; ")
}
