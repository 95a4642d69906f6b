//go:build integration

package integration

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ferry.kube/tests/tree"
)

// play is a copy of one of the playbooks in targets/, in a directory that is also its home.
type play struct {
	t   *testing.T
	dir string
	env []string
}

func newPlay(t *testing.T, target string, files tree.Tree) play {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("targets/"+target)); err != nil {
		t.Fatal(err)
	}
	return play{t: t, dir: files.Write(t, dir)}
}

func (p play) prepare(name string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), name, arguments...)
	cmd.Dir, cmd.Env = p.dir, slices.Concat(os.Environ(), p.env, []string{
		"HOME=" + p.dir, "XDG_CACHE_HOME=", "ANSIBLE_REMOTE_TMP=" + p.dir + "/.tmp", "ANSIBLE_ASYNC_DIR=" + p.dir + "/.async",
	})
	return cmd
}

func (p play) playbook(vars args, flags ...string) *exec.Cmd {
	vars = merged(vars, args{"config": kubeconfig})
	return p.prepare("ansible-playbook", append(flags, p.dir+"/playbook.yml", "--extra-vars", string(must(json.Marshal(vars))))...)
}

func (p play) output(cmd *exec.Cmd) string {
	p.t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", cmd.Args[0], err, out)
	}
	return string(out)
}

func (p play) command(name string, arguments ...string) {
	p.t.Helper()
	p.output(p.prepare(name, arguments...))
}

func (p play) run(vars args, flags ...string) string {
	p.t.Helper()
	return p.output(p.playbook(vars, flags...))
}

func (p pod) vars() args { return args{"ns": p.name, "pod": p.pod} }

func kubeconfigFile() tree.Node { return tree.File(string(must(os.ReadFile(kubeconfig)))) }

func TestPlaybookFetchesALargeTree(t *testing.T) {
	t.Parallel()
	files := tree.Tree{}
	data := tree.Random(2, 25_000_000)
	for i := range 2000 {
		dir := fmt.Sprintf("d%02d", i%40)
		files[dir], files[fmt.Sprintf("%s/f%d", dir, i)] = tree.Dir, tree.File(data[i*12500:(i+1)*12500])
	}
	p := newPod(t, busybox)
	p.plant("/tmp/data", files)
	book := newPlay(t, "large_tree", nil)
	book.run(p.vars())
	files.Expect(t, tree.Read(t, book.dir+"/fetched"))
}

const sharedVolume = "volumeMounts: [{name: shared, mountPath: /shared}]"

// withInit starts a pod whose init container runs script.
func withInit(t *testing.T, script string) pod {
	t.Helper()
	return newNamespace(t).podOf("app", "init", fmt.Sprintf(
		`volumes: [{name: shared, emptyDir: {}}], containers: [%s], initContainers: [{name: init, image: %s, command: [sh, -c, %q], %s}]`,
		container("main", busybox, sharedVolume), busybox, script, sharedVolume))
}

func (p pod) awaitMain() pod {
	p.t.Helper()
	p.kubectl("wait", "pod/"+p.pod, "--for", "condition=Ready", "--timeout", "3m")
	return pod{p.namespace, p.pod, "main"}
}

func TestPlaybookCopiesIntoAnInitContainer(t *testing.T) {
	t.Parallel()
	p := withInit(t, "sleep 3600")
	newPlay(t, "init_container", tree.Tree{"config": kubeconfigFile(), "seed": tree.File("seed\n")}).run(p.vars())
	tree.Tree{"seed": tree.File("seed\n")}.Expect(t, p.read("/shared"))
}

func TestPlaybookCopyEndsTheInitContainer(t *testing.T) {
	t.Parallel()
	p := withInit(t, "until [ -e /shared/seed ]; do :; done")
	seed := tree.Random(3, 32_000_000)
	newPlay(t, "init_exit", tree.Tree{"seed": tree.File(seed)}).run(p.vars())
	equal(t, "the volume", p.awaitMain().sh("cd /shared; ls -A; sha256sum seed"), fmt.Sprintf("seed\n%x  seed\n", sha256.Sum256([]byte(seed))))
}

func TestPlaybookDrainsAStatefulSetPod(t *testing.T) {
	n := newNamespace(t)
	node := nodeToDrain(t)
	n.place(node, app{kind: "StatefulSet", name: "db", grace: 3})
	old := n.get("pod/db-0", "{.metadata.uid}")
	// A drain that waited for the name would run into wait_timeout, and so fail the play.
	newPlay(t, "statefulset", nil).run(args{"node": node, "ns": n.name})
	if n.get("pod/db-0", "{.metadata.uid}") == old {
		t.Error("the old pod is still there")
	}
	eventually(t, "the successor runs", func() bool { return n.get("pod/db-0", "{.status.phase}") == "Running" })
	if now := n.get("pod/db-0", "{.spec.nodeName} {.metadata.deletionTimestamp}"); now == node+" " || !strings.HasSuffix(now, " ") {
		t.Errorf("the successor is on the drained node, or was evicted: %q", now)
	}
}

func TestPlaybookTakesUpstreamModuleDefaults(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	newPlay(t, "module_defaults", nil).run(merged(p.vars(), args{"node": p.get("pod/app", "{.spec.nodeName}")}))
	equal(t, "the file", p.sh("cat /tmp/ours"), "2026-01-02")
}

func TestPlaybookConverges(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	before := tree.Tree{"index": tree.File("old home\n"), "stale": tree.File(""), "app.log": tree.File("")}
	p.plant("/tmp/www", before)
	book := newPlay(t, "converge", tree.Tree{"index": tree.File("new home\n"), "logo": tree.File("\x00\xff")}.Under("site"))
	shown := []string{"-old home\n+new home\n", "delete /tmp/www/stale\n", "create /tmp/www/logo\n", "changed=1"}
	contains(t, "the output of a check", book.run(p.vars(), "--check", "--diff"), shown...)
	before.Expect(t, p.read("/tmp/www"))
	contains(t, "the output", book.run(p.vars(), "--diff"), shown...)
	tree.Tree{"index": {Mode: 0o640, Data: "new home\n"}, "logo": {Mode: 0o640, Data: "\x00\xff"}, "app.log": tree.File("")}.Expect(t, p.read("/tmp/www"))
	contains(t, "the output of a repeat", book.run(p.vars()), "changed=0")
}

func TestPlaybookSearchesFilesAndDecrypts(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	site := tree.Tree{"index": tree.File("home")}
	book := newPlay(t, "files_search", merge(
		tree.Tree{"password": tree.File("open sesame"), "files/cluster": kubeconfigFile(), "files/data": tree.File("from the playbook")},
		site.Under("files/site"), tree.Tree{"files": tree.Dir}, tree.Tree{"data": tree.File("from the role")}.Under("roles/app/files")))
	book.command("ansible-vault", "encrypt", "--vault-password-file", "password", "files/cluster")
	book.command("ansible-vault", "encrypt_string", "--vault-password-file", "password", "--name", "secret", "--output", "vars.yml", "from the vault")
	book.run(p.vars(), "--vault-password-file", "password", "--extra-vars", "@vars.yml")
	tree.Tree{
		"data": tree.File("from the playbook"), "role": tree.File("from the role"), "index": tree.File("home"),
		"secret": {Mode: 0o600, Data: "from the vault"},
	}.Expect(t, p.read("/tmp/found"))
	// Ansible's async wrapper notices the end of its job, and removes the task's directory, up to 5 s late.
	eventually(t, "the tasks' directories are gone", func() bool { return len(must(filepath.Glob(book.dir+"/.tmp/ansible-tmp-*"))) == 0 })
	for name, node := range tree.Read(t, book.dir) {
		if strings.Contains(node.Data, "current-context") {
			t.Errorf("the decrypted kubeconfig was left in %s", name)
		}
	}
}

func merge(trees ...tree.Tree) tree.Tree {
	all := tree.Tree{}
	for _, t := range trees {
		maps.Copy(all, t)
	}
	return all
}

func TestPlaybookShowsNoSecretAtHighestVerbosity(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	token := p.account("user", rule("pods", "get")+rule("pods/exec", "create"))
	dict := kubeconfigDict(t)
	secrets := args{"token": token, "password": "pass-7f3a9", "proxy_password": "proxy-51c2e", "settings": dict, "server": admin().Host}
	p.sh("echo " + token + " >/tmp/token")
	out := newPlay(t, "secrets", nil).run(p.vars(), "-vvvvvv", "--extra-vars", "@"+writeFile(t, "vars.json", string(must(json.Marshal(secrets)))))
	contains(t, "the output", out, `"log":`, "API call")
	for _, secret := range []string{token, "pass-7f3a9", "proxy-51c2e", kubectl(t, "config", "view", "--raw", "--output", "jsonpath={.clusters[0].cluster.certificate-authority-data}"),
		kubectl(t, "config", "view", "--raw", "--output", "jsonpath={.users[0].user.client-key-data}")} {
		if secret != "" && strings.Contains(out, secret) {
			t.Errorf("the output shows the secret %.12s...", secret)
		}
	}
}

func TestPlaybookOnAManagedHostSendsTheExecutableOnce(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	book := newPlay(t, "managed_host", tree.Tree{"files": tree.Dir, "files/cluster": kubeconfigFile()})
	book.env = []string{"FERRY_LOG_FILE=/the/controller/alone", "FERRY_LOG_LEVEL=debug"}
	out := book.run(p.vars(), "-vvv")
	contains(t, "the commands", out, "FERRY_LOG_LEVEL=debug")
	lacks(t, "the commands", out, "FERRY_LOG_FILE=/")
	equal(t, "the runs", p.sh("cat /tmp/runs"), "1\n2\n")
	equal(t, "the number of uploads", strings.Count(out, "/plugins/bin/"), 1)
	equal(t, "the number of cached executables", len(must(filepath.Glob(book.dir+"/.cache/ferry.kube/k8s_exec-*"))), 1)
}

func TestPlaybookBecomesAnUnprivilegedUser(t *testing.T) {
	t.Parallel()
	needsThrowaway(t) // for root
	p := newPod(t, busybox)
	newPlay(t, "become", nil).run(p.vars())
	equal(t, "the trace of the command", p.sh("ls /tmp"), "ran\n")
}

func TestPlaybookTaskKeywords(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	book := newPlay(t, "task_keywords", nil)
	book.run(p.vars())
	equal(t, "the traces of the commands", p.sh("ls /tmp"), "async\n")
	eventually(t, "the timed-out module has stopped", func() bool {
		return !strings.Contains(string(must(exec.Command("ps", "-eww", "-o", "args").Output())), book.dir)
	})
}

func TestPlaybookRunsACommandInEveryReplica(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.controller("StatefulSet", "db", "replicas: 2,", "app: db", idle(""))
	book := newPlay(t, "replicas", tree.Tree{"files": tree.Dir, "files/dump": tree.File("one\r\ntwo\n")})
	book.run(args{"ns": n.name})
	for _, name := range []string{"db-0", "db-1"} {
		equal(t, "the file in "+name, n.in(name).sh("cat /tmp/restored"), "one\r\ntwo\n")
	}
	equal(t, "the dump", tree.Read(t, book.dir)["dumped"].Data, "5 True it's\n")
}
