//go:build integration

package integration

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"ferry.kube/tests/relay"
)

func (p pod) exec(command string, more ...args) result {
	p.t.Helper()
	return run(p.t, "k8s_exec", merged(p.ref(), args{"command": command}), merged(more...))
}

func TestExecReturnsWhatTheCommandDid(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)

	r := p.exec(`sh -c 'echo out; printf " err\n\n" >&2; exit 3'`).failedWith("non-zero return code")
	equal(t, "the outcome", fmt.Sprintf("%d %d %q %q %v", *r.RC, *r.ReturnCode, r.Stdout, r.Stderr, r.Changed),
		`3 3 "out\n" " err\n\n" true`)
	equal(t, "the words", p.exec(`printf [%s] a\ b "$HOME" '' * #c`).succeeded().Stdout, "[a b][$HOME][][*][#c]")
	equal(t, "bytes that are not UTF-8", p.exec(`printf 'a\377b'`).succeeded().Stdout, "a\uFFFDb")
	wide := p.exec(`sh -c 'yes 日本語 | head -n 200000'`).succeeded().Stdout
	equal(t, "whether characters survive frame ends", wide == strings.Repeat("日本語\n", 200000), true)
	equal(t, "rc after a signal", *p.exec(`sh -c 'kill -9 $$'`).failedWith().RC, 137)
	equal(t, "the output of a reader of stdin", p.exec("cat").succeeded().Stdout, "")

	for command, why := range map[string]string{
		"no-such-program": "no-such-program",
		`echo "open`:      "No closing quotation",
		" ":               "command is empty",
	} {
		r := p.exec(command).failedWith("Failed to execute on pod app due to : ", why)
		equal(t, "whether "+command+" has an rc or is a change", r.RC != nil || r.Changed, false)
	}
	p.exec("true", args{"pod": "absent"}).
		failedWith("Failed to execute on pod absent due to : ", `pods "absent" not found`)
}

func TestExecGuardsAndCheckMode(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	guarded := args{"creates": "/tmp/a $b"}
	const command = `sh -c 'echo ran >>"/tmp/a \$b"'`
	equal(t, "skipped", p.exec(command, checkMode).succeeded().Skipped, true)
	equal(t, "changed in check mode", p.exec(command, guarded, checkMode).succeeded().Changed, true)
	equal(t, "changed without the path to remove",
		p.exec(command, args{"removes": "/tmp/absent"}).succeeded().Changed, false)
	equal(t, "what was left so far", p.sh("ls /tmp"), "")
	equal(t, "changed", p.exec(command, guarded, args{"removes": "/tmp"}).succeeded().Changed, true)
	equal(t, "changed on a repeat", p.exec(command, guarded).succeeded().Changed, false)
	equal(t, "the runs", p.sh("cat /tmp/a*"), "ran\n")
}

func TestChoiceOfContainer(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	p := n.startPod("app", "second", fmt.Sprintf("containers: [%s, %s]",
		container("first", busybox, "env: [{name: WHO, value: first}]"),
		container("second", busybox, "env: [{name: WHO, value: second}]")))
	p.awaitMain()
	const who = `sh -c 'printf $WHO'`
	put := merged(p.ref(), args{"content": "x", "remote_path": "/tmp/x"})

	equal(t, "the default", p.exec(who).succeeded().Stdout, "first")
	equal(t, "the named one", p.exec(who, args{"container": "second"}).succeeded().Stdout, "second")
	equal(t, "msg",
		run(t, "k8s_cp", put).failedWith().Msg, "Pod contains more than 1 container, option 'container' should be set")
	equal(t, "msg", run(t, "k8s_cp", put, args{"container": "third"}).failedWith().Msg, "Pod has no container third")

	n.kubectl("annotate", "pod/app", "kubectl.kubernetes.io/default-container=second")
	equal(t, "the annotated one", p.exec(who).succeeded().Stdout, "second")
	run(t, "k8s_cp", put).succeeded()
	equal(t, "the copy", p.sh("cat /tmp/x"), "x")
}

// longCommand starts a command that counts its runs, and returns once it is under way.
func (p pod) longCommand(name string, connection args) *task {
	p.t.Helper()
	command := fmt.Sprintf(`sh -c 'echo so far; echo ran >>/data/%s; sleep 600'`, name)
	task := start(p.t, "k8s_exec", merged(p.ref(), args{"kubeconfig": kubeconfig, "command": command}, connection))
	eventually(p.t, "the command runs", func() bool { return p.sh("cat /data/"+name+" || true") != "" })
	return task
}

func (r result) failedWithoutStatus(why string) {
	r.t.Helper()
	r.failedWith("Failed to execute on pod app due to : ", why, "was not started again")
	equal(r.t, "rc, changed and stdout", fmt.Sprint(r.RC, r.Changed, r.Stdout), "<nil> trueso far\n")
}

func TestExecOnALinkThatGoesSilent(t *testing.T) {
	t.Parallel()
	connection, link := viaRelay(t, relay.Link{})
	task := newPodWithData(t).longCommand("silent", connection)
	link.GoSilent()
	task.wait().failedWithoutStatus("nothing came for 30s")
}

func TestAQuietCommandOutlastsTheSilenceLimit(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	var tasks []*task
	for _, connection := range []args{
		{"kubeconfig": kubeconfig},
		webSocketGateway(t, webSocketV4),
		webSocketGateway(t, webSocketV5),
	} {
		options := merged(p.ref(), connection, args{"command": "sh -c 'sleep 36; echo done'"})
		tasks = append(tasks, start(t, "k8s_exec", options))
	}
	const longer = "sh -c 'touch /tmp/begun; sleep 40; echo done'"
	paused := start(t, "k8s_exec", merged(p.ref(), args{"kubeconfig": kubeconfig, "command": longer}))
	eventually(t, "the command runs", func() bool { return p.sh("ls /tmp") != "" })
	_ = paused.cmd.Process.Signal(syscall.SIGSTOP)
	time.Sleep(32 * time.Second)
	_ = paused.cmd.Process.Signal(syscall.SIGCONT)
	for _, task := range append(tasks, paused) {
		equal(t, "stdout", task.wait().succeeded().Stdout, "done\n")
	}
}

func TestOutputArrivesToTheLastByteOverASlowLink(t *testing.T) {
	t.Parallel()
	connection, _ := viaRelay(t, relay.Link{BytesPerSecond: 1_000_000})
	options := merged(newPod(t, busybox).ref(), connection,
		args{"kubeconfig": kubeconfig, "command": "sh -c 'yes | head -c 15000000'"})
	unread := args{"stdin_file": "/dev/zero", "timeout": 600}
	for _, task := range []*task{start(t, "k8s_exec", options), start(t, "k8s_exec", merged(options, unread))} {
		equal(t, "the length of stdout", len(task.wait().succeeded().Stdout), 15_000_000)
	}
}

func TestASignalStillGivesAResult(t *testing.T) {
	t.Parallel()
	task := newPodWithData(t).longCommand("signalled", nil)
	_ = task.cmd.Process.Signal(syscall.SIGTERM)
	task.wait().failedWithoutStatus("stopped by a signal")
}
