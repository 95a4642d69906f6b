//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ferry.kube/tests/bench"
	"ferry.kube/tests/tree"
)

// BenchmarkConnection runs whole playbooks through both connection plugins. None finds a connection already open.
func BenchmarkConnection(b *testing.B) {
	withPython := func(b testing.TB) podRunner { return podRunner{farToolRunner(b), newPod(b, "python"), 3} }
	runRaces(b, []race{
		{"raw", func(b testing.TB) bench.Race { return nearPod(b).rawRace("30 `raw` tasks", 2) }},
		{"raw-far", func(b testing.TB) bench.Race { return farPod(b).rawRace("30 `raw` tasks, far", 4) }},
		{"role-far", func(b testing.TB) bench.Race { return withPython(b).roleRace("The role, far", 3, "") }},
		{"role-far-pipelined", func(b testing.TB) bench.Race {
			return withPython(b).roleRace("The role, far, both with pipelining", 0, "ansible_pipelining: true")
		}},
		{"role-far-unpipelined", func(b testing.TB) bench.Race {
			return withPython(b).roleRace("The role, far, both without it", 0, "ansible_pipelining: false")
		}},
	}, func(*bench.Race) {})
}

// hostRace takes a play's keywords. outcome is a script that prints want, and undoes the play.
func (r podRunner) hostRace(work string, target float64, keywords, outcome, want string) bench.Race {
	playbook := writeFile(r.t, "playbook.yml", "[{hosts: all, "+keywords+"}]")
	tool := func(name string) bench.Tool {
		return bench.Tool{Name: name, RunOnce: func() (bench.Run, error) {
			host := r.pod.asHost(args{"socket_dir": newSocketDir(r.t), "persist": 5})
			host["ansible_connection"] = name + ".kubectl"
			inventory := inventoryOf(r.t, args{"app": host})
			run, err := r.measure(5*time.Minute, "ansible-playbook", playbook, "--inventory", inventory)
			return run, checkOutcome(err, r.pod.sh(outcome), want)
		}}
	}
	return bench.Race{Work: work, Target: target, Runs: r.runs, Tools: []bench.Tool{tool(bench.Ours), tool(bench.Core)}}
}

func (r podRunner) rawRace(work string, target float64) bench.Race {
	const tasks = 30
	keywords := "gather_facts: false, tasks: [" + strings.Repeat(`{raw: "echo >>/tmp/ran"},`, tasks) + "]"
	return r.hostRace(work, target, keywords, "cat /tmp/ran; rm /tmp/ran", strings.Repeat("\n", tasks))
}

func (r podRunner) roleRace(work string, target float64, variables string) bench.Race {
	keywords := fmt.Sprintf("roles: [%s], vars: {app_fetched: %s, %s}",
		must(filepath.Abs("../molecule/connection/roles/app")), r.t.TempDir(), variables)
	return r.hostRace(work, target, keywords, "cat /srv/app/reloads; rm -r /srv/app", "reloaded\n")
}

// BenchmarkIdleConnection reads the resident size of a connection's process after small tasks, and after large ones.
func BenchmarkIdleConnection(b *testing.B) {
	p := newPod(b, busybox)
	large := writeFile(b, "large", tree.Random(1, 64*mib))
	for _, c := range [][2]string{
		{"30 commands", strings.Repeat(`{raw: "true"},`, 30)},
		{"64 MiB each way, as a file and as a command's input and output", fmt.Sprintf(`
			{use_connection: {put: %[1]s, to: /tmp/f}}, {use_connection: {fetch: /tmp/f, to: f}},
			{use_connection: {run: cat, stdin: %[1]s}}`, large)},
	} {
		controller := newController(b)
		controller.startPlay(inventoryOf(b, args{"app": p.asHost()}), c[1]).wait()
		time.Sleep(2 * time.Second)
		status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", daemonsOf(controller.sockets)[0])))
		mebibytes := func(field string) float64 {
			kibibytes := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]
			return must(strconv.ParseFloat(string(kibibytes), 64)) / 1024
		}
		fmt.Printf("After %s: %.1f MiB resident, of which %.1f are its own\n",
			c[0], mebibytes("VmRSS"), mebibytes("RssAnon"))
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkInventory times all of ansible-playbook --list-hosts, with 5,000 pods and 200 nodes.
func BenchmarkInventory(b *testing.B) {
	const apps = 500
	s := newSimulation(b)
	s.growTo(apps, 0)
	inventory := writeFile(b, "large.kube.yml", fmt.Sprintf(
		"{plugin: ferry.kube.inventory, pods: [{namespace: %s}], nodes: {label_selectors: [%s]}}",
		s.name, simulatedPool))
	playbook := writeFile(b, "playbook.yml", "[{hosts: all}]")
	c := newController(b)
	var seconds []float64
	for range 6 {
		began := time.Now()
		output := must(c.command("ansible-playbook", "--list-hosts", "--inventory", inventory, playbook).Output())
		seconds = append(seconds, time.Since(began).Seconds())
		contains(b, "the output", string(output), fmt.Sprintf("hosts (%d)", apps*replicasPerApp+simulatedNodes))
	}
	seconds = slices.Sorted(slices.Values(seconds[1:])) // The first has warmed up.
	fmt.Printf("%d pods: %.2f s (%.2f-%.2f)\n", apps*replicasPerApp, seconds[2], seconds[0], seconds[4])
	b.ReportMetric(0, "ns/op")
}
