package ansible

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Plugin is a process that works for a connection or an inventory plugin. It has a Task's options, warnings, masking
// and log, but prints no result.
type Plugin struct {
	*Task
	stderr *divertedStderr
}

// Report is what a Plugin tells its Python side of one request, without secrets.
type Report struct {
	Error    string   `json:"error,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// StartPlugin logs as FERRY_LOG_FILE and FERRY_LOG_LEVEL say.
func StartPlugin(name string) (*Plugin, error) {
	task := newTask(name)
	task.subject = "plugin"
	task.openLog(Logging{}.level(task.Warn), Logging{}.path(), origin{})
	stderr, err := divertStderr(task.Log)
	return &Plugin{Task: task, stderr: stderr}, err
}

// Decode fills an options struct from a JSON object, by the rules for a module's options.
func (t *Task) Decode(object []byte, options any) error {
	var args map[string]value
	if err := json.Unmarshal(object, &args); err != nil {
		return fmt.Errorf("the options must be one JSON object: %w", err)
	}
	return t.decode(args, options)
}

// Report takes the warnings since the last call. failure may be nil. As a plugin has no result with a log, what a
// credential plugin has printed follows the failure's text.
func (p *Plugin) Report(failure error) Report {
	var report Report
	if failure != nil {
		report.Error = failure.Error()
	}
	if lines := p.stderr.take(); failure != nil && len(lines) > 0 {
		report.Error += "\nstderr: " + strings.Join(lastN(lines, briefRecords), "\n")
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	hidden := p.secrets.with(p.credentials...)
	report.Error = hidden.maskWithin(report.Error)
	for _, warning := range p.warnings {
		report.Warnings = append(report.Warnings, hidden.maskWithin(warning))
	}
	p.warnings = nil
	return report
}

// CloseLog waits until the log file is written. No request is left that could report a failure of that.
func (p *Plugin) CloseLog() { _ = p.recorder.close() }
