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
	pod      string
	result   ansible.Result
	err      error
	notTried error // why the work was not begun, which is no failure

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
	if r.notTried != nil {
		entry["skipped"] = true
		entry["msg"] = r.notTried.Error()
	}
	if len(r.warnings) > 0 {
		entry["warnings"] = r.warnings
	}
	return entry
}

func combineResults(reports []*podReport) ansible.Result {
	entries := make([]ansible.Result, len(reports))
	for i, report := range reports {
		entries[i] = report.entry()
	}
	changed := changedPods(entries...)
	return ansible.Result{"changed": len(changed) > 0, changedPodsKey: changed, "pods": entries}
}

const changedPodsKey = "changed_pods"

// changedPods never returns nil, which would not be a list in the result.
func changedPods(results ...ansible.Result) []string {
	names := []string{}
	for _, result := range results {
		if result["changed"] == true {
			names = append(names, result["pod"].(string))
		}
	}
	return names
}

// combineErrors returns nil if no pod has failed.
func combineErrors(reports []*podReport) error {
	var failures, notTried []podMessage
	for _, report := range reports {
		if report.err != nil {
			cause := cmp.Or(errors.Unwrap(report.err), report.err)
			failures = append(failures, podMessage{pod: report.pod, text: message.Explain(cause).Error()})
		}
		if report.notTried != nil {
			notTried = append(notTried, podMessage{pod: report.pod, text: report.notTried.Error()})
		}
	}
	if len(failures) == 0 {
		return nil
	}
	var lines []string
	var notShown []podMessage
	for i, group := range groupByText(failures) {
		if i < maxCausesShown {
			lines = append(lines, podsOf(group.Items)+": "+group.Cause)
		} else {
			notShown = append(notShown, group.Items...)
		}
	}
	if len(notShown) > 0 {
		lines = append(lines, podsOf(notShown)+": see pods in the result")
	}
	if len(notTried) > 0 {
		lines = append(lines, podsOf(notTried)+": "+notTried[0].text)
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
		lines = append(lines, podsOf(group.Items)+": "+group.Cause)
	}
	return lines
}

// podMessage is a warning about one pod, or the cause of its failure.
type podMessage struct{ pod, text string }

func groupByText(messages []podMessage) []message.Group[string, podMessage] {
	return message.GroupByCause(messages, func(m podMessage) string { return m.text })
}

func podsOf(messages []podMessage) string {
	pods := make([]string, len(messages))
	for i, m := range messages {
		pods[i] = m.pod
	}
	return NamePods(pods)
}

// NamePods lists pods for a message.
func NamePods(pods []string) string { return message.Some(pods, maxPodsShown) }
