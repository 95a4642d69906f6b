// Command k8s_cp is the Ansible module that copies files to and from a pod.
package main

import (
	"context"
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
	RemotePath string  `option:"remote_path,required"`
	LocalPath  *string `option:"local_path,path"`
	Content    *string `option:"content"`
	State      string  `option:"state" default:"to_pod" choices:"to_pod,from_pod"`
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
	return nil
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
	changed, summary, err := o.copy(ctx, transfer.Copier{
		Options: o.Options, Runner: connect.Runner(task, client, o.Ref, container), ExitedCleanly: container.ExitedCleanly,
		CheckMode: task.CheckMode, Log: task.Log, Warn: task.Warn,
	})
	if isUnreadable && !stream.Started(err) {
		task.Warn(fmt.Sprintf("the copy was tried without reading the pod, and could not start: %v", err))
		err = unreadable
	}
	if err != nil {
		return o.failure(changed, err)
	}
	return ansible.Result{"changed": changed, "result": summary}, nil
}

func (o options) copy(ctx context.Context, copier transfer.Copier) (changed bool, summary string, err error) {
	switch {
	case o.State == "from_pod":
		changed, err = copier.Pull(ctx, o.RemotePath, *o.LocalPath)
		return changed, o.RemotePath + " successfully copied locally into " + *o.LocalPath, err
	case o.Content != nil:
		changed, err = copier.Push(ctx, transfer.Content(*o.Content), o.RemotePath)
		return changed, "Content successfully copied into " + o.RemotePath + " on remote Pod", err
	}
	source, err := copier.Local(*o.LocalPath)
	if err == nil {
		changed, err = copier.Push(ctx, source, o.RemotePath)
	}
	return changed, *o.LocalPath + " successfully copied into remote Pod into " + o.RemotePath, err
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
