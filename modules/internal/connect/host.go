package connect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/message"
)

// HostOptions are those of the connection plugin. Ansible has filled them from the host's variables and K8S_AUTH_*.
type HostOptions struct {
	Connection
	Namespace    string            `option:"namespace"`
	Pod          string            `option:"pod"`
	Container    string            `option:"container"`
	ExtraArgs    string            `option:"extra_args"`
	LocalEnvVars map[string]string `option:"local_env_vars"`
	Persist      int               `option:"persist" default:"30"`
	// Directory is Ansible's working directory, where relative paths start. A module runs in the playbook's.
	Directory string `option:"directory"`
	// TaskOptions are the connection options of a module's task. They win over the host's, and over extra_args.
	TaskOptions any `option:"task_options"`

	// flagsOnly has what extra_args can set, and no option can.
	flagsOnly kube.Config
}

// Host is where a host's options lead.
type Host struct {
	Endpoint *kube.Endpoint
	// Options has extra_args applied, and always a namespace.
	Options HostOptions
}

// OptionsError means that a host's options are wrong, whatever the cluster and the kubeconfig hold.
type OptionsError struct{ Err error }

func (e *OptionsError) Error() string { return e.Err.Error() }
func (e *OptionsError) Unwrap() error { return e.Err }

// ResolveHost reads the connection plugin's options, given as JSON, by kubectl's rules. It puts local_env_vars into the
// environment of this process, where KUBECONFIG, the proxy's variables and credential plugins are looked up.
func ResolveHost(task *ansible.Task, object []byte) (Host, error) {
	options, err := decodeHostOptions(task, object)
	if err != nil {
		return Host{}, &OptionsError{err}
	}
	for name, value := range options.LocalEnvVars {
		if err := os.Setenv(name, value); err != nil {
			return Host{}, &OptionsError{fmt.Errorf("ansible_kubectl_local_env_vars: %q: %w", name, err)}
		}
	}
	base := options.flagsOnly
	base.AsKubectl = true
	base.Dir = options.Directory
	config, err := options.config(base)
	if err != nil {
		return Host{}, &OptionsError{err}
	}
	endpoint, err := kube.Resolve(config)
	if err != nil {
		return Host{}, clientError(message.Explain(err, hostWording(config)))
	}
	options.Namespace = cmp.Or(options.Namespace, endpoint.Namespace())
	return Host{Endpoint: endpoint, Options: options}, nil
}

func decodeHostOptions(task *ansible.Task, object []byte) (HostOptions, error) {
	var options HostOptions
	if err := task.Decode(object, &options); err != nil {
		return HostOptions{}, err
	}
	options, err := options.withExtraArgs()
	if err != nil {
		return HostOptions{}, fmt.Errorf("ansible_kubectl_extra_args: %w", err)
	}
	if options.TaskOptions != nil {
		given, _ := json.Marshal(options.TaskOptions) // it has come from JSON
		if err := task.Decode(given, &options.Connection); err != nil {
			return HostOptions{}, err
		}
	}
	options.Connection = options.withVariables(noVariables)
	options.Context = ansible.Trim(options.Context)
	options.Namespace = ansible.Trim(options.Namespace)
	options.Container = ansible.Trim(options.Container)
	task.Mask(options.secrets()...)
	return options, nil
}

// hostWording names a host's variables, where wording names a module's options.
//
//nolint:errorlint // a Wording looks at one error of the chain
func hostWording(config kube.Config) message.Wording {
	return func(err error) string {
		if unknown, ok := err.(*kube.UnknownContextError); ok {
			return fmt.Sprintf("%v; set ansible_kubectl_context to one of %q", unknown, unknown.Available)
		}
		if err == kube.ErrNoKubeconfig {
			paths := cmp.Or(config.KubeconfigPaths, os.Getenv("KUBECONFIG"), "~/.kube/config")
			return fmt.Sprintf("%v in %s; set ansible_kubectl_kubeconfig", err, paths)
		}
		return ""
	}
}
