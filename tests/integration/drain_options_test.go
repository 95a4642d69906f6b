//go:build integration

package integration

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
)

func (n namespace) generations() string {
	n.t.Helper()
	const each = "{range .items[*]}{.metadata.name}={.metadata.generation}x{.spec.replicas} {end}"
	return strings.TrimSpace(n.get("deployments", each))
}

func TestSurge(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	_, exclusive := n.createClaim("one", "ReadWriteOnce")
	_, shared := n.createClaim("many", "ReadWriteMany")
	n.deployOn(node,
		app{name: "solo", container: slowStart, spec: shared},
		app{name: "recreate", fields: "strategy: {type: Recreate},"},
		app{name: "disk", spec: exclusive}, app{name: "pair", replicas: 2})
	n.createBudget("solo", "solo", "minAvailable: 1")
	fewest := n.watchFewestReady("solo")
	rules := upstreamRules + rule("deployments.apps", "get, patch") + rule("persistentvolumeclaims", "get")
	surger := withToken(n.createAccount("surger", rules))
	options := args{"surge": true, "wait_timeout": 100}

	checked := n.drain(node, options, checkMode).changed(true)
	equal(t, "the Deployments after a check", n.generations(), "disk=1x1 pair=1x2 recreate=1x1 solo=1x1")
	r := n.drain(node, options, surger).changed(true)
	equal(t, "the Deployments", n.generations(), "disk=1x1 pair=1x2 recreate=1x1 solo=2x1")
	equal(t, "the fewest ready pods", fewest(), 1)
	equal(t, "the pods", n.podsOn(node), "")
	equal(t, "the prediction", fmt.Sprint(checked.Evicted, checked.Warnings), fmt.Sprint(r.Evicted, r.Warnings))
	equal(t, "the warnings", len(r.Warnings), 2)
	contains(t, "the warnings", r.warnings(), "/recreate, as its strategy is Recreate",
		"/disk, as its claim one is ReadWriteOnce")
	contains(t, "the note on pair", r.Evicted.reason("pair"), "it has 2 replicas")
	n.drain(node, options).changed(false)
}

// No budget guards this pod, and the second task finds a Deployment that is not rolled out.
func TestASurgeThatCannotFinishKeepsItsPod(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "solo", spec: onlyOn(t, node)})
	fewest := n.watchFewestReady("solo")
	for _, changed := range []bool{true, false} {
		r := n.drain(node, args{"surge": true, "wait_timeout": shortTimeout}).
			failedWith("timeout reached", "/solo was restarted for surge", "(the pod is not scheduled: 0/")
		pending := n.kubectl("get", "pods", "--field-selector", "status.phase=Pending",
			"--output", "jsonpath={.items[*].metadata.name}")
		contains(t, "msg", r.Msg, "not ready: "+pending+" (")
		equal(t, "changed, the Deployment and the pods",
			fmt.Sprint(r.Changed, " ", n.generations(), " ", n.podsOn(node)), fmt.Sprint(changed, " solo=2x1 solo"))
	}
	equal(t, "the fewest ready pods", fewest(), 1)
}

// The failure uncordons the node, on which the replacement then lands.
// This test cordons both shared nodes, so it runs alone.
func TestARepeatedSurgeEmptiesTheNode(t *testing.T) {
	needsThrowaway(t)
	n := newNamespace(t)
	node := sharedNode(t)
	n.deployOn(node, app{name: "solo", container: slowStart})
	fewest := n.watchFewestReady("solo")
	kubectl(t, "cordon", "node-b")
	t.Cleanup(func() { uncordon(t, "node-b") })
	n.drain(node, args{"surge": true, "wait_timeout": 1}, args{"uncordon_on_failure": true}).
		failedWith("restarted for surge")
	eventually(t, "the replacement has landed", func() bool { return n.podsOn(node) != "solo" })
	uncordon(t, "node-b")
	r := n.drain(node, args{"surge": true, "wait_timeout": 100}).changed(true)
	equal(t, "the pods, those returned, and the fewest ready",
		fmt.Sprintf("%q %d %d", n.podsOn(node), len(r.Returned), fewest()), `"" 0 1`)
}

func TestReplacementsThatDoNotCome(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "stuck", spec: onlyOn(t, node)}, app{name: "scaled", replicas: 2, spec: onlyOn(t, node)})
	only := func(app string) args { return args{"pod_selectors": []string{"test=" + n.name, "app=" + app}} }
	drainer := withToken(n.createAccount("drainer", upstreamRules))

	noGrace := args{"wait_for_replacements": true, "wait_timeout": shortTimeout, "terminate_grace_period": 0}
	r := n.drain(node, noGrace, only("stuck")).failedWith(
		"was evicted, but Deployment "+n.name+"/stuck has 0 of the 1 ready pods that it had; not ready: stuck-",
		"the pod is not scheduled")
	contains(t, "the note on the pod", r.Evicted.reason("stuck"), "0 of the 1 ready pods")
	repeat := func() result {
		deleteOptions := args{"wait_for_replacements": true, "wait_timeout": shortTimeout}
		return n.drain(node, deleteOptions, only("stuck"), drainer)
	}
	equal(t, "changed", repeat().failedWith("/stuck has 0 of the 1 ready pods that it had").Changed, false)

	task := n.startDrain(node, args{"wait_for_replacements": true, "wait_timeout": 100}, only("scaled"))
	eventually(t, "the pods are gone", func() bool { return n.podsOn(node) == "" })
	n.kubectl("scale", "deployment/scaled", "--replicas", "0")
	task.wait().changed(true)
	repeat().failedWith("/stuck has 0 of the 1 ready pods that it had")

	// A new cordon is not held to the record of the last.
	n.kubectl("scale", "deployment/stuck", "--replicas", "0")
	uncordon(t, node)
	kubectl(t, "cordon", node)
	repeat().changed(false)
	equal(t, "the record", nodeField(t, node, `{.metadata.annotations.ferry\.kube/awaited}`), "")
}

// attach creates a VolumeAttachment as a storage driver would, and returns the function that deletes it.
func (n namespace) attach(volume, node string) (detach func()) {
	n.t.Helper()
	name := volume + "-" + node
	n.apply(fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: %s},
		spec: {attacher: ferry.test, nodeName: %s, source: {persistentVolumeName: %s}}}`, name, node, volume))
	detach = func() { n.kubectl("delete", "volumeattachment", name, "--ignore-not-found") }
	n.t.Cleanup(detach)
	return detach
}

func TestVolumeDetach(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	stuck, usesStuck := n.createClaim("stuck", "ReadWriteOnce")
	data, usesData := n.createClaim("data", "ReadWriteOnce")
	shared, usesShared := n.createClaim("shared", "ReadWriteMany")
	n.deployOn(node,
		app{name: "stuck", spec: usesStuck},
		app{name: "db", spec: usesData},
		app{name: "web", spec: usesShared},
		app{kind: "DaemonSet", name: "agent", spec: usesShared})
	n.attach(stuck, node)
	n.attach(shared, node)
	n.attach(data, "elsewhere")
	detach := n.attach(data, node)
	n.kubectl("patch", "volumeattachment", stuck+"-"+node, "--subresource", "status",
		"--patch", `{"status": {"detachError": {"message": "the disk is busy"}}}`)

	rules := upstreamRules + rule("persistentvolumeclaims", "get") + rule("volumeattachments.storage.k8s.io", "list")
	least := withToken(n.createAccount("least", rules))
	for range 2 { // the repeat finds no pod
		deleteOptions := args{"wait_for_volume_detach": true, "wait_timeout": shortTimeout, "terminate_grace_period": 0}
		n.drain(node, deleteOptions, least, args{"pod_selectors": "app=stuck,test=" + n.name}).failedWith(
			"volume "+stuck+" of its claim stuck is still attached", "the disk is busy")
	}

	options, requests := gateway(t, "")
	attachmentReads := func() int { return strings.Count(fmt.Sprint(requests()), "/volumeattachments") }
	deleteOptions := args{"wait_for_volume_detach": true, "ignore_daemonsets": true, "wait_timeout": 100}
	task := n.startDrain(node, deleteOptions, options)
	eventually(t, "the task has found the volume attached, and reads it again", func() bool {
		return attachmentReads() >= 2
	})
	equal(t, "the pods", n.podsOn(node), "agent")
	detach()
	equal(t, "the lists", task.wait().succeeded().podLists(), "evicted: db web; ignored: agent")
	whole := slices.DeleteFunc(requests(), func(u url.URL) bool {
		return path.Base(u.Path) != "volumeattachments" || u.RawQuery != "limit=500"
	})
	equal(t, "the lists of all VolumeAttachments", len(whole), 1)
}

func TestOptionsNameThePermissionsThatTheyLack(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	_, usesData := n.createClaim("data", "ReadWriteMany")
	n.deployOn(node, app{name: "web", spec: usesData}, app{name: "db", replicas: 2})
	drainer := withToken(n.createAccount("drainer", upstreamRules))
	options := args{"surge": true, "wait_for_volume_detach": true, "disable_eviction": true, "wait_timeout": 100}
	here := " in namespace " + n.name
	for _, mode := range []args{checkMode, nil} {
		r := n.drain(node, options, drainer, mode).failedWith(
			"No pod was touched", "disable_eviction needs delete on pods"+here,
			"surge needs get on deployments.apps"+here, "surge needs patch on deployments.apps"+here,
			"surge needs get on persistentvolumeclaims"+here,
			"wait_for_volume_detach needs get on persistentvolumeclaims"+here,
			"wait_for_volume_detach needs list on volumeattachments.storage.k8s.io.")
		equal(t, "changed, cordoned and the pods",
			fmt.Sprint(r.Changed, cordoned(t, node), " ", n.podsOn(node)), "false false db db web")
	}

	checked := n.drain(node, args{"disable_eviction": true}, drainer, checkMode).changed(true)
	contains(t, "a check's warnings", checked.warnings(), "needs delete on pods")

	// Permissions in the pods' namespace are enough, and no Deployment needs a patch that would not be restarted.
	n.kubectl("create", "rolebinding", "drainer", "--role", "drainer", "--serviceaccount", n.name+":drainer")
	rules := rule("pods", "delete") + rule("deployments.apps", "get") +
		"{apiGroups: [apps], resources: [deployments], resourceNames: [web], verbs: [patch]}," +
		rule("persistentvolumeclaims", "get")
	n.apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: drainer},
		rules: [%s]}`, rules))
	n.drain(node, merged(options, args{"wait_for_volume_detach": false}), drainer).changed(true)
	equal(t, "the pods", n.podsOn(node), "")
}

func TestCriticalLast(t *testing.T) {
	needsThrowaway(t) // a quota may keep the class out of other namespaces than kube-system
	n, node := newNamespaceAndNode(t)
	n.deployOn(node,
		app{name: "dns", spec: "priorityClassName: system-cluster-critical,"},
		app{name: "web", grace: 600})
	r := n.drain(node, args{"critical_last": true, "wait_timeout": shortTimeout}).failedWith("critical_last keeps it")
	equal(t, "the lists and the pods", r.podLists()+"; "+n.podsOn(node), "remaining: dns web; dns web!")
	n.drain(node, args{"critical_last": true, "wait_timeout": 100, "terminate_grace_period": 0}).changed(true)
	equal(t, "the pods", n.podsOn(node), "")
}
