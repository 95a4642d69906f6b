//go:build integration

package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestADrainTakesOnlyTheAPIServersAnswers(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "waited", container: exitsOnTerm}, app{name: "left", grace: 600})
	backlog := fault{code: 403, body: `{"kind": "Status", "status": "Failure", "reason": "Forbidden", "code": 403,
		"message": "DisruptedPods map too big - too many evictions not confirmed by PDB controller"}`}
	for app, options := range map[string]args{"waited": {"wait_timeout": 100}, "left": {"wait": false}} {
		uncordon(t, node)
		connection := faultyGateway(t, "", func(r *http.Request) []fault {
			if strings.HasSuffix(r.URL.Path, "/eviction") {
				return append([]fault{overload[1], backlog}, falseAnswers...)
			}
			return falseAnswers
		})
		r := n.drain(node, options, connection, args{"pod_selectors": "app=" + app + ",test=" + n.name}).changed(true)
		equal(t, "the lists, and cordoned", fmt.Sprint(r.podLists(), " ", cordoned(t, node)), "evicted: "+app+" true")
	}
	equal(t, "the pods", n.podsOn(node), "left!")
}

func TestADrainOutlivesItsCertificate(t *testing.T) {
	needsThrowaway(t)
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "web", replicas: 2, container: exitsOnTerm})
	n.createBudget("web", "web", "minAvailable: 2")
	kubectl(t, "cordon", node)
	var tasks []*task
	var expiry time.Time
	for _, announced := range []bool{true, false} {
		var connection args
		connection, expiry = expiringCertificate(t, announced)
		tasks = append(tasks, n.startDrain(node, args{"wait_timeout": 100}, connection))
	}
	time.Sleep(time.Until(expiry) + time.Second)
	n.kubectl("delete", "pdb", "web")
	for _, task := range tasks {
		equal(t, "the lists", task.wait().succeeded().podLists(), "evicted: web web")
	}
	equal(t, "the pods", n.podsOn(node), "")
}

func TestADrainTakesOneCallForEachPod(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "web", replicas: 4, container: exitsOnTerm})
	began := time.Now()
	calls := callsOf(t, func(connection args) result { return n.drain(node, nil, connection) })
	var wants []string
	for checks := range 1 + int(time.Since(began)/(10*time.Second)) { // a drain that waits reads its node that often
		for renewals := range 1 + int(time.Since(began)/(5*time.Second)) {
			want := map[string]int{node: 3 + checks, "pods": 1, "watch pods": 1 + renewals, "eviction": 4}
			wants = append(wants, strings.TrimPrefix(fmt.Sprint(want), "map"))
		}
	}
	if !slices.Contains(wants, calls) {
		t.Errorf("the calls are %s, want one of %q", calls, wants)
	}
}
