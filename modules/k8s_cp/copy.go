package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/fstree"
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

// taskShared is what the copies in all of a task's pods have in common.
type taskShared struct {
	backupSuffix string // empty without backup; with one for all pods, one command can restore them
	limiter      *stream.Limiter
}

func newTaskShared(o options) taskShared {
	limit, _ := parseBandwidthLimit(o.BandwidthLimit) // Validate has checked it
	shared := taskShared{limiter: stream.NewLimiter(limit)}
	if o.Backup {
		shared.backupSuffix = fstree.BackupSuffix(os.Getpid(), time.Now())
	}
	return shared
}

// podCopy is the task's work in one pod.
type podCopy struct {
	taskShared
	task    *ansible.Task
	options options
	client  *kube.Client
	job     fanout.Job
	wording wording
	helper  *helper.Dialer // nil without helper_image
}

func newPodCopy(task *ansible.Task, o options, client *kube.Client, job fanout.Job, shared taskShared) podCopy {
	if o.downloadsPerPod() {
		o.LocalPath = new(strings.TrimSuffix(*o.LocalPath, "/") + "/" + job.Pod + "/")
	}
	words := wording{
		isDownload: o.isDownload(), deletesLast: o.Delete && !o.DeleteBefore, volumeAt: job.VolumeAt, warn: job.Warn,
	}
	dialer := job.HelperDialer(client, o.HelperImage)
	return podCopy{taskShared: shared, task: task, options: o, client: client, job: job, wording: words, helper: dialer}
}

func (c podCopy) run(ctx context.Context) (ansible.Result, error) {
	if c.job.Problem != nil && c.forbiddenPod() == nil {
		return c.wording.unusableContainer(c.subject(), c.job.Problem)
	}
	if c.job.ChosenFrom > 1 && !c.options.isDownload() {
		c.job.Warn(fmt.Sprintf("The upload goes only to %s, which is one of %d pods. "+
			"Set all_pods: true to reach them all. If one is enough, name it in pod.", c.job.Pod, c.job.ChosenFrom))
	}
	copied, err := c.copy(ctx)
	result, err := c.outcome(ctx, copied, err)
	if c.options.Backup {
		addBackups(result, copied)
	}
	if err != nil && len(copied.Deleted) > 0 {
		result["deleted"] = copied.Deleted
	}
	return result, err
}

func (c podCopy) subject() string { return "pod " + c.job.Namespace + "/" + c.job.Pod }

// forbiddenPod returns the job's problem if that is a role which may not get pods. It may exec and copy all the same.
func (c podCopy) forbiddenPod() error {
	unreadable, ok := errors.AsType[*target.UnreadableError](c.job.Problem)
	if ok && unreadable.Status == http.StatusForbidden {
		return unreadable
	}
	return nil
}

// outcome turns what the engine has returned into the pod's result.
func (c podCopy) outcome(ctx context.Context, copied transfer.Result, err error) (ansible.Result, error) {
	if refused, ok := errors.AsType[*validationError](err); ok {
		return c.validationFailure(refused, copied.Changed)
	}
	if errors.Is(err, target.ErrNoHelper) {
		c.warn(fmt.Errorf("%w, and check mode adds none; so the files were not compared, and a change is assumed", err))
		return ansible.Result{"changed": true, "result": c.summary(), "changed_files": []string{}}, nil
	}
	if forbidden := c.forbiddenPod(); forbidden != nil && !stream.Started(err) {
		c.warn(fmt.Errorf("the copy was tried without reading the pod, and could not start: %w", err))
		err = forbidden
	}
	if !copied.Changed { // otherwise the error must still tell what has become of the files
		err = c.job.Diagnose(ctx, err)
	}
	if err != nil {
		return c.wording.failure(c.subject(), copied.Changed, err)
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
	options.Validate = c.validateFunc()
	options.BackupSuffix = c.backupSuffix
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
		Limiter:     c.limiter,
		SetsTimes:   !c.options.isDownload() && c.options.keepsTimes(),
		Syncs:       !c.options.isDownload() && c.options.Fsync,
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
