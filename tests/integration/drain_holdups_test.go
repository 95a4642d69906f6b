//go:build integration

package integration

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
)

func TestAFailureExplainsEachPod(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node,
		app{name: "solo"},
		app{name: "pair", replicas: 2, spec: onlyOn(t, node)},
		app{kind: "StatefulSet", name: "kept"},
		app{name: "free"})
	n.createBudget("solo", "solo", "minAvailable: 1")
	n.createBudget("pair", "pair", "maxUnavailable: 1")
	n.kubectl("patch", "pod/kept-0", "--patch", `{"metadata": {"finalizers": ["ferry.test/backup"]}}`)
	t.Cleanup(func() { n.kubectl("patch", "pod/kept-0", "--patch", `{"metadata": {"finalizers": null}}`) })
	solo := n.name + "/" + n.awaitReadyPods("app=solo", 1)[0]
	soloBudget := "disruption budget " + n.name +
		"/solo allows no disruption: 1 of its 1 pods are healthy, and it needs 1"

	r := n.drain(node, nil, checkMode).changed(true)
	equal(t, "the prediction", r.podLists(), "evicted: free kept pair pair solo")
	equal(t, "the blockers", r.causes(n, node), "pair:no_node pair:no_node solo:budget")
	equal(t, "the warnings after that of pair", strings.Join(r.Warnings[1:], "\n"), "Pod "+solo+
		" cannot be evicted now, as the "+soloBudget+". Add a replica, relax the budget, or set delete_options.surge.")
	equal(t, "cordoned, and the pods",
		fmt.Sprint(cordoned(t, node), " ", n.podsOn(node)), "false free kept pair pair solo")

	// Without a grace period, the pods that may go are gone in time however busy the kubelet is.
	r = n.drain(node, args{"wait_timeout": shortTimeout, "terminate_grace_period": 0}).failedWith(
		"timeout reached while pods were still running.", solo, soloBudget, "delete_options.surge",
		"(the pod is not scheduled: 0/",
		"kept-0 is still terminating: it waits for the finalizer ferry.test/backup",
		"Node "+node+" stays cordoned.")
	equal(t, "the lists", r.podLists(), "evicted: free pair; remaining: kept pair solo")
	contains(t, "why pair remains", r.Remaining.reason("pair"),
		"/pair allows no disruption: 1 of its 2 pods are healthy, and it needs 1; not ready: pair-")
	equal(t, "changed, cordoned and the pods",
		fmt.Sprint(r.Changed, cordoned(t, node), " ", n.podsOn(node)), "true true kept! pair solo")

	// The refusal alone names the budget.
	uncordon(t, node)
	r = n.drain(node, args{"wait_timeout": shortTimeout}, withToken(n.createAccount("drainer", upstreamRules)),
		args{"pod_selectors": "app=solo,test=" + n.name, "uncordon_on_failure": "yes"})
	r.failedWith("The disruption budget solo needs 1 healthy pods", "The cordon of node "+node+" was undone.")
	equal(t, "changed or cordoned", r.Changed || cordoned(t, node), false)
}

func TestAStoppedDrainReportsAndUncordons(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "slow", grace: 600})
	task := n.startDrain(node, args{"wait_timeout": 0}, args{"uncordon_on_failure": true})
	eventually(t, "the drain has begun", func() bool { return n.podsOn(node) == "slow!" })
	equal(t, "the signal's error", task.cmd.Process.Signal(syscall.SIGTERM), nil)
	r := task.wait().failedWith("stopped by a signal", n.name+"/slow-")
	equal(t, "changed, cordoned and the lists",
		fmt.Sprint(r.Changed, cordoned(t, node), " ", r.podLists()), "true false remaining: slow")
}

// refuseEvictions has a webhook answer each eviction of an app's pods with its status code.
func (n namespace) refuseEvictions(codes map[string]int) {
	n.t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ UID, Name string } }
		_ = json.NewDecoder(r.Body).Decode(&review)
		code := codes[strings.Split(review.Request.Name, "-")[0]]
		status := args{"code": code, "message": "a backup is running"}
		_ = json.NewEncoder(w).Encode(args{
			"apiVersion": "admission.k8s.io/v1",
			"kind":       "AdmissionReview",
			"response":   args{"uid": review.Request.UID, "allowed": code == 0, "status": status},
		})
	}))
	n.t.Cleanup(server.Close)
	ca := must(json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	n.apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
		metadata: {name: %[1]s}, webhooks: [{
		name: guard.ferry.test, admissionReviewVersions: [v1], sideEffects: None,
		clientConfig: {url: %[2]q, caBundle: %[3]s},
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
		rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]}]}`,
		n.name, server.URL, ca))
	n.t.Cleanup(func() { n.kubectl("delete", "validatingwebhookconfiguration", n.name) })
	for app := range codes {
		eventually(n.t, "the webhook is in force", func() bool {
			_, err := tryKubectl(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+app+`"}}`,
				"create", "--raw", "/api/v1/namespaces/"+n.name+"/pods/"+app+"/eviction", "--filename", "-")
			return strings.Contains(fmt.Sprint(err), "a backup is running")
		})
	}
}

func TestAWebhookRefuses(t *testing.T) {
	needsThrowaway(t) // its API server can reach this process
	n, node := newNamespaceAndNode(t)
	n.deployOn(node,
		app{kind: "StatefulSet", name: "later"},
		app{kind: "StatefulSet", name: "never"},
		app{name: "free", grace: 600})
	n.refuseEvictions(map[string]int{"later": http.StatusTooManyRequests, "never": http.StatusForbidden})
	const refusal = ` due to: admission webhook "guard.ferry.test" denied the request: a backup is running`

	r := n.drain(node, args{"wait_timeout": 0}).failedWith(n.name + "/later-0")
	equal(t, "the message's start", strings.HasPrefix(r.Msg, "Failed to delete pod "+n.name+"/never-0"+refusal), true)
	equal(t, "the status and the pods", fmt.Sprint(r.Status, " ", n.podsOn(node)), "403 free! later never")
	n.drain(node, args{"wait_timeout": shortTimeout}, args{"pod_selectors": "app=later,test=" + n.name}).
		failedWith("timeout reached", "later-0"+refusal)
}
