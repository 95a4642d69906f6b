// Package connect has the connection options that all modules share. It makes a client from them, and ties that to a
// task's log, warnings and masking.
package connect

import (
	"errors"
	"fmt"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/message"
)

// Client returns the client for a task's connection options. It makes no API call.
func Client(task *ansible.Task, given Connection) (*kube.Client, error) {
	if object := task.HostOptions(); object != nil {
		host, err := ResolveHost(task, object)
		if err != nil {
			return nil, err
		}
		return NewClient(task, host.Endpoint)
	}
	endpoint, err := Resolve(task, given)
	if errors.Is(err, kube.ErrNoKubeconfig) { // playbooks compare its message, which has no room for help
		task.Warn("The task looks for a kubeconfig on the host that it runs on. Set the option kubeconfig or the " +
			"variable KUBECONFIG to a file there, or add delegate_to: localhost to use the controller's.")
	}
	if err != nil {
		return nil, err
	}
	return NewClient(task, endpoint)
}

// Resolve returns the endpoint for connection options and their variables.
func Resolve(task *ansible.Task, given Connection) (*kube.Endpoint, error) {
	options := given.WithVariables()
	endpoint, err := options.resolve(task)
	if err != nil {
		return nil, clientError(err)
	}
	if given.Host == "" && options.Host != "" && given.namesKubeconfig() {
		task.Warn(fmt.Sprintf("K8S_AUTH_HOST sends this task to %s, whatever its kubeconfig or context say; "+
			"unset the variable to use those", endpoint.Server))
	}
	return endpoint, nil
}

// NewClient makes no API call.
func NewClient(task *ansible.Task, endpoint *kube.Endpoint) (*kube.Client, error) {
	client, err := kube.NewClient(endpoint, observerOf(task))
	if err != nil {
		return nil, clientError(err)
	}
	return client, nil
}

func observerOf(task *ansible.Task) kube.Observer {
	return kube.Observer{Log: message.Logger(task.Log), OnCredential: task.MaskDiagnostics}
}

func clientError(err error) error {
	return fmt.Errorf("Could not create API client: %w", message.Explain(err, wording))
}

// OtherCluster holds the options that name a second cluster.
type OtherCluster struct {
	Kubeconfig any    `option:"kubeconfig"`
	Context    string `option:"context"`
}

func (o OtherCluster) connection() Connection {
	return Connection{Kubeconfig: o.Kubeconfig, Context: ansible.Trim(o.Context)}
}

// IsSet reports whether a cluster is named.
func (o OtherCluster) IsSet() bool { return o.connection().namesKubeconfig() }

// Client takes no option and no variable of the task's own connection, as those hold its credentials. Only a context
// that comes alone is looked up in the task's kubeconfig.
func (o OtherCluster) Client(task *ansible.Task, own Connection) (*kube.Client, error) {
	options := o.connection()
	if !options.hasKubeconfig() {
		options.Kubeconfig = ownKubeconfig(task, own)
	}
	endpoint, err := options.withVariables(noVariables).resolve(task)
	if unknown, ok := errors.AsType[*kube.UnknownContextError](err); ok { // wording would name the task's own option
		return nil, fmt.Errorf("%w; its contexts are %q", unknown, unknown.Available)
	}
	if err != nil {
		return nil, message.Explain(err, wording)
	}
	client, err := kube.NewClient(endpoint, observerOf(task))
	return client, message.Explain(err, wording)
}

func ownKubeconfig(task *ansible.Task, own Connection) any {
	object := task.HostOptions()
	if object == nil {
		return own.WithVariables().Kubeconfig
	}
	host, _ := decodeHostOptions(task, object) // the task's own client was made from them
	return host.Kubeconfig
}

// resolve needs options whose variables are filled in.
func (o Connection) resolve(task *ansible.Task) (*kube.Endpoint, error) {
	task.Mask(o.secrets()...)
	config, err := o.config(kube.Config{})
	if err != nil {
		return nil, err
	}
	return kube.Resolve(config)
}

// wording is for the errors of kube.Resolve. Those of later calls are among the wordings that all modules share.
//
//nolint:errorlint // a Wording looks at one error of the chain
func wording(err error) string {
	switch err {
	case kube.ErrNoKubeconfig:
		return "Invalid kube-config file. No configuration found."
	case kube.ErrKubeconfigNotPath:
		return "kubeconfig, or its variable, holds a file's text; " +
			"give its path, or make it a dict with the from_yaml filter"
	case kube.ErrNoServer:
		return err.Error() + "; add one, or set option host"
	case kube.ErrInvalidServer:
		return err.Error() + "; check option host or the kubeconfig"
	}
	if unknown, ok := err.(*kube.UnknownContextError); ok {
		return fmt.Sprintf("%v; set option context to one of %q", unknown, unknown.Available)
	}
	return ""
}
