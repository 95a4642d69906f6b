package ansible

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
)

// Result holds a module's return values. Task adds failed, msg, warnings and log. A value may be a
// []Result, of parts that have such keys of their own.
type Result map[string]any

// Skipped is the key by which a module has its action plugin report the task as skipped. ansible-core 2.22
// deprecates "skipped" in a module's own result.
const Skipped = "ferry_kube_skipped"

// warningMessage is the message of the log record that repeats a warning.
const warningMessage = "warning"

// wholeLogVerbosity is Ansible's -vvv, from which every result has the log.
const wholeLogVerbosity = 3

// Task is one run of a module. Its methods are safe for concurrent use.
type Task struct {
	CheckMode bool
	Diff      bool
	Log       hclog.Logger

	module      string
	subject     string // "module" or "plugin", for messages
	began       time.Time
	recorder    recorder
	progressLog hclog.Logger

	mu          sync.Mutex
	origin      origin
	noLog       bool
	verbosity   int
	warnings    []string
	secrets     secrets
	credentials secrets
	inOutput    secrets // masked only where a command's output is shown
	quotes      secrets // of a command's output in messages, which are masked only in the log
}

// newTask logs nothing until begin.
func newTask(module string) *Task {
	t := &Task{module: module, subject: "module", began: time.Now()}
	t.recorder.secrets = t.logSecrets
	t.Log = hclog.New(&hclog.LoggerOptions{Name: module, Level: hclog.Off, JSONFormat: true, Output: &t.recorder})
	t.progressLog = hclog.New(&hclog.LoggerOptions{
		Name: module, Level: hclog.Off, JSONFormat: true, Output: progressWriter{&t.recorder},
	})
	return t
}

// Warn adds a warning to the result and the log, once.
func (t *Task) Warn(warning string) {
	t.mu.Lock()
	isNew := !slices.Contains(t.warnings, warning)
	if isNew {
		t.warnings = append(t.warnings, warning)
	}
	t.mu.Unlock()
	if isNew {
		t.Log.Warn(warningMessage, "detail", warning)
	}
}

// Mask hides secrets that the task was given in the whole result, as Ansible's no_log does.
func (t *Task) Mask(values ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.secrets = t.secrets.with(values...)
}

// MaskDiagnostics hides a credential that the module came across in msg, warnings and log. It is left in
// return values: a command that prints the service account's token was run to get it.
func (t *Task) MaskDiagnostics(credential string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.credentials = t.credentials.with(credential)
}

func (t *Task) logSecrets() secrets {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.secrets.with(slices.Concat(t.credentials, t.quotes)...)
}

// load reads the args file into options and takes Ansible's own keys from it.
func (t *Task) load(path string, options any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the args file: %w", err)
	}
	var args map[string]value
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &args); err != nil {
		return fmt.Errorf("the args file %s must hold one JSON object: %w", path, err)
	}
	if err := t.loadInternalArgs(args); err != nil {
		return err
	}
	return t.decode(args, options)
}

// loadInternalArgs takes the keys that Ansible and the action plugin add to a task's options. After an error it
// still keeps those that it could read, as no_log must hold for the failure too.
func (t *Task) loadInternalArgs(args map[string]value) error {
	var internal struct {
		CheckMode bool   `option:"_ansible_check_mode"`
		Diff      bool   `option:"_ansible_diff"`
		Verbosity int    `option:"_ansible_verbosity"`
		Module    string `option:"_ansible_module_name"`
		NoLog     bool   `option:"_ansible_no_log"`
		Origin    origin `option:"_ansible_ferry_kube"`
	}
	internalArgs := maps.Clone(args)
	maps.DeleteFunc(internalArgs, func(name string, _ value) bool { return !isAnsibleKey(name) })
	err := t.decode(internalArgs, &internal)

	t.mu.Lock()
	defer t.mu.Unlock()
	t.module = cmp.Or(internal.Module, t.module)
	t.CheckMode = internal.CheckMode
	t.Diff = internal.Diff
	t.verbosity = internal.Verbosity
	t.origin = internal.Origin
	t.noLog = internal.NoLog
	if internal.Origin.NoLog != nil {
		t.noLog = *internal.Origin.NoLog
	}
	return err
}

// HostOptions returns those of the connection plugin as JSON, if the task is to use its host's connection. Otherwise it
// returns nil.
func (t *Task) HostOptions() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.origin.HostOptions == nil {
		return nil
	}
	object, _ := json.Marshal(t.origin.HostOptions) // it has come from JSON
	return object
}

// begin starts the log, with what load has found out. That may be nothing.
func (t *Task) begin(o Logging) {
	level := o.level(t.Warn)
	t.mu.Lock()
	if debugLogsWanted() {
		t.verbosity = wholeLogVerbosity
	}
	from := t.origin
	noLog := t.noLog
	earlyWarnings := slices.Clone(t.warnings)
	t.mu.Unlock()
	if noLog {
		return
	}
	t.openLog(level, o.path(), from)
	t.Log.Info("module started", "check_mode", t.CheckMode)
	for _, warning := range earlyWarnings {
		t.Log.Warn(warningMessage, "detail", warning)
	}
}

func (t *Task) openLog(level hclog.Level, path string, from origin) {
	t.recorder.open(level, path, from)
	t.Log.SetLevel(level)
	t.progressLog.SetLevel(hclog.Info)
}

// end completes the log.
func (t *Task) end(result Result, failure error) {
	log := t.Log.With("duration", time.Since(t.began).Seconds(), "changed", result["changed"] == true)
	switch {
	case failure != nil:
		log.Error("module ended", "status", "failed", "error", failure.Error())
	case result[Skipped] == true:
		log.Info("module ended", "status", "skipped")
	case result["changed"] == true:
		log.Info("module ended", "status", "changed")
	default:
		log.Info("module ended", "status", "ok")
	}
	if err := t.recorder.close(); err != nil {
		t.Warn(err.Error())
	}
}

// print writes the one JSON object that Ansible reads.
func (t *Task) print(w io.Writer, result Result, failure error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := Result{"changed": false}
	maps.Copy(all, result)
	if failure != nil {
		all["failed"] = true
		all["msg"] = failure.Error()
	}
	if len(t.warnings) > 0 {
		all["warnings"] = t.warnings
	}
	switch {
	case t.verbosity >= wholeLogVerbosity:
		all["log"] = t.recorder.last(recordsKept)
	case failure != nil && t.verbosity > 0:
		all["log"] = t.recorder.last(recordsOnFailure)
	case failure != nil:
		all["log"] = t.recorder.brief()
	}
	out, err := all.masked(t.secrets, t.secrets.with(t.credentials...))
	if err != nil {
		out = Result{"changed": all["changed"], "failed": true, "msg": "internal error: " + err.Error()}
	}
	return writeResult(w, out)
}
