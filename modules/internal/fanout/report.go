package fanout

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"ferry.kube/internal/ansible"
	"ferry.kube/modules/internal/message"
)

// A message names this many causes, and pods for each. The entries of pods in the result have the rest.
const (
	maxCausesShown = 5
	maxPodsShown   = 20
)

// podReport is how the work in one pod went.
type podReport struct {
	pod    string
	result ansible.Result
	err    error

	mu       sync.Mutex
	warnings []string
}

func (r *podReport) warn(warning string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

// entry returns the pod's item in the result's pods.
func (r *podReport) entry() ansible.Result {
	entry := ansible.Result{}
	maps.Copy(entry, r.result)
	entry["failed"] = r.err != nil
	if r.err != nil {
		entry["msg"] = message.Explain(r.err).Error()
	}
	if len(r.warnings) > 0 {
		entry["warnings"] = r.warnings
	}
	return entry
}

func combineResults(reports []*podReport) ansible.Result {
	var entries []ansible.Result
	changed := false
	for _, report := range reports {
		entries = append(entries, report.entry())
		if report.result["changed"] == true {
			changed = true
		}
	}
	return ansible.Result{"changed": changed, "pods": entries}
}

// combineErrors returns nil if no pod has failed.
func combineErrors(reports []*podReport) error {
	var failures []podMessage
	for _, report := range reports {
		if report.err != nil {
			cause := cmp.Or(errors.Unwrap(report.err), report.err)
			failures = append(failures, podMessage{pod: report.pod, text: message.Explain(cause).Error()})
		}
	}
	if len(failures) == 0 {
		return nil
	}
	var lines []string
	var notShown []podMessage
	for i, group := range groupByText(failures) {
		if i < maxCausesShown {
			lines = append(lines, namePods(group.Items)+": "+group.Cause)
		} else {
			notShown = append(notShown, group.Items...)
		}
	}
	if len(notShown) > 0 {
		lines = append(lines, namePods(notShown)+": see pods in the result")
	}
	// message.Sentences would capitalize the pods' names.
	for i, line := range lines {
		lines[i] = message.Paragraph(line)
	}
	return fmt.Errorf("%d of %d pods failed. %s", len(failures), len(reports), strings.Join(lines, " "))
}

// groupWarnings returns each warning once, with the pods that it is about.
func groupWarnings(reports []*podReport) []string {
	var warnings []podMessage
	for _, report := range reports {
		for _, warning := range report.warnings {
			warnings = append(warnings, podMessage{pod: report.pod, text: warning})
		}
	}
	var lines []string
	for _, group := range groupByText(warnings) {
		lines = append(lines, namePods(group.Items)+": "+group.Cause)
	}
	return lines
}

// podMessage is a warning about one pod, or the cause of its failure.
type podMessage struct{ pod, text string }

func groupByText(messages []podMessage) []message.Group[string, podMessage] {
	return message.GroupByCause(messages, func(m podMessage) string { return m.text })
}

func namePods(messages []podMessage) string {
	pods := make([]string, len(messages))
	for i, m := range messages {
		pods[i] = m.pod
	}
	return message.Some(pods, maxPodsShown)
}
