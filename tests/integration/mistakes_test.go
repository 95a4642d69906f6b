//go:build integration

package integration

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"ferry.kube/tests/tree"
)

var someContent = args{"content": "text", "remote_path": "/tmp/f"}

// failedExactly checks a message that playbooks compare, and parts of the warning that has its help.
func (r result) failedExactly(message string, help ...string) {
	r.t.Helper()
	equal(r.t, "msg", r.failedWith().Msg, message)
	contains(r.t, "the warnings", r.warnings(), help...)
}

// endsWith checks that a failure's last sentence says what to do.
func (r result) endsWith(remedy string) {
	r.t.Helper()
	if !strings.HasSuffix(r.Msg, remedy) {
		r.t.Errorf("msg does not end with %q: %s", remedy, r.Msg)
	}
}

func TestAWrongNamespaceOrPod(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.kubectl("create", "deployment", "db", "--image", busybox, "--replicas", "0")
	context := strings.TrimSpace(kubectl(t, "config", "current-context"))
	where := fmt.Sprintf("not found in namespace %s (context %s). ", n.name, context)
	db := pod{n, "db", ""}
	for _, options := range []args{
		{}, {"container": "main"}, {"all_pods": true}, {"wait": true, "wait_timeout": 1}, {"pod": "sts/db"},
	} {
		for _, r := range []result{db.exec("true", options), db.copy(someContent, options)} {
			r.failedWith(where + "The Deployment db exists there.").endsWith("Set pod: deploy/db to use its pods.")
		}
	}
	for _, options := range []args{{}, {"pod": "deploy/db"}, {"pod": nil, "label_selectors": "app=db"}} {
		options["namespace"] = n.name + "-absent"
		for _, r := range []result{db.exec("true", options), db.copy(someContent, options)} {
			r.failedWith("in namespace "+n.name+"-absent (context", "That namespace does not exist.").
				endsWith("Check the options namespace and context.")
		}
	}

	// A role that may read nothing else gets no guess.
	execOnly := withToken(n.createAccount("exec-only", rule("pods/exec", "create")))
	r := db.exec("true", execOnly).failedWith(`pods "db" ` + where + "Check the options pod, namespace and context.")
	if len(r.Log) > 1000 {
		t.Errorf("without -v, the log has %d bytes: %s", len(r.Log), r.Log)
	}
	run(t, "k8s_drain", args{"name": "absent"}).failedExactly("Node absent not found.", "(context "+context+")")
}

func TestAWrongContainerOrProgram(t *testing.T) {
	t.Parallel()
	spec := fmt.Sprintf("containers: [%s, %s]", container("main", busybox, ""), container("side", busybox, ""))
	p := newNamespace(t).startPod("app", "main", spec).awaitMain()
	const containers = "Set container to one of the pod's containers: main, side."
	p.exec("true", args{"container": "mian"}).failedWith("Pod has no container mian").endsWith(containers)
	p.copy(someContent, args{"container": "mian"}).failedExactly("Pod has no container mian", containers)
	p.copy(someContent).
		failedExactly("Pod contains more than 1 container, option 'container' should be set", containers)

	p.sh("touch /tmp/script")
	for _, options := range []args{{}, {"timeout": 600}} { // the runtime finds out, or the parent shell does
		const failed = "Failed to execute on pod app due to : the container's "
		p.exec("psql -l", options).
			failedWith(failed + `image lacks the program "psql" (executable file not found in $PATH). Check the name`)
		p.exec("/opt/psql", options).failedWith(failed + `image lacks the program "/opt/psql"`)
		p.exec("/tmp/script", options).failedWith(failed + `user may not run "/tmp/script"`)
	}
}

func TestAPodThatHasFinishedOrKeepsCrashing(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	for name, policy := range map[string]string{"finished": "Never", "crashing": "Always"} {
		n.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {restartPolicy: %s, %s}}`,
			name, policy, idleContainer(`command: [sh, -c, "exit 7"]`)))
	}
	n.await("pod/finished", "jsonpath={.status.phase}=Failed")
	finished := pod{n, "finished", "main"}
	const state = "the pod has finished (Failed), and its container main ended with exit code 7"
	finished.exec("true").failedWith(state)
	finished.exec("true", args{"container": "main", "creates": "/f"}).failedWith(state)
	finished.copy(someContent).failedExactly("Pod container main is not started", state)

	// The container does run for a moment now and then, and a task may meet it.
	n.await("pod/crashing", "jsonpath={.status.containerStatuses[0].lastState.terminated.exitCode}=7")
	crashing := pod{n, "crashing", "main"}
	for name, task := range map[string]func() result{
		"a command": func() result { return crashing.exec("true") },
		"a copy":    func() result { return crashing.copy(someContent) },
	} {
		var said string
		eventually(t, name+" finds the container down", func() bool {
			r := task()
			said = r.Msg + r.warnings()
			return strings.Contains(said, "main is not running")
		})
		contains(t, "what "+name+" says", said, "exit code 7", "kubectl logs --previous")
	}
}

func TestARevokedToken(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.kubectl("create", "serviceaccount", "ci")
	token := withToken(strings.TrimSpace(n.kubectl("create", "token", "ci")))
	n.kubectl("delete", "serviceaccount", "ci")
	refused := fmt.Sprintf("401 Unauthorized: the server %s refused the token in api_key or K8S_AUTH_API_KEY "+
		"(system:serviceaccount:%s:ci). It has not expired, so it may have been revoked", admin().Host, n.name)
	p := pod{n, "app", "main"}
	for _, r := range []result{
		p.exec("true", token),
		p.exec("true", token, args{"pod": "deploy/app"}),
		p.copy(someContent, token),
		run(t, "k8s_drain", args{"name": "absent"}, token),
	} {
		r.failedWith(refused).endsWith("Give the task a valid token.")
		lacks(t, "the result", r.raw, token["api_key"].(string))
	}
}

// Each remedy is then followed, and must work.
func TestACopySaysWhatToDo(t *testing.T) {
	t.Parallel()
	const mount = "volumeMounts: [{name: small, mountPath: /data}]"
	spec := fmt.Sprintf("volumes: [{name: small, emptyDir: {medium: Memory, sizeLimit: 1Mi}}], containers: [%s, %s]",
		container("main", busybox, mount), container("user", busybox, mount+", securityContext: {runAsUser: 1000}"))
	p := newNamespace(t).startPod("app", "main", spec).awaitMain()
	p.sh("cd /data && mkdir -m 700 lost+found && echo log >a.log && echo other >b.txt")
	asUser := args{"container": "user"}
	back := t.TempDir()

	p.copy(asUser, down("/data/*.log", back)).
		failedExactly("/data/*.log does not exist in remote pod filesystem", `include: ["/*.log"]`)
	p.copy(asUser, down("/data/", back), args{"include": []string{"/*.log"}}).changed(true)
	equal(t, "what has arrived", fmt.Sprint(len(tree.Read(t, back)), tree.Read(t, back)["a.log"].Data), "1log\n")

	p.copy(asUser, down("/data/", back)).failedWith("lost+found: Permission denied. Set exclude: [lost+found]")
	p.copy(asUser, down("/data/", back), args{"exclude": []string{"lost+found"}}).changed(true)
	equal(t, "the other file", string(must(os.ReadFile(back+"/b.txt"))), "other\n")

	const fromPod = "To copy out of the pod, set state: from_pod."
	p.copy(asUser, up(back+"/new.log", "/data/a.log")).
		failedExactly(back+"/new.log does not exist in local filesystem", fromPod)
	p.copy(asUser, up(back, "/data/a.log")).failedWith("the destination /data/a.log is a file").endsWith(fromPod)

	large := writeFile(t, "large", tree.Random(1, 2<<20))
	p.copy(asUser, up(large, "/data/")).failedWith("No space left on device. Free some space at the destination")
	p.copy(asUser, up(large, "/etc/")).failedWith("Permission denied. Choose a remote_path that the container's user")
	p.copy(asUser, someContent, args{"mode": []int{6, 4, 4}}).failedWith("mode: a list is neither octal")
}

func TestACommandThatIsTooLargeHasNotRun(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	command := func(size int) args {
		return args{"command": nil, "argv": []string{"sh", "-c", "touch /tmp/ran", strings.Repeat("x", size)}}
	}
	const limit = "The API server accepts 1 MiB"
	gateway := interceptingGateway(t, webSocketV4, func(w http.ResponseWriter, r *http.Request) bool {
		isRefused := r.Header.Get("Sec-WebSocket-Protocol") != ""
		if isRefused {
			w.WriteHeader(http.StatusRequestHeaderFieldsTooLarge)
		}
		return isRefused
	})
	for _, r := range []result{p.exec("", command(2<<20)), p.exec("", command(10<<10), gateway)} {
		r.failedWith("the command did not run", limit)
		equal(t, "changed", r.Changed, false)
		lacks(t, "msg", r.Msg, "may have run")
	}
	equal(t, "the files", p.sh("ls /tmp"), "")
}

func TestAProxysPageIsNotQuotedAsHTML(t *testing.T) {
	t.Parallel()
	proxy := interceptingGateway(t, "", func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusForbidden)
		must(io.WriteString(w, "<!DOCTYPE html><html><head><title>Access denied</title></head><body></body></html>"))
		return true
	})
	p := pod{namespace{t, "n"}, "app", "main"}
	for _, r := range []result{
		p.exec("true", proxy), p.copy(someContent, proxy), run(t, "k8s_drain", args{"name": "n"}, proxy),
	} {
		r.failedWith(`403 Forbidden: an HTML page that says "Access denied"`).endsWith("that proxy's log.")
	}
}

func TestADrainsOptionsAndSelectors(t *testing.T) {
	t.Parallel()
	run(t, "k8s_drain", args{"name": "n", "wait_timeout": 5}).failedExactly(
		"Unsupported parameters for (k8s_drain) module: wait_timeout. Did you mean delete_options.wait_timeout?")

	p := newPod(t, busybox)
	node := p.get("pod/app", "{.spec.nodeName}")
	r := run(t, "k8s_drain", args{"name": node + "\r\n", "pod_selectors": "tset=" + p.name}, checkMode).succeeded()
	contains(t, "the warnings", r.warnings(), "pod_selectors (tset="+p.name+") match no pod on node "+node)
}
