package connection

import (
	"errors"
	"fmt"

	"ferry.kube/internal/command"
	"ferry.kube/internal/host"
	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/message"
)

// variablePrefix makes a host's variable of an option's name.
const variablePrefix message.PodOptions = "ansible_kubectl_"

// isUnreachable reports whether an error is about reaching the container. Any other fails only the task.
func isUnreachable(err error) bool {
	switch {
	case err == nil:
		return false
	case !stream.Started(err), errors.As(err, new(*command.UnknownOutcomeError)):
		return true
	default:
		return !isAboutTheTask(err)
	}
}

func isAboutTheTask(err error) bool {
	return errors.Is(err, host.ErrNulByte) ||
		errors.As(err, new(*connect.OptionsError)) ||
		errors.As(err, new(*shell.ExitError)) ||
		errors.As(err, new(*command.OpenInputError)) ||
		errors.As(err, new(*command.InputChangedError)) ||
		errors.As(err, new(*command.CreateOutputError)) ||
		errors.As(err, new(*command.CommitOutputError)) ||
		errors.As(err, new(*command.LocalIOError))
}

func (s *session) connectError(err error) error { return s.failure("connect to", err) }

func (s *session) commandError(err error) error {
	if !stream.Started(err) {
		return s.connectError(err)
	}
	return s.failure("run the command in", err)
}

// fileError takes an action such as "fetch /x from".
func (s *session) fileError(action string, err error) error {
	if !stream.Started(err) {
		return s.connectError(err)
	}
	if lost, ok := errors.AsType[*command.UnknownOutcomeError](err); ok { // Its text is about a user's command.
		err = fmt.Errorf("%w. The destination is the old file or the new one, and never a part", lost.Err)
	}
	return s.failure(action, err)
}

// failure returns nil for nil.
func (s *session) failure(action string, err error) error {
	if err == nil {
		return nil
	}
	cause := message.WithRemedy(message.Explain(err, wording), remedy, variablePrefix.Remedy, message.WithoutLogRemedy)
	return fmt.Errorf("Failed to %s %v: %w", action, s, cause)
}

//nolint:errorlint // a Wording looks at one error of the chain
func wording(err error) string {
	switch err := err.(type) {
	case *command.ShellEndedError:
		return err.Error() + ", as it does when its container stops or a command kills it"
	case *command.OpenInputError:
		return fmt.Sprintf("the local file cannot be read: %v", err.Err)
	default:
		return ""
	}
}

// remedy replaces those of the modules that name options which the connection lacks.
//
//nolint:errorlint // a Remedy looks at one error of the chain
func remedy(err error) string {
	const choosePod = "Set ansible_kubectl_pod to a pod that runs"
	if err == stream.ErrNoShell {
		return "On this host use k8s_exec, which needs no shell, and k8s_cp with helper_image"
	}
	switch err := err.(type) {
	case *command.UnknownOutcomeError:
		return "Check what it has done before you run the task again"
	case *stream.TooLargeError:
		return "Set ansible_kubectl_persist above 0, as a kept stream sends no command in a URL"
	case *target.NotFoundError:
		if err.SameName.Kind == target.KindClaim {
			return choosePod
		}
	case *target.NoPodsError:
		if len(err.Claims) > 0 {
			return choosePod
		}
	case *target.NotRunningError:
		if len(err.Claims) > 0 {
			return choosePod
		}
		if !err.IsPermanent && !err.HasExited {
			return "If it is about to start, wait for it with wait_for_connection. " +
				"Otherwise read the pod's events with kubectl describe pod"
		}
	}
	return ""
}
