package kube

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"net/url"
	"os"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // OIDC, and advice for the providers that were removed
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Endpoint is an API server with the credentials and the proxy settings for it.
type Endpoint struct {
	// Server has no user and no query, so it can be shown.
	Server *url.URL

	config     Config
	context    kubeContext // with config's overrides
	restConfig *rest.Config
}

// Resolve applies config to the kubeconfig or the service account of this process. It makes no API call.
func Resolve(config Config) (*Endpoint, error) {
	return environment{getenv: os.Getenv, serviceAccountDir: serviceAccountDir}.resolve(config)
}

func (e environment) resolve(config Config) (*Endpoint, error) {
	context, err := e.loadContext(config)
	if err != nil {
		return nil, err
	}
	context.cluster = config.overrideCluster(context.cluster)
	context.user = config.overrideUser(context.user)
	restConfig, err := context.restConfig(config.PersistTokens)
	if err != nil {
		return nil, err
	}
	server, err := url.Parse(restConfig.Host)
	if err != nil || server.Hostname() == "" || (server.Scheme != "http" && server.Scheme != "https") {
		return nil, ErrInvalidServer
	}
	// net/http would send the URL's user with calls but not with streams, and in place of any token.
	if server.User != nil && !hasHeaderCredentials(restConfig) {
		restConfig.Username = server.User.Username()
		restConfig.Password, _ = server.User.Password()
	}
	// Neither of these is sent, and either may hold a secret.
	server.User = nil
	server.RawQuery = ""
	return &Endpoint{Server: server, config: config, context: context, restConfig: restConfig}, nil
}

// Context names the kubeconfig's context. It is "" if no kubeconfig is used.
func (e *Endpoint) Context() string { return e.context.name }

// Namespace returns the one that kubectl would take if none is named.
func (e *Endpoint) Namespace() string { return cmp.Or(e.context.namespace, "default") }

// Fingerprint differs between endpoints that have another server or identity, also if only a file's content tells.
func (e *Endpoint) Fingerprint() [sha256.Size]byte {
	user := e.context.user
	// A file that is not named, or cannot be read, counts as empty. Both types have come from JSON or YAML.
	certificate, _ := os.ReadFile(user.ClientCertificate)
	token, _ := os.ReadFile(user.TokenFile)
	text, _ := json.Marshal([]any{e.context.cluster, user, e.context.namespace, certificate, token})
	return sha256.Sum256(text)
}

// describeCluster names the context, unless its server was overridden.
func (e *Endpoint) describeCluster() string {
	if e.context.name == "" || e.config.Server != "" || e.config.Cluster != "" {
		return "server " + e.Server.String()
	}
	return "context " + e.context.name
}

func hasHeaderCredentials(config *rest.Config) bool {
	return config.BearerToken != "" || config.Username != "" || config.ExecProvider != nil || config.AuthProvider != nil
}

// restConfig has client-go validate and translate the cluster and user. The proxy is left to proxyFor.
func (k kubeContext) restConfig(persistTokens bool) (*rest.Config, error) {
	server := strings.TrimRight(k.cluster.Server, "/")
	if server == "" {
		return nil, ErrNoServer
	}
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	// client-go drops a kubeconfig's credentials unless the server is https. kubernetes.core sends them,
	// and an operator's plain-HTTP proxy reads them.
	k.cluster.Server = "https://server.invalid"
	k.cluster.ProxyURL = ""
	if k.user.Exec != nil {
		k.user.Exec.InteractiveMode = api.NeverExecInteractiveMode // nobody is there to answer
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(api.Config{
		Clusters:  map[string]*api.Cluster{k.source: &k.cluster},
		AuthInfos: map[string]*api.AuthInfo{k.source: &k.user},
		Contexts:  map[string]*api.Context{k.source: {Cluster: k.source, AuthInfo: k.source}},
	}, k.source, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Host = server
	config.UserAgent = "ferry.kube"
	config.AuthConfigPersister = noopPersister{}
	if file := k.user.LocationOfOrigin; persistTokens && file != "" {
		rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: file}
		config.AuthConfigPersister = clientcmd.PersisterForUser(rules, k.userName)
	}
	return config, nil
}

// noopPersister keeps refreshed tokens out of the kubeconfig.
type noopPersister struct{}

func (noopPersister) Persist(map[string]string) error { return nil }
