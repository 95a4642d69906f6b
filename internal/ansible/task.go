package ansible

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"
)

// Result holds a module's return values. Task adds failed, msg, warnings and log. A value may be a
// []Result, of parts that have such keys of their own.
type Result map[string]any

// Task is one run of a module. Its methods are safe for concurrent use.
type Task struct {
	CheckMode bool
	Diff      bool
	Log       hclog.Logger

	module  string
	journal journal

	mu          sync.Mutex
	verbose     bool
	warnings    []string
	secrets     secrets
	credentials secrets
}

func newTask(module string) *Task {
	t := &Task{module: module}
	t.Log = hclog.New(&hclog.LoggerOptions{Name: module, Level: hclog.Debug, JSONFormat: true, Output: &t.journal})
	return t
}

// Warn adds a warning to the result, once.
func (t *Task) Warn(warning string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.warnings, warning) {
		t.warnings = append(t.warnings, warning)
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
	var own struct {
		CheckMode bool   `option:"_ansible_check_mode"`
		Diff      bool   `option:"_ansible_diff"`
		Verbosity int    `option:"_ansible_verbosity"`
		Module    string `option:"_ansible_module_name"`
	}
	ownArgs := maps.Clone(args)
	maps.DeleteFunc(ownArgs, func(name string, _ value) bool { return !isAnsibleKey(name) })
	if err := t.decode(ownArgs, &own); err != nil {
		return err
	}
	if own.Module != "" {
		t.module = own.Module
	}
	t.mu.Lock()
	t.CheckMode, t.Diff, t.verbose = own.CheckMode, own.Diff, own.Verbosity >= 3
	t.mu.Unlock()
	return t.decode(args, options)
}

// print writes the one JSON object that Ansible reads.
func (t *Task) print(w io.Writer, result Result, failure error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := Result{"changed": false}
	maps.Copy(all, result)
	if failure != nil {
		all["failed"], all["msg"] = true, failure.Error()
	}
	if len(t.warnings) > 0 {
		all["warnings"] = t.warnings
	}
	if records := t.journal.last(t.recordsShown(failure)); len(records) > 0 {
		all["log"] = records
	}
	out, err := all.masked(t.secrets, t.secrets.with(t.credentials...))
	if err != nil {
		out = Result{"changed": all["changed"], "failed": true, "msg": "internal error: " + err.Error()}
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(out)
}

func (t *Task) recordsShown(failure error) int {
	switch {
	case t.verbose:
		return recordsKept
	case failure != nil:
		return recordsOnFailure
	default:
		return 0
	}
}
