package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/fstree/localfs"
	"ferry.kube/internal/fstree/podfs"
	"ferry.kube/internal/helper"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/internal/transfer"
	"ferry.kube/modules/internal/fanout"
	"ferry.kube/modules/internal/message"
)

// podCopy is the task's work in one pod.
type podCopy struct {
	task    *ansible.Task
	options options
	client  *kube.Client
	job     fanout.Job
	wording wording
	helper  *helper.Dialer // nil without helper_image
}

func newPodCopy(task *ansible.Task, o options, client *kube.Client, job fanout.Job) podCopy {
	if o.downloadsPerPod() {
		o.LocalPath = new(strings.TrimSuffix(*o.LocalPath, "/") + "/" + job.Pod + "/")
	}
	words := wording{isDownload: o.isDownload(), volumeAt: job.VolumeAt, warn: job.Warn}
	dialer := job.HelperDialer(client, o.HelperImage)
	return podCopy{task: task, options: o, client: client, job: job, wording: words, helper: dialer}
}

func (c podCopy) run(ctx context.Context) (ansible.Result, error) {
	subject := "pod " + c.job.Namespace + "/" + c.job.Pod
	// A role that may exec but not get pods can copy all the same.
	unreadablePod, isUnreadable := errors.AsType[*target.UnreadableError](c.job.Problem)
	mayTryAnyway := isUnreadable && unreadablePod.Status == http.StatusForbidden
	if c.job.Problem != nil && !mayTryAnyway {
		return c.wording.unusableContainer(subject, c.job.Problem)
	}

	copied, err := c.copy(ctx)
	if errors.Is(err, target.ErrNoHelper) {
		c.warn(fmt.Errorf("%w, and check mode adds none; so the files were not compared, and a change is assumed", err))
		return ansible.Result{"changed": true, "result": c.summary()}, nil
	}
	if isUnreadable && !stream.Started(err) {
		c.warn(fmt.Errorf("the copy was tried without reading the pod, and could not start: %w", err))
		err = unreadablePod
	}
	if !copied.Changed { // otherwise the error must still tell what has become of the files
		err = c.job.Diagnose(ctx, err)
	}
	if err != nil {
		return c.wording.failure(subject, copied.Changed, err)
	}
	return resultOf(copied, c.summary()), nil
}

func (c podCopy) copy(ctx context.Context) (transfer.Result, error) {
	src, dst, err := c.ends()
	if err != nil {
		return transfer.Result{}, err
	}
	reporter := c.job.NewProgressReporter()
	defer reporter.Stop()

	options, _ := c.options.copyOptions() // Validate has checked them
	options.DryRun = c.task.CheckMode
	if c.task.Diff {
		options.Diff = &diffLimits
	}
	options.Log = c.log()
	options.Warn = c.warn
	options.OnProgress = func(event transfer.Progress) {
		reporter.Set(func() ansible.Progress { return c.wording.progress(event) })
	}
	return transfer.Copy(ctx, src, dst, options)
}

// ends returns the two trees of the copy, with the path in each.
func (c podCopy) ends() (src transfer.Source, dst transfer.Destination, err error) {
	o, pod := c.options, c.podTree()
	if o.isDownload() {
		src = transfer.Source{Tree: pod, Path: o.RemotePath}
		dst = transfer.Destination{Tree: &localfs.Destination{}, Path: localfs.FollowLinks(*o.LocalPath)}
		return src, dst, nil
	}
	dst = transfer.Destination{Tree: pod, Path: o.RemotePath}
	if o.Content != nil {
		content, _ := o.content() // Validate has checked it
		return transfer.Source{Tree: localfs.Text(content), Path: "content"}, dst, nil
	}
	local := &localfs.Source{}
	_, err = local.FindRoot(*o.LocalPath) // a wrong path fails before a stream is opened
	return transfer.Source{Tree: local, Path: *o.LocalPath}, dst, err
}

func (c podCopy) podTree() *podfs.FS {
	return podfs.New(podfs.Config{
		Runner:      c.job.Runner(c.client, c.job.Name),
		State:       c.job.CurrentState,
		Helper:      c.helper,
		Compression: compressions[c.options.Compress],
		Log:         c.log(),
		Warn:        c.warn,
	})
}

func (c podCopy) log() hclog.Logger { return message.Logger(c.job.Log, c.wording.sentenceFor) }

func (c podCopy) warn(warning error) { c.job.Warn(c.wording.explainWithRemedy(warning).Error()) }

// summary has kubernetes.core's words.
func (c podCopy) summary() string {
	switch o := c.options; {
	case o.isDownload():
		return o.RemotePath + " successfully copied locally into " + *o.LocalPath
	case o.Content != nil:
		return "Content successfully copied into " + o.RemotePath + " on remote Pod"
	default:
		return *o.LocalPath + " successfully copied into remote Pod into " + o.RemotePath
	}
}
