//go:build integration

package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

// crash_test.go has the kubelet and the runtime that are killed during a host's command.

func TestAHostsFileIsOldOrNewWhenTheLinkIsCut(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)
	p.sh("mkdir /data/d; head -c 8000000 /dev/urandom >/data/large")
	c := newController(t)
	hosts := args{}
	for _, cut := range []relay.Cut{relay.FIN, relay.RST, relay.Silence} {
		for _, persist := range []int{0, 30} {
			name := fmt.Sprint(cut, persist)
			connection, _ := viaRelay(t, relay.Link{Cut: cut, CutAfter: 2 << 20, Cuts: 2})
			hosts[name] = p.asHost(connection, args{"persist": persist})
			p.sh("echo old >/data/d/" + name)
			must(0, os.WriteFile(c.dir+"/"+name, []byte("old"), 0o600))
		}
	}
	results := c.startPlay(inventoryOf(t, hosts), `
		{name: put, use_connection: {put: `+writeFile(t, "new", tree.Random(1, 8<<20))+`,
			to: "/data/d/{{ inventory_hostname }}"}, ignore_unreachable: true},
		{name: fetch, use_connection: {fetch: /data/large, to: "{{ inventory_hostname }}"}, ignore_unreachable: true,
			when: inventory_hostname is not match('silence')},
		{name: next, raw: "cat /data/d/{{ inventory_hostname }}"}, {meta: reset_connection}`).wait()

	for name := range hosts {
		results.on(name, "put").unreachableWith("Failed to put /data/d/"+name, "the old file or the new one")
		equal(t, name+": the next task", results.on(name, "next").outputs(), `0 "old\n" ""`)
		if !strings.HasPrefix(name, "silence") {
			results.on(name, "fetch").unreachableWith("Failed to fetch /data/large")
			equal(t, name+": the local file", string(must(os.ReadFile(c.dir+"/"+name))), "old")
		}
	}
	contains(t, "the cause", results.on("silence30", "put").Msg, "nothing came for 30s")
	eventually(t, "no process is left", func() bool { return p.strayProcesses() == "" })
	equal(t, "whether a temporary file is left", strings.Contains(p.sh("ls -A /data/d"), ".ferry"), false)
	equal(t, "whether one is left here", strings.Contains(fmt.Sprint(must(os.ReadDir(c.dir))), ".ferry"), false)
}

func TestAHostOnALinkThatGoesSilent(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)
	connection, link := viaRelay(t, relay.Link{})
	c := newController(t)
	play := c.startPlay(inventoryOf(t, args{"app": p.asHost(connection)}), `{raw: sleep 1}, `+gate+`,
		{name: idle, raw: echo reopened},
		{name: busy, raw: "echo ran >>/data/runs; until [ -e /data/go ]; do sleep 1; done", ignore_unreachable: true},
		{name: next, raw: "touch /data/go; cat /data/runs"}, {meta: reset_connection}`)
	play.passGate(link.SilenceOpenConnections)
	eventually(t, "the command runs", func() bool { return p.sh("cat /data/runs || true") != "" })
	link.SilenceOpenConnections()
	results := play.wait()

	equal(t, "after a silence between tasks", results.of("idle").outputs(), `0 "reopened\n" ""`)
	results.of("busy").unreachableWith("nothing came for 30s", "was not started again")
	equal(t, "the runs", results.of("next").outputs(), `0 "ran\n" ""`)
	c.awaitNothingKept()
	eventually(t, "no shell is left, though two streams never ended", func() bool { return p.strayProcesses() == "" })
}

func TestAHostWhosePodIsReplaced(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	// The old pod of the Deployment goes on running, and its stream with it.
	n.deployOn("none", app{name: "web", grace: 600}, app{kind: "StatefulSet", name: "db"})
	web := n.awaitReadyPods("app=web", 1)[0]
	kept := args{"persist": 600} // a connection remembers its pod only until it ends, and new pods can take long
	hosts := args{"web": pod{n, "deploy/web", ""}.asHost(kept), "db": pod{n, "db-0", ""}.asHost(kept)}
	play := newController(t).startPlay(inventoryOf(t, hosts), `{raw: touch /tmp/old}, `+gate+`,
		{name: next, raw: "hostname; ls /tmp"},
		{name: killed, raw: "touch /tmp/began; sleep 600", ignore_unreachable: true, when: inventory_hostname == 'db'}`)
	play.passGate(func() {
		n.kubectl("delete", "pod", web, "--wait=false")
		n.kubectl("delete", "pod", "db-0")
		n.await("pod/db-0", "create")
		n.await("pod/db-0", "condition=Ready")
		eventually(t, "the Deployment has a new pod", func() bool { return n.readyPods("web") == 1 })
	})
	eventually(t, "the command runs", func() bool { return pod{n, "db-0", "main"}.sh("ls /tmp") != "" })
	n.kubectl("delete", "pod", "db-0", "--wait=false")
	results := play.wait()

	equal(t, "the StatefulSet's new pod", results.on("db", "next").outputs(), `0 "db-0\n" ""`)
	replacement := strings.TrimSpace(results.on("web", "next").Stdout)
	equal(t, "the new pod, and its deletion", n.get("pod/"+replacement, "{.kind}{.metadata.deletionTimestamp}"), "Pod")
	contains(t, "the warnings", results.warnings, "pod "+web+" is terminating or gone",
		"pod db-0 is terminating or gone, so the connection goes on in a new pod of that name")
	results.on("db", "killed").unreachableWith("was not started again")
}

func TestTwoPlaysOnOnePodAtOnce(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	c := newController(t)
	inventory := inventoryOf(t, args{"app": p.asHost()})
	// Each play's first command ends only while the other's runs.
	const tasks = `
		{name: meet, raw: "touch /tmp/{{ own }}; until [ -e /tmp/{{ other }} ]; do sleep 0.1; done; echo {{ own }}"},
		{raw: "echo {{ own }}{{ item }}", loop: "{{ range(10) | list }}", register: said,
			failed_when: said.stdout | trim != own ~ item},
		{meta: reset_connection}, {name: last, raw: "echo {{ own }}"}`
	plays := map[string]*play{
		"a": c.startPlay(inventory, tasks, "--extra-vars", "own=a other=b"),
		"b": c.startPlay(inventory, tasks, "--extra-vars", "own=b other=a"),
	}
	for name, play := range plays {
		results := play.wait()
		equal(t, "the outputs", results.of("meet").Stdout+results.of("last").Stdout, name+"\n"+name+"\n")
	}
}

func TestThirtyHostsWithThirtyForks(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	var containers []string
	for i := range 5 {
		variable := fmt.Sprintf("env: [{name: I, value: '%d'}]", i)
		containers = append(containers, container(fmt.Sprint("c", i), busybox, variable))
	}
	p := n.startPod("app", "c4", "containers: ["+strings.Join(containers, ",")+"]")
	// Each connection serves two hosts, whose forks start it at the same moment.
	hosts := args{}
	for i := range 30 {
		variables := args{"container": fmt.Sprint("c", i%5), "local_env_vars": args{"N": i / 10}}
		hosts[fmt.Sprint("h", i)] = p.asHost(variables)
	}
	c := newController(t)
	play := c.startPlay(inventoryOf(t, hosts), `{raw: "echo {{ inventory_hostname }} >/tmp/{{ inventory_hostname }}"},
		`+gate+`, {name: read, raw: "echo $I; cat /tmp/{{ inventory_hostname }}"}, {meta: reset_connection}`,
		"--forks", "30")
	play.passGate(func() { equal(t, "the processes that keep connections", len(daemonsOf(c.sockets)), 15) })
	results := play.wait()
	for i := range 30 {
		equal(t, "the output", results.on(fmt.Sprint("h", i), "read").Stdout, fmt.Sprintf("%d\nh%d\n", i%5, i))
	}
	c.awaitNothingKept()
	equal(t, "the processes left", p.strayProcesses(), "")
}
