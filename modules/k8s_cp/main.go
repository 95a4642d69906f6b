// Command k8s_cp is the Ansible module that copies files to and from a pod.
package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/internal/transfer"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/fanout"
	"ferry.kube/modules/internal/paths"
)

type options struct {
	kube.Connection
	ansible.Logging
	target.Selection
	transfer.Options
	RemotePath   string  `option:"remote_path,required"`
	ContentIsB64 bool    `option:"content_is_b64" default:"false"`
	HelperImage  string  `option:"helper_image"`
	LocalPath    *string `option:"local_path,path"`
	Content      *string `option:"content"`
	State        string  `option:"state" default:"to_pod" choices:"to_pod,from_pod"`
}

func (o options) Validate() error {
	switch {
	case o.LocalPath != nil && o.Content != nil:
		return errors.New("parameters are mutually exclusive: local_path|content")
	case o.LocalPath == nil && o.Content == nil:
		return errors.New("one of the following is required: local_path, content")
	case o.LocalPath == nil && o.State == "from_pod":
		return errors.New("state is from_pod but all of the following are missing: local_path")
	case !isPath(o.RemotePath):
		return errors.New("remote_path must not be empty or hold a NUL character")
	case o.LocalPath != nil && !isPath(*o.LocalPath):
		return errors.New("local_path must not be empty or hold a NUL character")
	}
	if _, err := o.content(); err != nil {
		return err
	}
	return cmp.Or(o.Selection.Validate(), o.Options.Validate(),
		paths.CheckLength("remote_path", &o.RemotePath), paths.CheckLength("local_path", o.LocalPath))
}

func (o options) content() (string, error) {
	switch {
	case o.Content == nil:
		return "", nil
	case !o.ContentIsB64:
		return *o.Content, nil
	}
	// YAML folds a long text with spaces, and tokens often come without their padding.
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(strings.TrimPrefix(*o.Content, "\uFEFF")), ""), "="))
	if err != nil {
		return "", fmt.Errorf("content_is_b64 is set, but content is not base64: %w", err)
	}
	return string(data), nil
}

func isPath(s string) bool { return s != "" && !strings.Contains(s, "\x00") }

func main() { ansible.Main("k8s_cp", run) }

func run(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	result, err := o.findAndCopy(ctx, task)
	return fanout.Complete(o.Selection, result), err
}

func (o options) findAndCopy(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	client, err := connect.Client(task, o.Connection)
	if err != nil {
		return nil, err
	}
	containers, err := target.Finder{Selection: o.Selection, API: client, Use: target.ForCopy, Log: task.Log, Warn: task.Warn}.Find(ctx)
	if err != nil {
		return o.failure("pod "+o.Subject(), false, err)
	}
	created, err := o.prepareDownloads(task.CheckMode)
	if err != nil {
		return nil, fmt.Errorf("Failed to copy object due to: local_path cannot be created: %w", err)
	}
	result, err := fanout.Run(ctx, task, o.Selection, containers, func(ctx context.Context, job fanout.Job) (ansible.Result, error) {
		return o.copyIn(ctx, task, client, job)
	})
	result["changed"] = created || result["changed"] == true
	addDiffs(result)
	return result, err
}

func (o options) downloadsPerPod() bool { return o.AllPods && o.State == "from_pod" }

// prepareDownloads makes the directory that all pods' downloads share. Each would otherwise stage it for itself,
// and only one could put it in place.
func (o options) prepareDownloads(checkMode bool) (created bool, err error) {
	if !o.downloadsPerPod() || checkMode {
		return false, nil
	}
	_, absent := os.Stat(*o.LocalPath)
	return absent != nil, os.MkdirAll(*o.LocalPath, 0o777)
}

func (o options) copyIn(ctx context.Context, task *ansible.Task, client *kube.Client, job fanout.Job) (ansible.Result, error) {
	subject := "pod " + job.Namespace + "/" + job.Pod
	// A role that may exec but not read pods can copy all the same.
	unreadable, isUnreadable := errors.AsType[*target.UnreadableError](job.Problem)
	if job.Problem != nil && (!isUnreadable || !unreadable.Forbidden()) {
		return o.failure(subject, false, job.Problem)
	}
	copier := transfer.Copier{
		Options: o.Options, Runner: job.Runner(client, job.Name), Fate: job.Fate, Volume: job.VolumeAt,
		CheckMode: task.CheckMode, Diff: task.Diff, Log: job.Log, Warn: job.Warn,
	}
	if image := strings.TrimSpace(o.HelperImage); image != "" {
		var extender target.Extender
		if !task.CheckMode { // an ephemeral container cannot be removed
			extender = client
		}
		copier.Helper = func(ctx context.Context, as *target.User) (stream.Runner, target.Helper, error) {
			helper, err := job.Helper(ctx, extender, image, as)
			return job.Runner(client, helper.Name), helper, err
		}
	}
	if o.downloadsPerPod() {
		o.LocalPath = new(strings.TrimSuffix(*o.LocalPath, "/") + "/" + job.Pod + "/")
	}
	outcome, summary, err := o.copy(ctx, copier)
	if errors.Is(err, target.ErrNoHelper) {
		job.Warn(fmt.Sprintf("%v, and check mode adds none; so the files were not compared, and a change is assumed", err))
		return ansible.Result{"changed": true, "result": summary}, nil
	}
	if isUnreadable && !stream.Started(err) {
		job.Warn(fmt.Sprintf("the copy was tried without reading the pod, and could not start: %v", err))
		err = unreadable
	}
	if err != nil {
		return o.failure(subject, outcome.Changed, err)
	}
	return success(outcome, summary), nil
}

func (o options) copy(ctx context.Context, copier transfer.Copier) (outcome transfer.Outcome, summary string, err error) {
	switch {
	case o.State == "from_pod":
		outcome, err = copier.Pull(ctx, o.RemotePath, *o.LocalPath)
		return outcome, o.RemotePath + " successfully copied locally into " + *o.LocalPath, err
	case o.Content != nil:
		content, _ := o.content() // Validate has checked it
		outcome, err = copier.PushContent(ctx, content, o.RemotePath)
		return outcome, "Content successfully copied into " + o.RemotePath + " on remote Pod", err
	default:
		outcome, err = copier.Push(ctx, *o.LocalPath, o.RemotePath)
		return outcome, *o.LocalPath + " successfully copied into remote Pod into " + o.RemotePath, err
	}
}
