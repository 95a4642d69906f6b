//go:build integration

// Package integration tests the installed collection on a real cluster: the modules without Ansible, and the connection
// and the inventory through it.
// Run it with "make integration".
// The cluster is set up and read with kubectl and plain API calls, never with the code under test.
package integration

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

var (
	// kubeconfig is for the tasks under test. It may lead through a proxy.
	kubeconfig = os.Getenv("FERRY_TEST_KUBECONFIG")
	// directKubeconfig is for setting the cluster up and reading it.
	directKubeconfig = os.Getenv("FERRY_TEST_DIRECT_KUBECONFIG")
)

func TestMain(m *testing.M) {
	if kubeconfig == "" {
		fmt.Fprintln(os.Stderr, "these tests drain nodes, so they run only through make integration")
		os.Exit(2)
	}
	syscall.Umask(0o022)
	os.Exit(m.Run())
}

type args = map[string]any

func merged(layers ...args) args {
	all := args{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

func contains(t testing.TB, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q: %s", what, part, got)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

type result struct {
	Changed, Failed             bool
	Skipped                     bool `json:"ferry_kube_skipped"`
	Log                         json.RawMessage
	Msg, Result, Stdout, Stderr string
	RC                          *int
	ReturnCode                  *int `json:"return_code"`
	Status                      int
	Reason                      string
	Warnings, Deleted           []string
	Files, Bytes, Size          int
	Dest, Mode, Checksum        string
	Diff                        []map[string]string
	Cmd                         []string
	Start, End, Delta           string
	Pod, Container              string
	Pods                        []result
	TimedOut                    struct{ Period int }

	BytesTransferred    int      `json:"bytes_transferred"`
	BytesReused         int      `json:"bytes_reused"`
	NotTried            bool     `json:"skipped"`
	SourcePod           string   `json:"source_pod"`
	ChangedPods         []string `json:"changed_pods"`
	ChangedFiles        []string `json:"changed_files"`
	ChangedFilesOmitted int      `json:"changed_files_omitted"`
	BackupFile          string   `json:"backup_file"`
	BackupFiles         []string `json:"backup_files"`
	ExitStatus          int      `json:"exit_status"`

	Evicted, Ignored, Remaining, Returned, Blockers entries
	WasCordoned                                     *bool `json:"was_cordoned"`
	Nodes                                           []args

	t   testing.TB
	raw string
}

func (r result) succeeded() result {
	r.t.Helper()
	if r.Failed {
		r.t.Fatalf("the task failed: %.3000s", r.raw)
	}
	return r
}

// changed checks that the task succeeded, and whether it changed anything.
func (r result) changed(want bool) result {
	r.t.Helper()
	if r.succeeded().Changed != want {
		r.t.Errorf("changed is %v: %.3000s", r.Changed, r.raw)
	}
	return r
}

// failedWith checks for parts of the message.
func (r result) failedWith(parts ...string) result {
	r.t.Helper()
	if !r.Failed {
		r.t.Fatalf("the task succeeded: %.3000s", r.raw)
	}
	contains(r.t, "msg", r.Msg, parts...)
	return r
}

func (r result) warnings() string { return strings.Join(r.Warnings, "\n") }

// task is a running module's executable, without Ansible.
type task struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func installed(path ...string) string {
	collection := filepath.Join(os.Getenv("ANSIBLE_COLLECTIONS_PATH"), "ansible_collections/ferry/kube")
	return filepath.Join(collection, filepath.Join(path...))
}

func executable(module string) string {
	return installed("plugins/bin", runtime.GOOS+"_"+runtime.GOARCH, module)
}

// start gives the module no connection but what its options and env say.
func start(t testing.TB, module string, options args, env ...string) *task {
	t.Helper()
	return launch(t, []string{executable(module), writeFile(t, "args", string(must(json.Marshal(options))))}, env...)
}

func launch(t testing.TB, argv []string, env ...string) *task {
	t.Helper()
	k := &task{t: t, cmd: exec.CommandContext(t.Context(), argv[0], argv[1:]...)}
	k.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	k.cmd.Stdout, k.cmd.Stderr = &k.stdout, &k.stderr
	if err := k.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return k
}

func (k *task) wait() result {
	k.t.Helper()
	return k.parseResult(k.cmd.Wait())
}

// parseResult also checks the protocol on every run: one JSON object with no undocumented key, and nothing on stderr.
func (k *task) parseResult(exit error) result {
	k.t.Helper()
	r := result{t: k.t, raw: k.stdout.String()}
	err := json.Unmarshal(k.stdout.Bytes(), &r)
	if err != nil || !utf8.ValidString(r.raw) || k.stderr.Len() > 0 || (exit != nil) != r.Failed {
		k.t.Fatalf("the protocol was broken (%v)\nstdout: %.3000s\nstderr: %s", cmp.Or(err, exit), r.raw, &k.stderr)
	}
	k.checkKeys()
	return r
}

// Ansible documents these for every module. The action plugin turns the last into skipped.
var commonKeys = []string{"changed", "diff", "failed", "msg", "warnings", "ferry_kube_skipped"}

func (k *task) checkKeys() {
	k.t.Helper()
	module := regexp.MustCompile(`k8s_(cp|drain|exec)`).FindString(strings.Join(k.cmd.Args, " "))
	var documented struct{ Return args }
	var returned map[string]json.RawMessage
	text := must(os.ReadFile(installed("plugins/modules", module+".yml")))
	if err := cmp.Or(yaml.Unmarshal(text, &documented), json.Unmarshal(k.stdout.Bytes(), &returned)); err != nil {
		k.t.Fatal(err)
	}
	for key := range returned {
		if documented.Return[key] == nil && !slices.Contains(commonKeys, key) {
			k.t.Errorf("%s returns %s, which its RETURN does not have", module, key)
		}
	}
}

// run runs a module as the cluster's administrator, unless the options say otherwise.
func run(t testing.TB, module string, options ...args) result {
	t.Helper()
	return start(t, module, merged(append([]args{{"kubeconfig": kubeconfig}}, options...)...)).wait()
}

var checkMode = args{"_ansible_check_mode": true}
