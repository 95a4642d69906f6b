package kube

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"
)

// loadContextAsKubectl is loadContext by kubectl's rules. The kubeconfig comes first, and is read even if the options
// are complete. Only one that names no server leaves the choice to the service account.
func (e environment) loadContextAsKubectl(config Config) (kubeContext, error) {
	kubeconfig, err := e.loadKubeconfig(config)
	if errors.Is(err, ErrNoKubeconfig) && !config.namesKubeconfig() {
		kubeconfig, err = api.NewConfig(), nil
	}
	if err != nil {
		return kubeContext{}, err
	}

	context, err := findContext(kubeconfig, config)
	namesNoContext := cmp.Or(config.Context, kubeconfig.CurrentContext, config.Cluster, config.User) == ""
	inCluster, isInCluster := e.inClusterContext()
	switch {
	case err == nil || !namesNoContext:
	case config.Server != "":
		context, err = kubeContext{source: "options"}, nil
	case isInCluster:
		context, err = inCluster, nil
	}
	if isInCluster {
		context.namespace = cmp.Or(context.namespace, e.ownNamespace())
	}
	return context, err
}

// ownNamespace returns that of the pod in which this process runs, or "".
func (e environment) ownNamespace() string {
	text, _ := os.ReadFile(filepath.Join(e.serviceAccountDir, "namespace"))
	return cmp.Or(e.getenv("POD_NAMESPACE"), strings.TrimSpace(string(text)))
}
