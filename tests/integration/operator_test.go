//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"ferry.kube/tests/tree"
)

// documented returns the manual's one YAML block that holds a text.
func documented(t *testing.T, text string) (block args) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("../../docs/operators.md"))), -1) {
		if strings.Contains(match[1], text) && yaml.Unmarshal([]byte(match[1]), &block) == nil {
			return block
		}
	}
	t.Fatalf("the manual has no YAML with %q", text)
	return nil
}

// operator starts a pod as the manual describes it. This machine's programs stand in for an operator's image, and the
// node's network for the API server's Service.
func (n namespace) operator(book play, node string) pod {
	t := n.t
	t.Helper()
	n.account("operator", strings.Trim(string(must(json.Marshal(documented(t, "pods/eviction")["rules"]))), "[]"))
	client := filepath.Dir(filepath.Dir(must(exec.LookPath("ansible-playbook"))))
	spec := documented(t, "FERRY_LOG_FILE")["spec"].(args)
	manager := spec["containers"].([]any)[0].(args)
	for at, path := range map[string]string{
		"/usr": "/usr", "/lib": "/lib", "/opt/client": client, "/opt/runner": client + "/../server/debian/usr/lib/python3/dist-packages",
		"/opt/collections": os.Getenv("ANSIBLE_COLLECTIONS_PATH"), "/opt/book": book.dir,
	} {
		name := filepath.Base(at)
		spec["volumes"] = append(spec["volumes"].([]any), args{"name": name, "hostPath": args{"path": filepath.Clean(path)}})
		manager["volumeMounts"] = append(manager["volumeMounts"].([]any), args{"name": name, "mountPath": at, "readOnly": true})
	}
	for name, value := range map[string]string{
		"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": "6443", "PATH": "/opt/book:/opt/client/bin:/bin", "LANG": "C.UTF-8",
		"PYTHONPATH": "/opt/runner", "ANSIBLE_COLLECTIONS_PATH": "/opt/collections", "POD_NAMESPACE": n.name, "NODE": node,
	} {
		manager["env"] = append(manager["env"].([]any), args{"name": name, "value": value})
	}
	manager["image"], manager["command"] = debian, []string{"sleep", "3600"}
	spec["serviceAccountName"], spec["hostNetwork"] = "operator", true
	spec["securityContext"] = args{"runAsUser": 1000710000, "runAsGroup": 0}
	return n.podOf("operator", "manager", strings.TrimSuffix(string(must(json.Marshal(spec)))[1:], "}"))
}

func TestInsideAnOperator(t *testing.T) {
	needsThrowaway(t)
	target := newPod(t, busybox)
	n, node := target.namespace, nodeToDrain(t)
	// The installed script names its interpreter by a path that the pod does not have.
	book := newPlay(t, "operator", tree.Tree{"ansible-playbook": {Mode: 0o755, Data: "#!/bin/sh\nexec python -m ansible playbook \"$@\"\n"}})
	operator := n.operator(book, node)
	n.place(node, app{name: "slow", grace: 6})
	equal(t, "the pod's user and root", operator.sh("id -u; id -un >/dev/null 2>&1 || echo nameless; grep -c '^[^ ]* / [^ ]* ro,' /proc/mounts"), "1000710000\nnameless\n1\n")
	log := func() records { return parseLog(t, n.kubectl("logs", "operator")) }

	options := must(json.Marshal(merged(target.ref(), args{"command": "hostname", "log_file": "/proc/1/fd/1"})))
	program := strings.Replace(executable("k8s_exec"), os.Getenv("ANSIBLE_COLLECTIONS_PATH"), "/opt/collections", 1)
	contains(t, "the result", operator.sh(fmt.Sprintf("echo '%s' >/tmp/args && FERRY_LOG_FILE= %s /tmp/args", options, program)), `"stdout":"app\n"`)
	eventually(t, "the module's last record is there", func() bool { return len(log().where("@message", "module ended")) == 1 })
	equal(t, "the identity", log().where("@message", "connecting").show("from", "user"), "service account system:serviceaccount:"+n.name+":operator")

	out := operator.sh(`mkdir /tmp/runner && python -c 'import ansible_runner as r; print(r.run(private_data_dir="/tmp/runner", playbook="/opt/book/playbook.yml").status)'`)
	contains(t, "ansible-runner's output", out, "PLAY RECAP", "successful", "progress: [localhost]")
	lacks(t, "ansible-runner's output", out, "errantly", "cannot be written")
	equal(t, "the file", target.sh("cat /tmp/again"), "uploaded")
	lacks(t, "the pods on the node", n.podsOn(node), "slow")
	eventually(t, "the last result is there", func() bool { return len(log().where("@message", "task ended")) == 4 })
	all := log()
	const tasks = "Upload changed\nDownload changed\nRun a command changed\nDrain the node changed"
	equal(t, "the results", all.where("@message", "task ended").show("task", "status"), tasks)
	equal(t, "the modules' ends", all.where("@message", "module ended")[1:].show("task", "status"), tasks)
	contains(t, "a result that is longer than a pipe", all.where("task", "Run a command").show("result"), " 19999 20000]")
	contains(t, "the progress", all.where("@message", "progress").show("detail"), "its grace period of 6 s is still running")
}
