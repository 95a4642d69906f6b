// Command k8s_cp is the Ansible module that copies files to and from a pod.
package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/internal/transfer"
	"ferry.kube/modules/internal/connect"
)

type options struct {
	kube.Connection
	target.Ref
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
	return o.Options.Validate()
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
	client, err := connect.Client(task, o.Connection)
	if err != nil {
		return nil, err
	}
	container, err := target.ForCopy(ctx, client, o.Ref)
	// A role that may exec but not read pods can copy all the same.
	unreadable, isUnreadable := errors.AsType[*target.UnreadableError](err)
	if err != nil && (!isUnreadable || !unreadable.Forbidden()) {
		return o.failure(false, err)
	}
	copier := transfer.Copier{
		Options: o.Options, Runner: connect.Runner(task, client, o.Ref, container), Fate: container.Fate,
		CheckMode: task.CheckMode, Diff: task.Diff, Log: task.Log, Warn: task.Warn,
	}
	if image := strings.TrimSpace(o.HelperImage); image != "" {
		var extender target.Extender
		if !task.CheckMode { // an ephemeral container cannot be removed
			extender = client
		}
		copier.Helper = func(ctx context.Context, as *target.User) (stream.Runner, target.Helper, error) {
			helper, err := container.Helper(ctx, extender, image, as)
			return connect.Runner(task, client, o.Ref, target.Container{Name: helper.Name}), helper, err
		}
	}
	outcome, summary, err := o.copy(ctx, copier)
	if errors.Is(err, target.ErrNoHelper) {
		task.Warn(fmt.Sprintf("%v, and check mode adds none; so the files were not compared, and a change is assumed", err))
		return ansible.Result{"changed": true, "result": summary}, nil
	}
	if isUnreadable && !stream.Started(err) {
		task.Warn(fmt.Sprintf("the copy was tried without reading the pod, and could not start: %v", err))
		err = unreadable
	}
	if err != nil {
		return o.failure(outcome.Changed, err)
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

// failure words an error as kubernetes.core does.
func (o options) failure(changed bool, err error) (ansible.Result, error) {
	result := ansible.Result{"changed": changed}
	if unreadable, ok := errors.AsType[*target.UnreadableError](err); ok {
		result["status"], result["reason"] = unreadable.Status, http.StatusText(unreadable.Status)
		return result, err
	}
	switch {
	case is[target.UnusableError](err) || is[transfer.RefusedError](err):
		return result, err
	case !is[*transfer.ContainerError](err):
		return result, fmt.Errorf("Failed to copy object due to: pod %s/%s: %w", o.Namespace, o.Pod, err)
	case o.State == "from_pod":
		return result, fmt.Errorf("Failed to copy file from Pod: %w", err)
	default:
		return result, fmt.Errorf("Failed to copy local file/directory into Pod due to: %w", err)
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
