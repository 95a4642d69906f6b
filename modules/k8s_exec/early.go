package main

import (
	"context"

	"ferry.kube/internal/command"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
)

// startEarlyHandshake returns nil unless the task must read a pod only to learn its default container, and will then
// run the command there as it is.
func (o options) startEarlyHandshake(ctx context.Context, api stream.API, cmd command.Command) *stream.EarlyHandshake {
	namespace, pod, isKnown := o.NamedPod()
	if !isKnown || o.Container != "" || o.HasHelperImage() || len(o.preconditions()) > 0 || !cmd.IsPlain() {
		return nil
	}
	return stream.StartEarlyHandshake(ctx, api, namespace, pod, cmd.Argv)
}

// streamAPI uses the early handshake if the API server has meant the same container by it as the task does.
func (c podCommand) streamAPI() stream.API {
	if c.early != nil && isServersChoice(c.job.Container) {
		return c.early
	}
	return c.client
}

func isServersChoice(chosen target.Container) bool {
	pod := chosen.Object()
	return pod == nil || len(pod.Spec.Containers) == 1 && pod.Spec.Containers[0].Name == chosen.Name
}
