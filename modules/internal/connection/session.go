package connection

import (
	"errors"
	"fmt"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/host"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/message"
	"ferry.kube/modules/internal/selector"
)

// session is a host, for as long as its options lead to the same cluster and user.
type session struct {
	host    *host.Host
	options connect.HostOptions
}

// resolvedHost has options that are valid for a connection.
type resolvedHost struct {
	connect.Host
	reference target.Reference
}

func resolve(task *ansible.Task, options []byte) (resolvedHost, error) {
	resolved, err := connect.ResolveHost(task, options)
	if err != nil {
		return resolvedHost{}, err
	}
	reference, err := selector.Pod(resolved.Options.Pod)
	switch {
	case err != nil:
		err = fmt.Errorf("%s%w", variablePrefix, err)
	case reference.Kind == target.KindClaim:
		err = errors.New("ansible_kubectl_pod cannot be a claim; k8s_cp and k8s_exec reach one with helper_image")
	case resolved.Options.Persist < 0:
		err = errors.New("ansible_kubectl_persist must not be negative; 0 gives each command a stream of its own")
	default:
		return resolvedHost{Host: resolved, reference: reference}, nil
	}
	return resolvedHost{}, &connect.OptionsError{Err: err}
}

// newSession makes no API call.
func newSession(task *ansible.Task, resolved resolvedHost) (*session, error) {
	client, err := connect.NewClient(task, resolved.Endpoint)
	if err != nil {
		return nil, err
	}
	options := resolved.Options
	log := message.Logger(task.Log)
	config := host.Config{
		API:   client,
		Query: target.Query{Namespace: options.Namespace, Reference: resolved.reference, Container: options.Container},
		NewRunner: func(c target.Container) stream.Runner {
			return stream.Exec{
				API: client, Namespace: c.Namespace, Pod: c.Pod, Container: c.Name, Log: log, Warn: task.Warn,
			}
		},
		Persist: ansible.Seconds(options.Persist),
		Log:     log,
		Warn:    func(warning error) { task.Warn(message.Explain(warning).Error()) },
	}
	return &session{host: host.New(config), options: options}, nil
}

// String names the host's pod for a message.
func (s *session) String() string {
	return fmt.Sprintf("pod %s/%s", s.options.Namespace, ansible.Trim(s.options.Pod))
}
