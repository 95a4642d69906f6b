//go:build integration

package integration

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd/api"

	"ferry.kube/tests/tree"
)

// streamsOf returns the command of each exec request.
func streamsOf(requests []url.URL) (commands []string) {
	for _, request := range requests {
		if strings.HasSuffix(request.Path, "/exec") {
			commands = append(commands, strings.Join(request.Query()["command"], " "))
		}
	}
	return commands
}

func TestAHostRunsCommandsAndCarriesFilesOverOneStream(t *testing.T) {
	data := tree.Random(1, 5<<20)
	sum, nothing := fmt.Sprintf("%x", sha256.Sum256([]byte(data))), fmt.Sprintf("%x", sha256.Sum256(nil))
	// Each shell gets another protocol. The later ones follow a refusal of each earlier one.
	protocols, shells := []string{spdy, webSocketV4, webSocketV5}, []string{"ash", "dash", "bash"}
	eachShell(t, "", func(t *testing.T, p pod) {
		index := slices.Index(shells, t.Name()[strings.LastIndex(t.Name(), "/")+1:])
		connection, requests := gateway(t, protocols[index])
		p.sh("cd /tmp; echo old >kept; chmod 640 kept; chown 7:8 kept; ln -s kept link")
		c := newController(t)
		play := c.startPlay(inventoryOf(t, args{"app": p.asHost(connection)}), fmt.Sprintf(`
			{name: outputs, raw: "cd /tmp; export LEFT=1; printf out; printf err >&2; exit 3", ignore_errors: true},
			{name: state, raw: "echo $PWD $LEFT; cat"},
			{name: unread, use_connection: {run: "true", stdin: %[1]s}},
			{name: bytes, use_connection: {run: "tee /tmp/input; cat /tmp/input >&2", stdin: %[1]s}},
			{name: script, script: %[2]s one},
			{use_connection: {put: %[1]s, to: "tmp/it's $new"}},
			{use_connection: {put: %[3]s, to: /tmp/link}},
			{use_connection: {fetch: "tmp/it's $new", to: fetched}},
			{name: missing, use_connection: {fetch: /absent, to: fetched}, ignore_errors: true},
			{name: directory, use_connection: {put: %[1]s, to: /tmp}, ignore_errors: true},
			{meta: reset_connection}`,
			writeFile(t, "data", data), writeFile(t, "script", "#!/bin/sh\necho got $1"), writeFile(t, "empty", "")))
		results := play.wait()

		equal(t, "the outputs", results.of("outputs").outputs(), `3 "out" "err"`)
		equal(t, "what the next command sees", results.of("state").outputs(), `0 "/\n" ""`)
		equal(t, "with unread input", results.of("unread").outputs(), fmt.Sprintf("0 %q %q", nothing, nothing))
		equal(t, "the sums of the outputs", results.of("bytes").outputs(), fmt.Sprintf("0 %q %q", sum, sum))
		equal(t, "the script's", results.of("script").outputs(), `0 "got one\n" ""`)
		results.of("missing").failedWith("Failed to fetch /absent from pod", "No such file")
		results.of("directory").failedWith("/tmp is not a regular file")
		equal(t, "the files", p.sh(`cd /tmp; ls -A; stat -c '%a %u:%g %s' kept; sha256sum <"it's \$new"`),
			"input\nit's $new\nkept\nlink\n640 7:8 0\n"+sum+"  -\n")
		equal(t, "whether the fetched file is whole", string(must(os.ReadFile(c.dir+"/fetched"))) == data, true)
		equal(t, "the warnings", results.warnings, "")
		equal(t, "the exec requests", len(streamsOf(requests())), index+1)
		c.awaitNothingKept()
		equal(t, "the processes left", p.strayProcesses(), "")
	})
}

func TestAnIdleConnectionEndsByItself(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	connection, requests := gateway(t, "")
	c := newController(t)
	hosts := args{"kept": p.asHost(args{"persist": "2"}), "unkept": p.asHost(connection, args{"persist": 0})}
	results := c.startPlay(inventoryOf(t, hosts), `{raw: echo first}, {name: second, raw: echo second},
		{use_connection: {put: `+writeFile(t, "f", "text")+`, to: "/tmp/{{ inventory_hostname }}"}}`).wait()

	equal(t, "without a kept stream", results.on("unkept", "second").outputs(), `0 "second\n" ""`)
	equal(t, "the files", p.sh("cat /tmp/kept /tmp/unkept"), "texttext")
	streams := streamsOf(requests())
	equal(t, "the streams without persist", len(streams), 3)
	contains(t, "what the audit log would show", streams[0], "echo first")
	c.awaitNothingKept()
	equal(t, "the processes left", p.strayProcesses(), "")
}

func TestAModuleIsOneCommandByDefault(t *testing.T) {
	t.Parallel()
	connection, requests := gateway(t, "")
	newPod(t, "python").startPlay(merged(connection, args{"persist": 0}),
		`{ping: {}, vars: {ansible_python_interpreter: /usr/bin/python3}}`).wait()
	equal(t, "the streams", len(streamsOf(requests())), 1)
}

func TestAStoppedTaskTakesItsCommandAndNoOther(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	c := newController(t)
	hosts := args{"app": p.asHost(), "unkept": p.asHost(args{"persist": 0})}
	play := c.startPlay(inventoryOf(t, hosts), `
		{raw: "sleep 301 >/dev/null 2>&1 &"},
		{raw: "trap '' TERM; sleep 302 & echo $! >/tmp/.{{ inventory_hostname }}; sleep 303", timeout: 6,
			ignore_errors: true},
		{raw: "grep -q sleep /proc/$(cat /tmp/.{{ inventory_hostname }})/cmdline && touch /tmp/overlapped;
			touch /tmp/{{ inventory_hostname }}; exec sleep 304"}`)
	eventually(t, "the last task runs", func() bool { return p.sh("ls /tmp/app /tmp/unkept | wc -l") == "2\n" })
	equal(t, "the files, which show whether a stopped command still ran", p.sh("ls /tmp"), "app\nunkept\n")
	must(0, play.cmd.Process.Signal(os.Interrupt))
	_ = play.cmd.Wait()
	eventually(t, "only the daemons of the first task sleep", func() bool {
		return p.sh("ps -o args | grep '^sleep 30[0-9]$'") == "sleep 301\nsleep 301\n"
	})
}

func TestAChildCannotWriteIntoALaterCommandsOutput(t *testing.T) {
	t.Parallel()
	results := newPod(t, busybox).startPlay(nil, `
		{name: late, raw: "(sleep 1; echo late) & echo early"},
		{name: held, raw: "(until [ -e /tmp/go ]; do sleep 0.1; done; echo stray; echo stray >&2) & echo mine"},
		{name: next, raw: "touch /tmp/go; sleep 1; echo next"}`).wait()
	equal(t, "with a child that ends soon", results.of("late").outputs(), `0 "early\nlate\n" ""`)
	equal(t, "with one that does not", results.of("held").outputs(), `0 "mine\n" ""`)
	equal(t, "the next command's outputs", results.of("next").outputs(), `0 "next\n" ""`)
	contains(t, "the warnings", results.warnings, "a background process still holds its output")
}

func TestTheVariablesOfAHost(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	p := n.startPod("app", "second", fmt.Sprintf("containers: [%s, %s]",
		container("first", busybox, "env: [{name: WHO, value: first}]"),
		container("second", busybox, "env: [{name: WHO, value: second}]")))
	token := n.createAccount("user", rule("pods/exec", "create"))
	finished := n.startPod("ends", "main", "restartPolicy: Never, "+
		idleContainer(`command: [sh, -c, "until [ -e /tmp/end ]; do sleep 0.1; done"]`))
	_, _ = tryKubectl("", "-n", n.name, "exec", "ends", "--", "touch", "/tmp/end")
	n.await("pod/ends", "jsonpath={.status.phase}=Succeeded")

	inNamespace := writeFile(t, "config", strings.Replace(string(must(os.ReadFile(kubeconfig))),
		"- context:\n", "- context:\n    namespace: "+n.name+"\n", 1))
	anonymous := editedKubeconfig(func(_ *api.Cluster, user *api.AuthInfo) { *user = api.AuthInfo{} })
	withPlugin := editedKubeconfig(func(_ *api.Cluster, user *api.AuthInfo) {
		*user = api.AuthInfo{Exec: &api.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1beta1",
			Command:    "sh",
			Args:       []string{"-c", "echo $WHY >&2; false"},
		}}
	})
	failingPlugin := args{"kubeconfig": writeFile(t, "config", withPlugin), "local_env_vars": args{"WHY": "expired"}}
	unset := args{"pod": "", "namespace": "", "verify_ssl": ""}
	plain := args{"kubeconfig": writeFile(t, "config", anonymous)}
	inline := args{"kubeconfig": "/absent", "config": kubeconfigDict(t)}
	cases := map[string]struct {
		variables args
		want      string // the container, or how the task ends
	}{
		"app":      {p.asHost(unset, args{"local_env_vars": args{"KUBECONFIG": inNamespace}}), "first"},
		"dict":     {p.asHost(inline, args{"container": "second"}), "second"},
		"token":    {p.asHost(plain, args{"token": "wrong", "api_key": token, "container": "first"}), "first"},
		"flags":    {p.asHost(args{"namespace": "x", "extra_args": "-n " + n.name + " --request-timeout=5s"}), "first"},
		"as":       {p.asHost(args{"extra_args": "--as nobody"}), `unreachable: User "nobody" cannot create`},
		"refused":  {p.asHost(plain, args{"token": "wrong-token"}), "unreachable: 401 Unauthorized"},
		"absent":   {p.asHost(args{"pod": "absent"}), `unreachable: pods "absent" not found in namespace`},
		"finished": {finished.asHost(), "unreachable: container main is not running"},
		"third":    {p.asHost(args{"container": "third"}), "unreachable: one of the pod's containers: first, second"},
		"context":  {p.asHost(args{"context": "x"}), "unreachable: set ansible_kubectl_context to one of"},
		"file":     {p.asHost(args{"kubeconfig": "/absent"}), "unreachable: no kubeconfig was found in /absent"},
		"plugin":   {p.asHost(failingPlugin), "unreachable: plugin's environment.\nstderr: expired"},
		"flag":     {p.asHost(args{"extra_args": "--cache-dir=/x"}), "failed: --cache-dir is not supported"},
		"bool":     {p.asHost(args{"validate_certs": "ture"}), "failed: 'ture' is not a valid boolean"},
		"open":     {p.asHost(args{"socket_dir": "/tmp"}), "failed: is open to others"},
	}
	hosts := args{}
	for name, c := range cases {
		hosts[name] = c.variables
	}
	c := newController(t)
	results := c.startPlay(inventoryOf(t, hosts),
		`{name: who, raw: echo $WHO, ignore_errors: true, ignore_unreachable: true}`).wait()
	for name, c := range cases {
		got := results.on(name, "who")
		switch kind, message, _ := strings.Cut(c.want, ": "); kind {
		case "unreachable":
			got.unreachableWith(message)
		case "failed":
			got.failedWith(message)
		default:
			equal(t, name+": the container", got.outputs(), fmt.Sprintf(`0 "%s\n" ""`, c.want))
		}
	}

	texts := []string{results.warnings, fmt.Sprintf("%s", results.byTask), fmt.Sprint(must(os.ReadDir(c.sockets)))}
	for _, pid := range daemonsOf(c.sockets) {
		for _, file := range []string{"cmdline", "environ"} {
			text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)) // it may have ended
			texts = append(texts, string(text))
		}
	}
	visible := strings.Join(texts, "")
	showsToken := strings.Contains(visible, token) || strings.Contains(visible, "wrong-token")
	equal(t, "whether a token shows", showsToken, false)
	contains(t, "what was looked at", visible, "--connection")
}

func TestAKeptStreamIsNotUsedForAnotherIdentity(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	config := writeFile(t, "config", string(must(os.ReadFile(kubeconfig))))
	play := p.startPlay(args{"kubeconfig": config}, `{raw: "true"},
		{name: variable, raw: "true", vars: {ansible_kubectl_impersonate_user: nobody}, ignore_unreachable: true},
		{raw: "true"}, `+gate+`, {name: file, raw: "true", ignore_unreachable: true}`)
	play.passGate(func() {
		asOther := editedKubeconfig(func(_ *api.Cluster, user *api.AuthInfo) { user.Impersonate = "other" })
		must(0, os.WriteFile(config, []byte(asOther), 0o600))
	})
	results := play.wait()
	results.of("variable").unreachableWith(`User "nobody" cannot`)
	results.of("file").unreachableWith(`User "other" cannot`)
	eventually(t, "the first user's stream is closed", func() bool { return p.strayProcesses() == "" })
}

func TestOurModulesOnAHostWithoutAShell(t *testing.T) {
	t.Parallel()
	p := newPod(t, "distroless")
	other := p.startPod("other", "main", idleContainer(""))
	connection, requests := gateway(t, "")
	// The path is relative to Ansible's working directory, which is not the playbook's.
	c := newController(t, "KUBECONFIG=relative")
	must(0, os.Symlink(kubeconfig, c.dir+"/relative"))
	hosts := args{"app": p.asHost(connection, args{"kubeconfig": "relative"})}
	results := c.startPlay(inventoryOf(t, hosts), `
		{name: own, ferry.kube.k8s_exec: {command: sleep 0}, become: true, environment: {PATH: /absent}},
		{name: named, ferry.kube.k8s_cp: {pod: other, content: text, remote_path: /tmp/f}},
		{name: cluster, ferry.kube.k8s_exec: {kubeconfig: `+kubeconfig+`, namespace: `+p.name+`, pod: other,
			command: cat /tmp/f}},
		{name: as, ferry.kube.k8s_exec: {command: sleep 0, impersonate_user: nobody}, ignore_errors: true,
			vars: {ansible_kubectl_extra_args: --as other}},
		{ferry.kube.k8s_exec: {command: sleep 0, context: absent, wait: true}},
		{name: drain, ferry.kube.k8s_drain: {name: absent, state: cordon}, ignore_errors: true},
		{name: elsewhere, ferry.kube.k8s_exec: {namespace: x, command: sleep 0}, ignore_errors: true},
		{name: async, ferry.kube.k8s_exec: {command: sleep 0}, async: 5, ignore_errors: true},
		{name: raw, raw: "true", ignore_unreachable: true}`).wait()

	equal(t, "the host's own pod", results.of("own").outputs(), `0 "" ""`)
	equal(t, "with a cluster of the task's own", results.of("cluster").outputs(), `0 "text" ""`)
	equal(t, "the other pod's files", other.sh("ls -A /tmp /root"), "/root:\n\n/tmp:\nf\n")
	results.of("as").failedWith(`User "nobody" cannot`)
	contains(t, "the warnings", results.warnings, "ignores context")
	results.of("drain").failedWith("Node absent not found.")
	results.of("elsewhere").failedWith("the host's pod is in " + p.name)
	results.of("async").failedWith("async needs delegate_to: localhost")
	results.of("raw").unreachableWith("the container has no sh", "use k8s_exec")
	seen := fmt.Sprint(requests())
	contains(t, "what went by the host's connection", seen, "/pods/app/exec", "/pods/other/exec", "/nodes/absent")
	equal(t, "whether the task's own cluster was used", slices.Contains(streamsOf(requests()), "cat /tmp/f"), false)
}
