// Command k8s_cp is the Ansible module that copies files to and from a pod.
package main

import (
	"context"
	"fmt"
	"os"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/fanout"
)

func main() { ansible.Main("k8s_cp", run) }

func run(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	result, err := findPodsAndCopy(ctx, task, o)
	return fanout.Complete(o.Selection, result), err
}

func findPodsAndCopy(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	if o.IsEmpty() {
		return nil, nil
	}
	client, err := connect.Client(task, o.Connection)
	if err != nil {
		return nil, err
	}
	containers, err := fanout.Find(ctx, task, client, o.Selection, target.ForCopy)
	if err != nil {
		return wording{isDownload: o.isDownload(), warn: task.Warn}.failure("pod "+o.Subject(), false, err)
	}
	created, err := makeSharedDownloadDir(o, task.CheckMode)
	if err != nil {
		return nil, fmt.Errorf("Failed to copy object due to: local_path cannot be created: %w", err)
	}

	shared := newTaskShared(o)
	copyInPod := func(ctx context.Context, job fanout.Job) (ansible.Result, error) {
		return newPodCopy(task, o, client, job, shared).run(ctx)
	}
	result, err := fanout.Run(ctx, task, o.Selection, containers, copyInPod)
	if created {
		result["changed"] = true
	}
	addPodDiffs(result)
	return result, err
}

func (o options) downloadsPerPod() bool { return o.IsForSeveral() && o.isDownload() }

// makeSharedDownloadDir makes the directory that all pods' downloads go into. Each would otherwise stage it for
// itself, and only one could put it in place.
func makeSharedDownloadDir(o options, checkMode bool) (created bool, err error) {
	if !o.downloadsPerPod() || checkMode {
		return false, nil
	}
	_, statErr := os.Stat(*o.LocalPath)
	return statErr != nil, os.MkdirAll(*o.LocalPath, 0o777)
}
