package main

import (
	"fmt"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/transfer"
	"ferry.kube/modules/internal/fanout"
	"ferry.kube/modules/internal/message"
)

// maxChangedFiles keeps the result of a large tree small enough for Ansible.
const maxChangedFiles = 1000

func resultOf(copied transfer.Result, summary string) ansible.Result {
	listed := min(len(copied.ChangedFiles), maxChangedFiles)
	result := ansible.Result{
		"changed":               copied.Changed,
		"result":                summary,
		"files":                 copied.Files,
		"bytes":                 copied.Bytes,
		"bytes_transferred":     copied.BytesTransferred,
		"bytes_reused":          copied.BytesReused,
		"deleted":               copied.Deleted,
		"changed_files":         append([]string{}, copied.ChangedFiles[:listed]...),
		"changed_files_omitted": len(copied.ChangedFiles) - listed,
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

// addBackups is for a failure too, after which they are needed most.
func addBackups(result ansible.Result, copied transfer.Result) {
	if copied.SourceIsDir {
		result["backup_files"] = append([]string{}, copied.Backups...)
	} else if len(copied.Backups) > 0 {
		result["backup_file"] = copied.Backups[0]
	}
}

// addPodDiffs repeats the pods' diffs at the top of the result, the only place where Ansible shows one. Equal diffs are
// shown once, so that a pod which differs from the others stands out.
func addPodDiffs(result ansible.Result) {
	pods, _ := result["pods"].([]ansible.Result)
	diffAsText := func(pod ansible.Result) string { return fmt.Sprintf("%q", pod["diff"]) }
	var all []map[string]string
	for _, group := range message.GroupByCause(pods, diffAsText) {
		if diff, ok := group.Items[0]["diff"].([]map[string]string); ok {
			all = append(all, map[string]string{"prepared": diffHeading(group.Items)})
			all = append(all, diff...)
		}
	}
	if all != nil {
		result["diff"] = all
	}
}

func diffHeading(pods []ansible.Result) string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod["pod"].(string))
	}
	if len(names) == 1 {
		return "pod " + names[0] + ":\n"
	}
	return "pods " + fanout.NamePods(names) + ":\n"
}
