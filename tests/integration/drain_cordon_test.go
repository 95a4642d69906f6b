//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestADrainFailsIfItsCordonIsLifted(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "web", grace: 600, spec: onlyOn(t, node)})
	old := strings.TrimSpace(n.kubectl("get", "pods", "--output", "name"))
	task := n.startDrain(node, args{"wait_timeout": 100})
	eventually(t, "the drain has begun", func() bool { return n.podsOn(node) == "web!" })
	uncordon(t, node)
	eventually(t, "the successor has landed", func() bool { return len(strings.Fields(n.podsOn(node))) == 2 })
	n.kubectl("delete", old, "--force", "--grace-period=0")
	r := task.wait().failedWith("Node " + node + " is not drained: its cordon was lifted")
	equal(t, "the pods, those returned, and cordoned",
		fmt.Sprint(n.podsOn(node), " ", len(r.Returned), cordoned(t, node)), "web 0 false")
}

func TestADrainFromAPodOnTheNode(t *testing.T) {
	needsThrowaway(t) // for this machine's files and network
	n, node := newNamespaceAndNode(t)
	n.startOwnedPod(node)
	// It has the node's host name and no token, so neither tells which pod it is.
	n.startPod("runner", "main", fmt.Sprintf(`nodeName: %s, hostNetwork: true, automountServiceAccountToken: false,
		volumes: [{name: bin, hostPath: {path: %q}}], containers: [%s]`,
		node, filepath.Dir(executable("k8s_drain")),
		container("main", busybox, "volumeMounts: [{name: bin, mountPath: /opt}]")))
	for _, mode := range []args{checkMode, nil} {
		options := merged(args{"kubeconfig": kubeconfigDict(t), "name": node, "pod_selectors": "test=" + n.name}, mode)
		r := launch(t, []string{
			"kubectl", "--kubeconfig", kubeconfig, "--namespace", n.name, "exec", "runner", "--",
			"sh", "-c", `printf %s "$0" >/tmp/args && /opt/k8s_drain /tmp/args`, string(must(json.Marshal(options))),
		}).wait().changed(true)
		equal(t, "the lists", r.podLists(), "evicted: owned; ignored: runner")
		contains(t, "the warnings", r.warnings(),
			"Pod "+n.name+"/runner was left on node "+node+", because this task runs in it",
			"none of their owners is a controller: "+n.name+"/owned")
	}
	equal(t, "the pods", n.podsOn(node), "runner")
}
