//go:build integration

package integration

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

// These tests crash or freeze a node. The script "run" gives them a pass of their own, with the drain's tests.

// This test takes the longest, so it comes first.
func TestAFrozenNode(t *testing.T) {
	needsThrowaway(t)
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "web", replicas: 2})
	// A kubelet that has just started creates its lease some seconds after the node is Ready.
	kubectl(t, "-n", "kube-node-lease", "wait", "lease/"+node, "--for", "create", "--timeout", "1m")
	signalNode(node, "kubelet", "STOP")
	t.Cleanup(func() { signalNode(node, "kubelet", "CONT") })

	skipping := args{"skip_wait_for_delete_timeout": 3, "wait_timeout": 100}
	r := n.drain(node, skipping).changed(true)
	equal(t, "the lists and the pods", r.podLists()+"; "+n.podsOn(node), "remaining: web web; web! web!")
	contains(t, "the warnings", r.warnings(), "may still be running", n.name+"/web-")
	n.drain(node, skipping).changed(false)
	n.drain(node, args{"wait_timeout": shortTimeout}).
		failedWith("its grace period has just ended", "Likewise "+n.name+"/web-")

	// Until the control plane notices, only the lease shows that the node is down.
	back := args{"name": node, "state": "uncordon", "wait_ready": true}
	eventually(t, "the lease is overdue", func() bool {
		return run(t, "k8s_drain", back, checkMode).changed(true).warnings() != ""
	})
	run(t, "k8s_drain", back, args{"wait_ready_timeout": shortTimeout}).
		failedWith("did not become Ready", "its kubelet was last heard at", "wait_ready_timeout")

	kubectl(t, "wait", "node/"+node, "--for", "condition=Ready=Unknown", "--timeout", "3m")
	n.drain(node, args{"wait_timeout": shortTimeout}).
		failedWith("the node is unreachable", "Kubelet stopped posting node status", "skip_wait_for_delete_timeout")
	r = run(t, "k8s_drain", back, args{"wait_ready_timeout": shortTimeout}).failedWith("its Ready condition is Unknown")
	equal(t, "changed and cordoned", fmt.Sprint(r.Changed, cordoned(t, node)), "false true")

	task := start(t, "k8s_drain", merged(back, args{"kubeconfig": kubeconfig}))
	signalNode(node, "kubelet", "CONT")
	task.wait().hasSummary(true, "node "+node+" marked schedulable.")
	state := nodeField(t, node, `{.status.conditions[?(@.type=="Ready")].status}{.spec.unschedulable}`)
	equal(t, "Ready, and cordoned", state, "True")
}

func TestExecFailsWhenTheNodeCrashes(t *testing.T) {
	p, node := newPodOnReservedNode(t)
	for _, daemon := range []string{"kubelet", "containerd"} {
		tasks := []*task{p.longCommand(daemon+"-spdy", nil)}
		for _, protocol := range webSocketProtocols(t) {
			tasks = append(tasks, p.longCommand(daemon+"-"+protocol, webSocketGateway(t, protocol)))
		}
		play := p.startPlay(nil, fmt.Sprintf(`
			{name: lost, raw: "echo ran >>/data/%s-host; sleep 600", ignore_unreachable: true},
			%s, {name: next, raw: echo back}`, daemon, gate))
		eventually(t, "the play's command runs", func() bool { return p.sh("cat /data/"+daemon+"-host || true") != "" })
		signalNode(node, daemon, "KILL")
		for _, task := range tasks {
			task.wait().failedWithoutStatus("")
		}
		eventually(t, "the node is back", func() bool {
			_, err := tryKubectl("", "-n", p.name, "exec", "app", "--", "true")
			return err == nil
		})
		play.passGate(func() {})
		results := play.wait()
		results.of("lost").unreachableWith("the stream broke", "was not started again")
		equal(t, "the next task's stdout", results.of("next").Stdout, "back\n")
		equal(t, "the runs", p.sh("cat /data/"+daemon+"-*"), strings.Repeat("ran\n", len(tasks)+1))
	}
}

func TestACopyOutlivesAKubeletCrash(t *testing.T) {
	p, node := newPodOnReservedNode(t)
	files := tree.Tree{"f": tree.File(tree.Random(1, 8<<20)), "sub": tree.Dir}
	for i := range 400 {
		files[fmt.Sprint("sub/", i)] = tree.File(tree.Random(byte(i), 100<<10))
	}
	for name, r := range p.replacements(files) {
		connection, link := viaRelay(t, relay.Link{BytesPerSecond: 16 << 20})
		task := p.startCopy(r.options, connection, args{"_ansible_verbosity": 3})
		eventually(t, "the copy is under way", func() bool { return link.Carried() > 12<<20 })
		signalNode(node, "kubelet", "KILL")
		done := task.wait().changed(true)
		contains(t, name+": the log", done.raw, "resuming")
		equal(t, name+": the warnings", done.warnings(), "")
		checkCarriedUnder(t, link, 66<<20)
		files.Expect(t, r.read())
		equal(t, name+": the stray processes", p.strayProcesses(), "")
	}
}

func TestACopyAndACommandWaitForAKubeletOnVersion5(t *testing.T) {
	p, node := newPodOnReservedNode(t)
	connection := webSocketGateway(t, webSocketV5)
	files := tree.Tree{"f": tree.File(tree.Random(1, 100_000))}
	source := files.Write(t, t.TempDir())
	// A kubelet that died in the middle of a stream would be another fault.
	address := nodeField(t, node, `{.status.addresses[?(@.type=="InternalIP")].address}`)
	kubelet := must(net.Dial("tcp", net.JoinHostPort(address, "10250")))
	defer kubelet.Close()
	signalNode(node, "kubelet", "KILL")
	_, _ = io.Copy(io.Discard, kubelet)
	tasks := []*task{
		p.startCopy(up(source+"/", "/data/d"), connection),
		start(t, "k8s_exec",
			merged(p.ref(), connection, args{"command": "sh -c 'cat >>/data/d.in'", "stdin_file": source + "/f"})),
	}
	for _, task := range tasks {
		equal(t, "the warnings", task.wait().changed(true).warnings(), "")
	}
	files.Expect(t, p.readTree("/data/d"))
	equal(t, "whether the input has arrived once", p.sh("cmp /data/d.in /data/d/f && echo same"), "same\n")
}
