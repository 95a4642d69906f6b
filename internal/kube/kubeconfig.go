package kube

import (
	"cmp"
	"encoding/json"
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

var errNoConfig = errors.New("Invalid kube-config file. No configuration found.")

// fileText matches a kubeconfig's YAML, JSON or base64 where paths belong. An error about such a "path"
// would quote the credentials in it. The action plugin's FILE_TEXT must match the same.
var fileText = regexp.MustCompile(`\n|^\s*\{|[^/:]{256}|^[\w+/=]{512}`)

// base is the cluster and user that the options are laid over.
type base struct {
	origin   string // for the log
	cluster  api.Cluster
	user     api.AuthInfo
	userName string
}

// machine is what the choice of a base depends on besides the options.
type machine struct {
	getenv            func(string) string
	serviceAccountDir string
}

func (m machine) base(o Connection) (base, error) {
	if o.standsAlone() {
		return base{origin: "options"}, nil
	}
	if b, ok := m.inCluster(); ok && !o.namesKubeconfig() {
		return b, nil
	}
	config, err := m.kubeconfig(o.Kubeconfig)
	if err != nil {
		return base{}, err
	}
	return choose(config, cmp.Or(o.Context, config.CurrentContext))
}

func (m machine) inCluster() (base, bool) {
	host, port := m.getenv("KUBERNETES_SERVICE_HOST"), m.getenv("KUBERNETES_SERVICE_PORT")
	token, ca := filepath.Join(m.serviceAccountDir, "token"), filepath.Join(m.serviceAccountDir, "ca.crt")
	return base{
		origin:  "service account",
		cluster: api.Cluster{Server: "https://" + net.JoinHostPort(host, port), CertificateAuthority: ca},
		user:    api.AuthInfo{TokenFile: token},
	}, host != "" && port != "" && exists(token) && exists(ca)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (m machine) kubeconfig(option any) (*api.Config, error) {
	switch option := option.(type) {
	case string:
		paths := strings.TrimRight(cmp.Or(option, m.getenv("KUBECONFIG"), "~/.kube/config"), "\r\n")
		if fileText.MatchString(paths) {
			return nil, errors.New("kubeconfig, or its variable, holds a file's text; give its path, or make it a dict with the from_yaml filter")
		}
		return m.merge(filepath.SplitList(paths))
	case map[string]any:
		data, err := json.Marshal(option)
		if err != nil {
			return nil, err
		}
		config, err := clientcmd.Load(data)
		if err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		return config, nil
	default:
		return nil, errors.New("Error while reading kubeconfig parameter - a string or dict expected")
	}
}

// merge differs from client-go's loader in one thing, as kubernetes.core does: the last current-context wins.
func (m machine) merge(paths []string) (*api.Config, error) {
	merged := api.NewConfig()
	for _, path := range slices.Backward(paths) {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(m.getenv("HOME"), rest)
		}
		config, err := clientcmd.LoadFromFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = clientcmd.ResolveLocalPaths(config)
		}
		if err != nil {
			return nil, fmt.Errorf("kubeconfig %s: %w", path, err)
		}
		maps.Copy(merged.Clusters, config.Clusters)
		maps.Copy(merged.AuthInfos, config.AuthInfos)
		maps.Copy(merged.Contexts, config.Contexts)
		merged.CurrentContext = cmp.Or(merged.CurrentContext, config.CurrentContext)
	}
	return merged, nil
}

func choose(config *api.Config, name string) (base, error) {
	if len(config.Contexts) == 0 && len(config.Clusters) == 0 {
		return base{}, errNoConfig
	}
	context := config.Contexts[name]
	if context == nil {
		problem := fmt.Sprintf("has no context %q", name)
		if name == "" {
			problem = "has no current-context"
		}
		return base{}, fmt.Errorf("the kubeconfig %s; set option context to one of %q", problem, slices.Sorted(maps.Keys(config.Contexts)))
	}
	cluster := config.Clusters[context.Cluster]
	if cluster == nil {
		return base{}, fmt.Errorf("the kubeconfig lacks the cluster %q, which its context %q names", context.Cluster, name)
	}
	user := cmp.Or(config.AuthInfos[context.AuthInfo], api.NewAuthInfo())
	return base{origin: "context " + name, cluster: *cluster, user: *user, userName: context.AuthInfo}, nil
}
