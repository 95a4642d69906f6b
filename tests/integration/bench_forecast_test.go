//go:build integration

package integration

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"ferry.kube/tests/bench"
)

const (
	simulatedNodes  = 200
	replicasPerApp  = 10
	simulatedPool   = "ferry.test/simulated"
	simulatedStatus = `{"phase": "Running", "podIP": "198.18.9.9", "hostIP": "192.0.2.9", "startTime": %[1]q,
		"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": %[1]q},
			{"type": "ContainersReady", "status": "True", "lastTransitionTime": %[1]q},
			{"type": "Initialized", "status": "True", "lastTransitionTime": %[1]q},
			{"type": "PodScheduled", "status": "True", "lastTransitionTime": %[1]q}],
		"containerStatuses": [{"name": "main", "ready": true, "started": true, "restartCount": 0, "image": "app:1",
			"imageID": "app@sha256:%064[2]d", "containerID": "containerd://%064[2]d",
			"state": {"running": {"startedAt": %[1]q}}}]}`
)

// simulation makes nodes and pods that exist only in the API server. kubectl would take too long for so many.
type simulation struct {
	namespace
	client *http.Client
	host   string
}

func newSimulation(t testing.TB) simulation {
	needsThrowaway(t)
	config := admin()
	s := simulation{newNamespace(t), must(rest.HTTPClientFor(config)), config.Host}
	s.addNodes()
	return s
}

func (s simulation) send(method, path, body string) error {
	request := must(http.NewRequest(method, s.host+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode >= 300 {
		return fmt.Errorf("%s %s: %s", method, path, answer)
	}
	return nil
}

func forRange(from, to int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(4)
	for i := from; i < to; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// reportReady does a kubelet's part.
func (s simulation) reportReady(node int) error {
	return s.send(http.MethodPatch, fmt.Sprintf("/api/v1/nodes/simulated-%d/status", node), fmt.Sprintf(`{"status": {
		"capacity": %[1]s, "allocatable": %[1]s,
		"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": %[2]q}]}}`,
		`{"cpu": "16", "memory": "64Gi", "pods": "110"}`, time.Now().UTC().Format(time.RFC3339)))
}

// addNodes puts every second node into the pool "old", and keeps all Ready until the benchmark ends.
func (s simulation) addNodes() {
	s.t.Cleanup(func() {
		must(0, s.send(http.MethodDelete, "/apis/apps/v1/namespaces/"+s.name+"/replicasets", ""))
		must(0, s.send(http.MethodDelete, "/api/v1/nodes?labelSelector="+simulatedPool, ""))
	})
	must(0, forRange(0, simulatedNodes, func(i int) error {
		err := s.send(http.MethodPost, "/api/v1/nodes", fmt.Sprintf(`{"metadata": {"name": "simulated-%[1]d",
			"labels": {%[2]q: %[3]q, "kubernetes.io/hostname": "simulated-%[1]d"}}}`,
			i, simulatedPool, []string{"old", "new"}[i%2]))
		if err != nil {
			return err
		}
		return s.reportReady(i)
	}))
	go func() {
		for tick := time.Tick(20 * time.Second); s.t.Context().Err() == nil; <-tick {
			_ = forRange(0, simulatedNodes, s.reportReady) // the nodes are gone at the end
		}
	}()
}

// addApp makes a ReplicaSet with requests of its own, anti-affinity and a budget. It adopts pods that are already
// running, as the scheduler would take minutes.
func (s simulation) addApp(app int) error {
	labels := fmt.Sprintf(`{"app": "app%d"}`, app)
	env := strings.Repeat(`{"name": "SETTING", "value": "a value of the usual length for a setting"},`, 10)
	spec := fmt.Sprintf(`"terminationGracePeriodSeconds": 0, "containers": [{"name": "main", "image": "app:1",
		"env": [%s {"name": "LAST"}], "readinessProbe": {"httpGet": {"port": 80}},
		"resources": {"requests": {"cpu": "%dm", "memory": "%dMi"}}}],
		"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
			{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": %s}}]}}`,
		env, 50+app%250, 200+app, labels)
	pods := "/api/v1/namespaces/" + s.name + "/pods"
	for i := app * replicasPerApp; i < (app+1)*replicasPerApp; i++ {
		name := fmt.Sprintf("app%d-%d", app, i)
		if err := s.send(http.MethodPost, pods, fmt.Sprintf(`{"metadata": {"name": %q, "labels": %s},
			"spec": {"nodeName": "simulated-%d", %s}}`, name, labels, i%simulatedNodes, spec)); err != nil {
			return err
		}
		status := fmt.Sprintf(simulatedStatus, time.Now().UTC().Format(time.RFC3339), i)
		if err := s.send(http.MethodPatch, pods+"/"+name+"/status", `{"status": `+status+`}`); err != nil {
			return err
		}
	}
	metadata := fmt.Sprintf(`"metadata": {"name": "app%d"}`, app)
	err := s.send(http.MethodPost, "/apis/apps/v1/namespaces/"+s.name+"/replicasets", fmt.Sprintf(`{%s,
		"spec": {"replicas": %d, "selector": {"matchLabels": %s},
		"template": {"metadata": {"labels": %[3]s}, "spec": {%s}}}}`,
		metadata, replicasPerApp, labels, spec))
	if err != nil {
		return err
	}
	// Every hundredth budget can spare no pod.
	return s.send(http.MethodPost, "/apis/policy/v1/namespaces/"+s.name+"/poddisruptionbudgets", fmt.Sprintf(`{%s,
		"spec": {"minAvailable": %d, "selector": {"matchLabels": %s}}}`,
		metadata, replicasPerApp-min(app%100, 1), labels))
}

func (s simulation) growTo(apps, had int) {
	must(0, forRange(had, apps, s.addApp))
	eventually(s.t, "the controllers have caught up", func() bool {
		time.Sleep(3 * time.Second)
		const counts = "jsonpath={range .items[*]}{.status.readyReplicas}{.status.currentHealthy} {end}"
		all := strings.Fields(s.kubectl("get", "replicasets,poddisruptionbudgets", "--output", counts))
		return slices.Equal(all, slices.Repeat([]string{fmt.Sprint(replicasPerApp)}, 2*apps))
	})
}

// BenchmarkForecast times check mode, with a tenth of the pods and with all.
func BenchmarkForecast(b *testing.B) {
	s := newSimulation(b)
	k := newToolRunner(b)
	table := []string{"| Pods | Drained nodes | Seconds | Peak, MiB | Requests |", "|---|---|---|---|---|"}
	had := 0
	for _, apps := range []int{60, 600} {
		s.growTo(apps, had)
		had = apps
		for _, c := range []struct {
			nodes     int
			selection args
		}{{1, args{"name": "simulated-0"}}, {simulatedNodes / 2, args{"node_selectors": simulatedPool + "=old"}}} {
			// This run warms up, counts the requests and checks the outcome.
			connection, requests := gateway(b, "")
			r := run(b, "k8s_drain", c.selection, checkMode, connection).changed(true)
			equal(b, "the pods to evict", len(r.Evicted), apps*replicasPerApp*c.nodes/simulatedNodes)
			closedBudgets := (apps + 99) / 100
			equal(b, "the blockers", len(r.Blockers), closedBudgets*min(c.nodes, replicasPerApp/2))

			var runs []bench.Run
			var peak int64
			for range 5 {
				runs = append(runs, must(k.ours("k8s_drain", merged(c.selection, checkMode))))
				peak = max(peak, runs[len(runs)-1].PeakMemory)
			}
			slices.SortFunc(runs, func(a, b bench.Run) int { return int(a.Took - b.Took) })
			table = append(table, fmt.Sprintf("| %d | %d | %.2f (%.2f-%.2f) | %d | %d |", apps*replicasPerApp, c.nodes,
				runs[2].Took.Seconds(), runs[0].Took.Seconds(), runs[4].Took.Seconds(), peak/mib, len(requests())))
		}
	}
	fmt.Printf("\n%s\n\n", strings.Join(table, "\n"))
	b.ReportMetric(0, "ns/op") // that would be the time of the set-up
}
