// Command k8s_cp is the Ansible module that copies files to and from a pod.
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/fstree"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/fanout"
)

func main() { ansible.Main("k8s_cp", run) }

func run(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	go limitHeapGrowth(ctx)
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
	clientOfSource, err := sourceClient(task, o, client)
	if err != nil {
		return nil, err
	}
	containers, err := fanout.Find(ctx, task, client, o.Selection, target.ForCopy)
	if err != nil {
		words := wording{isSource: o.isDownload(), isPodToPod: o.Source != nil, warn: task.Warn}
		return words.failure(subjectOf(o.Selection), false, err)
	}
	if o.Source == nil {
		return newTaskCopy(task, o, client, nil).runInAll(ctx, containers)
	}

	source, result, err := findSource(ctx, task, o, clientOfSource, containers)
	if err != nil {
		return result, err
	}
	defer source.close(ctx)
	if o.AllPods {
		containers = source.otherReplicas(containers)
	}
	if len(containers) == 0 {
		task.Warn("Nothing was copied, as the source " + source.job.Pod + " is the only pod that the task has found.")
	}
	result, err = newTaskCopy(task, o, client, source).runInAll(ctx, containers)
	result["source_pod"] = source.job.Pod
	return result, err
}

// subjectOf names an end that has not been found, as the task does.
func subjectOf(selection fanout.Selection) string {
	if _, claim, isClaim := strings.Cut(selection.FirstClaim(), "/"); isClaim {
		return "claim " + claim
	}
	return "pod " + selection.Subject()
}

func (t taskCopy) runInAll(ctx context.Context, containers []target.Container) (ansible.Result, error) {
	created, err := t.makeSharedDownloadDirs(containers)
	if err != nil {
		return ansible.Result{}, fmt.Errorf("Failed to copy object due to: local_path cannot be created: %w", err)
	}
	result, err := fanout.Run(ctx, t.task, t.options.Selection, containers, t.runIn)
	if created {
		result["changed"] = true
	}
	addPodDiffs(result)
	return result, err
}

func (o options) downloadsPerPod() bool { return o.IsForSeveral() && o.isDownload() }

// makeSharedDownloadDirs makes the directory that all pods' downloads go into, and that of the claims in it. Each
// would otherwise stage it for itself, and only one could put it in place.
func (t taskCopy) makeSharedDownloadDirs(containers []target.Container) (created bool, _ error) {
	if !t.options.downloadsPerPod() || t.task.CheckMode {
		return false, nil
	}
	dirs := []string{*t.options.LocalPath}
	for _, container := range containers {
		if container.Claim != nil {
			parent, _ := fstree.Split(t.options.downloadDirOf(container))
			dirs = append(dirs, parent)
		}
	}
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err != nil {
			created = true
		}
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return created, err
		}
	}
	return created, nil
}
