package kube

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// fileText matches a kubeconfig's YAML, JSON or base64 where paths belong. An error about such a "path"
// would quote the credentials in it. The action plugin's FILE_TEXT must match the same.
var fileText = regexp.MustCompile(`\n|^\s*\{|[^/:]{256}|^[\w+/=]{512}`)

const serviceAccountSource = "service account"

// kubeContext is a cluster and a user, as a kubeconfig's context pairs them.
type kubeContext struct {
	source    string // where they come from, for the log
	name      string // "" unless they come from a kubeconfig
	cluster   api.Cluster
	user      api.AuthInfo
	userName  string
	namespace string
}

// environment is what the choice of a context depends on besides the Config.
type environment struct {
	getenv            func(string) string
	serviceAccountDir string
}

// loadContext returns the context that config's fields then override.
func (e environment) loadContext(config Config) (kubeContext, error) {
	if config.AsKubectl {
		return e.loadContextAsKubectl(config)
	}
	if config.IsSelfContained() {
		return kubeContext{source: "options"}, nil
	}
	if context, ok := e.inClusterContext(); ok && !config.namesKubeconfig() {
		return context, nil
	}
	kubeconfig, err := e.loadKubeconfig(config)
	if err != nil {
		return kubeContext{}, err
	}
	return findContext(kubeconfig, config)
}

func (e environment) inClusterContext() (kubeContext, bool) {
	host := e.getenv("KUBERNETES_SERVICE_HOST")
	port := e.getenv("KUBERNETES_SERVICE_PORT")
	tokenFile := filepath.Join(e.serviceAccountDir, "token")
	caFile := filepath.Join(e.serviceAccountDir, "ca.crt")
	if host == "" || port == "" || !exists(tokenFile) || !exists(caFile) {
		return kubeContext{}, false
	}
	return kubeContext{
		source:  serviceAccountSource,
		cluster: api.Cluster{Server: "https://" + net.JoinHostPort(host, port), CertificateAuthority: caFile},
		user:    api.AuthInfo{TokenFile: tokenFile},
	}, true
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (e environment) loadKubeconfig(config Config) (*api.Config, error) {
	if config.KubeconfigData != nil {
		kubeconfig, err := clientcmd.Load(config.KubeconfigData)
		if err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		return kubeconfig, nil
	}
	paths := strings.TrimRight(cmp.Or(config.KubeconfigPaths, e.getenv("KUBECONFIG"), "~/.kube/config"), "\r\n")
	if fileText.MatchString(paths) {
		return nil, ErrKubeconfigNotPath
	}
	return e.mergeFiles(filepath.SplitList(paths), config)
}

// mergeFiles takes the first current-context as kubectl does, or else the last as kubernetes.core does. At least one of
// the files must exist.
func (e environment) mergeFiles(paths []string, config Config) (*api.Config, error) {
	merged := api.NewConfig()
	anyExists := false
	for _, path := range slices.Backward(paths) {
		if inHome, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(e.getenv("HOME"), inHome)
		}
		kubeconfig, err := clientcmd.LoadFromFile(config.inDir(path))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = clientcmd.ResolveLocalPaths(kubeconfig)
		}
		if err != nil {
			return nil, fmt.Errorf("kubeconfig %s: %w", path, err)
		}
		maps.Copy(merged.Clusters, kubeconfig.Clusters)
		maps.Copy(merged.AuthInfos, kubeconfig.AuthInfos)
		maps.Copy(merged.Contexts, kubeconfig.Contexts)
		if config.AsKubectl || merged.CurrentContext == "" {
			merged.CurrentContext = cmp.Or(kubeconfig.CurrentContext, merged.CurrentContext)
		}
		anyExists = true
	}
	if !anyExists {
		return nil, ErrNoKubeconfig
	}
	return merged, nil
}

func findContext(kubeconfig *api.Config, config Config) (kubeContext, error) {
	if len(kubeconfig.Contexts) == 0 && len(kubeconfig.Clusters) == 0 {
		return kubeContext{}, ErrNoKubeconfig
	}
	name := cmp.Or(config.Context, kubeconfig.CurrentContext)
	context := kubeconfig.Contexts[name]
	if name == "" && config.Cluster != "" {
		context = api.NewContext()
	}
	if context == nil {
		return kubeContext{}, &UnknownContextError{Name: name, Available: slices.Sorted(maps.Keys(kubeconfig.Contexts))}
	}

	clusterName := cmp.Or(config.Cluster, context.Cluster)
	userName := cmp.Or(config.User, context.AuthInfo)
	cluster := kubeconfig.Clusters[clusterName]
	user := kubeconfig.AuthInfos[userName]
	switch {
	case cluster == nil && config.Cluster != "":
		return kubeContext{}, fmt.Errorf("the kubeconfig has no cluster %q", clusterName)
	case cluster == nil:
		err := fmt.Errorf("the kubeconfig lacks the cluster %q, which its context %q names", clusterName, name)
		return kubeContext{}, err
	case user == nil && config.User != "":
		return kubeContext{}, fmt.Errorf("the kubeconfig has no user %q", userName)
	}
	return kubeContext{
		source:    "context " + name,
		name:      name,
		cluster:   *cluster,
		user:      *cmp.Or(user, api.NewAuthInfo()),
		userName:  userName,
		namespace: context.Namespace,
	}, nil
}
