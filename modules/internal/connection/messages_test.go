package connection

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/command"
	"ferry.kube/internal/host"
	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/doccheck"
)

func TestDocumentation(t *testing.T) {
	inCode := func(name string) string {
		switch name {
		case "kubectl_inventory", "kubectl_socket_dir", "pipelining":
			return ""
		case "kubectl_token":
			return "api_key"
		default:
			return strings.TrimPrefix(name, "kubectl_")
		}
	}
	isSetByPython := func(o ansible.Option) bool { return o.Name == "directory" || o.Name == "task_options" }
	spec := slices.DeleteFunc(ansible.Spec[connect.HostOptions](), isSetByPython)
	doccheck.AgreeWithPlugin(t, "plugins/connection/kubectl.py", spec, inCode)
}

func TestFailures(t *testing.T) {
	s := &session{options: connect.HostOptions{Namespace: "shop", Pod: "web"}}
	notStarted := func(err error) error { return &stream.NotStartedError{Err: err} }
	lost := &command.UnknownOutcomeError{Err: errors.New("cut"), HadInput: true}
	for _, c := range []struct {
		err           error
		isUnreachable bool
		want          string
	}{
		{s.commandError(notStarted(&target.NotRunningError{Container: "app", Why: "pulling"})), true,
			"Failed to connect to pod shop/web: container app is not running: pulling. If it is about to start, " +
				"wait for it with wait_for_connection. Otherwise read the pod's events with kubectl describe pod."},
		{s.commandError(notStarted(&target.NoContainerError{Name: "x", Containers: []string{"app"}})), true,
			"Failed to connect to pod shop/web: Pod has no container x. " +
				"Set ansible_kubectl_container to one of the pod's containers: app."},
		{s.connectError(&target.NoPodsError{Reference: target.Reference{Kind: target.KindPod}, Ended: "it has finished",
			Claims: []string{"data"}}), true,
			"Failed to connect to pod shop/web: it has finished. Set ansible_kubectl_pod to a pod that runs."},
		{s.commandError(&command.UnknownOutcomeError{Err: &command.ShellEndedError{ExitCode: 137}}), true,
			"Failed to run the command in pod shop/web: the command's parent shell has ended with the status 137, " +
				"as it does when its container stops or a command kills it. The command may have run or still be " +
				"running, and was not started again. Check what it has done before you run the task again."},
		{s.fileError("put /f into", lost), true,
			"Failed to put /f into pod shop/web: cut. " +
				"The destination is the old file or the new one, and never a part"},
		{s.fileError("fetch /f from", &shell.ExitError{Status: 1, Stderr: "cat: /f: Is a directory\n"}), false,
			"Failed to fetch /f from pod shop/web: cat: /f: Is a directory"},
		{s.fileError("put /f into", &command.OpenInputError{Err: fs.ErrPermission}), false,
			"Failed to put /f into pod shop/web: the local file cannot be read: permission denied"},
		{s.commandError(host.ErrNulByte), false,
			"Failed to run the command in pod shop/web: a command or a path cannot contain a NUL byte"},
	} {
		if c.err.Error() != c.want || isUnreachable(c.err) != c.isUnreachable {
			t.Errorf("got  %v (unreachable: %v)\nwant %s", c.err, isUnreachable(c.err), c.want)
		}
	}
}
