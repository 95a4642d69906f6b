package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/target"
	"ferry.kube/internal/transfer"
)

func success(outcome transfer.Outcome, summary string) ansible.Result {
	result := ansible.Result{"changed": outcome.Changed, "result": summary, "files": outcome.Files, "bytes": outcome.Bytes, "deleted": outcome.Deleted}
	if file := outcome.File; file != nil {
		result["dest"], result["size"], result["mode"] = file.Dest, file.Size, fmt.Sprintf("%04o", file.Mode)
		if file.Checksum != "" {
			result["checksum"] = file.Checksum
		}
	}
	var diff []map[string]string
	for _, text := range outcome.Diff.Texts {
		diff = append(diff, map[string]string{"before_header": text.Path, "before": text.Before, "after_header": text.Path, "after": text.After})
	}
	if lines := outcome.Diff.Lines; lines != nil {
		diff = append(diff, map[string]string{"prepared": strings.Join(lines, "\n") + "\n"})
	}
	if diff != nil {
		result["diff"] = diff
	}
	return result
}

// addDiffs repeats the pods' diffs at the top of the result, the only place where Ansible shows one.
func addDiffs(result ansible.Result) {
	var all []map[string]string
	entries, _ := result["pods"].([]ansible.Result)
	for _, entry := range entries {
		if diff, ok := entry["diff"].([]map[string]string); ok {
			all = append(append(all, map[string]string{"prepared": fmt.Sprintf("pod %s:\n", entry["pod"])}), diff...)
		}
	}
	if all != nil {
		result["diff"] = all
	}
}

// failure words an error as kubernetes.core does.
func (o options) failure(subject string, changed bool, err error) (ansible.Result, error) {
	result := ansible.Result{"changed": changed}
	if unreadable, ok := errors.AsType[*target.UnreadableError](err); ok {
		result["status"], result["reason"] = unreadable.Status, http.StatusText(unreadable.Status)
		return result, err
	}
	switch {
	case errors.As(err, new(target.UnusableError)) || errors.As(err, new(transfer.RefusedError)):
		return result, err
	case !errors.As(err, new(*transfer.ContainerError)) && (o.State == "from_pod" || !errors.As(err, new(*transfer.ReadOnlyError))):
		return result, fmt.Errorf("Failed to copy object due to: %s: %w", subject, err)
	case o.State == "from_pod":
		return result, fmt.Errorf("Failed to copy file from Pod: %w", err)
	default:
		return result, fmt.Errorf("Failed to copy local file/directory into Pod due to: %w", err)
	}
}
