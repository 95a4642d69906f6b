package main

import (
	"fmt"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/transfer"
)

func resultOf(copied transfer.Result, summary string) ansible.Result {
	result := ansible.Result{
		"changed": copied.Changed,
		"result":  summary,
		"files":   copied.Files,
		"bytes":   copied.Bytes,
		"deleted": copied.Deleted,
	}
	if file := copied.File; file != nil {
		result["dest"] = file.Path
		result["size"] = file.Size
		result["mode"] = fmt.Sprintf("%04o", file.Mode)
		if file.Checksum != "" {
			result["checksum"] = file.Checksum
		}
	}
	if diff := diffOf(copied.Changes); diff != nil {
		result["diff"] = diff
	}
	return result
}

// addPodDiffs repeats the pods' diffs at the top of the result, the only place where Ansible shows one.
func addPodDiffs(result ansible.Result) {
	var all []map[string]string
	pods, _ := result["pods"].([]ansible.Result)
	for _, pod := range pods {
		if diff, ok := pod["diff"].([]map[string]string); ok {
			all = append(all, map[string]string{"prepared": fmt.Sprintf("pod %s:\n", pod["pod"])})
			all = append(all, diff...)
		}
	}
	if all != nil {
		result["diff"] = all
	}
}
