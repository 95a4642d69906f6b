//go:build integration

package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"sigs.k8s.io/yaml"
)

// controller is a place from which playbooks are run. Its playbooks share their kept connections.
type controller struct {
	t       testing.TB
	dir     string
	sockets string
	env     []string
}

func newController(t testing.TB, env ...string) *controller {
	t.Helper()
	c := &controller{t: t, dir: t.TempDir(), sockets: newSocketDir(t)}
	collections := os.ExpandEnv("$ANSIBLE_COLLECTIONS_PATH:$FERRY_TEST_BUNDLED_COLLECTIONS")
	c.env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "LC_ALL=C.UTF-8", "KUBECONFIG=" + kubeconfig,
		"ANSIBLE_COLLECTIONS_PATH=" + collections, "FERRY_SOCKET_DIR=" + c.sockets,
		"ANSIBLE_ACTION_PLUGINS=" + must(filepath.Abs("testdata")), "ANSIBLE_STDOUT_CALLBACK=ansible.posix.json",
		"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=true", "ANSIBLE_INTERNAL_POLL_INTERVAL=0.01",
		"ANSIBLE_DEPRECATION_WARNINGS=false", "PYTHONDONTWRITEBYTECODE=1",
	}, env...)
	return c
}

// newSocketDir is not below t.TempDir, as a socket's path may have only 104 bytes. The processes that serve its sockets
// end with the test.
func newSocketDir(t testing.TB) string {
	dir := must(os.MkdirTemp("/tmp", "ferry-test-"))
	t.Cleanup(func() {
		for _, pid := range daemonsOf(dir) {
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
		_ = os.RemoveAll(dir)
	})
	return dir
}

// daemonsOf returns the processes that keep the connections of a socket directory.
func daemonsOf(dir string) (pids []int) {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/environ")) {
		environment, _ := os.ReadFile(path) // it may have ended
		if bytes.Contains(environment, []byte("FERRY_KUBE_SOCKET="+dir+"/")) {
			pids = append(pids, must(strconv.Atoi(filepath.Base(filepath.Dir(path)))))
		}
	}
	return pids
}

// awaitNothingKept waits until no process and no socket is left on the controller.
func (c *controller) awaitNothingKept() {
	c.t.Helper()
	eventually(c.t, "no connection is kept", func() bool { return len(daemonsOf(c.sockets)) == 0 })
	equal(c.t, "the sockets left", len(must(os.ReadDir(c.sockets))), 0)
}

func (c *controller) command(argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.t.Context(), argv[0], argv[1:]...)
	cmd.Env = c.env
	cmd.Dir = c.dir
	return cmd
}

// asHost returns the variables of a host that is the pod. Each key of more is one without "ansible_kubectl_".
func (p pod) asHost(more ...args) args {
	variables := args{"ansible_connection": "ferry.kube.kubectl"}
	for name, value := range merged(append([]args{p.ref()}, more...)...) {
		variables["ansible_kubectl_"+name] = value
	}
	return variables
}

func inventoryOf(t testing.TB, hosts args) string {
	return writeFile(t, "hosts.json", string(must(json.Marshal(args{"all": args{"hosts": hosts}}))))
}

// play is a running ansible-playbook.
type play struct {
	t              testing.TB
	cmd            *exec.Cmd
	gateFile       string
	stdout, stderr bytes.Buffer
}

// startPlay runs tasks on the pod, as the host "app" of a controller of its own.
func (p pod) startPlay(variables args, tasks string) *play {
	p.t.Helper()
	return newController(p.t).startPlay(inventoryOf(p.t, args{"app": p.asHost(variables)}), tasks)
}

// startPlay takes tasks in YAML's flow style, without the brackets of their list.
func (c *controller) startPlay(inventory, tasks string, flags ...string) *play {
	c.t.Helper()
	text := must(yaml.YAMLToJSON([]byte(`[{hosts: all, gather_facts: false, tasks: [` + tasks + `]}]`)))
	playbook := writeFile(c.t, "play.yml", string(text))
	return c.startPlaybook(append([]string{playbook, "--inventory", inventory}, flags...)...)
}

func (c *controller) startPlaybook(arguments ...string) *play {
	c.t.Helper()
	p := &play{t: c.t, gateFile: filepath.Join(c.t.TempDir(), "gate")}
	p.cmd = c.command(append([]string{"ansible-playbook", "--extra-vars", "gate=" + p.gateFile}, arguments...)...)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	must(0, p.cmd.Start())
	return p
}

// gate is a task that waits for passGate.
const gate = `{raw: "touch {{ gate }}; while [ -e {{ gate }} ]; do sleep 0.1; done", delegate_to: localhost,
	run_once: true, vars: {ansible_connection: local}}`

// passGate does something while the play waits at its next gate.
func (p *play) passGate(meanwhile func()) {
	p.t.Helper()
	eventually(p.t, "the play is at its gate", func() bool {
		_, err := os.Stat(p.gateFile)
		return err == nil
	})
	meanwhile()
	must(0, os.Remove(p.gateFile))
}

// hostResult is a task's result on one host.
type hostResult struct {
	result
	Unreachable bool
}

func (r hostResult) unreachableWith(parts ...string) {
	r.t.Helper()
	if !r.Unreachable {
		r.t.Errorf("the host was reachable: %.3000s", r.raw)
	}
	contains(r.t, "msg", r.Msg, parts...)
}

// playResults has each result as JSON, by the names of its task and its host.
type playResults struct {
	t        testing.TB
	byTask   map[string]map[string]json.RawMessage
	warnings string
}

// wait fails the test if a task has failed, or a host was unreachable, and the play does not ignore that.
func (p *play) wait() playResults {
	p.t.Helper()
	return p.parseResults(p.cmd.Wait())
}

func (p *play) parseResults(exit error) playResults {
	p.t.Helper()
	var report struct {
		Plays []struct {
			Tasks []struct {
				Task  struct{ Name string }
				Hosts map[string]json.RawMessage
			}
		}
	}
	if exit != nil || json.Unmarshal(p.stdout.Bytes(), &report) != nil {
		p.t.Fatalf("the playbook ended with %v\n%.20000s\n%s", exit, &p.stdout, &p.stderr)
	}
	unwrapped := strings.Join(strings.Fields(p.stderr.String()), " ") // before 2.19, Ansible wraps a warning's lines
	results := playResults{p.t, map[string]map[string]json.RawMessage{}, unwrapped}
	for _, played := range report.Plays {
		for _, task := range played.Tasks {
			results.byTask[task.Task.Name] = task.Hosts
			for host := range task.Hosts {
				results.warnings += results.on(host, task.Task.Name).warnings()
			}
		}
	}
	return results
}

func (r playResults) of(task string) hostResult { return r.on("app", task) }

func (r playResults) on(host, task string) hostResult {
	r.t.Helper()
	text := r.byTask[task][host]
	var got hostResult
	if err := json.Unmarshal(text, &got); err != nil {
		r.t.Fatalf("the task %q on the host %s: %v: %.3000s", task, host, err, text)
	}
	got.t, got.raw = r.t, string(text)
	return got
}

// outputs returns the exit code, stdout and stderr.
func (r hostResult) outputs() string {
	if r.RC == nil {
		return "no rc: " + r.raw
	}
	return fmt.Sprintf("%d %q %q", *r.RC, r.Stdout, r.Stderr)
}
