package kube

import "path/filepath"

// Config says which cluster to reach, and as whom. Each field that is set overrides the kubeconfig, or the service
// account of the pod that this process runs in.
type Config struct {
	// KubeconfigPaths lists files as $KUBECONFIG does. It defaults to that variable, and then to ~/.kube/config.
	KubeconfigPaths string
	// KubeconfigData is a kubeconfig's content. If it is set, no kubeconfig file is read.
	KubeconfigData []byte
	Context        string
	// Cluster and User name entries of the kubeconfig, in place of those that the context names.
	Cluster, User string
	// AsKubectl chooses the kubeconfig or the service account by kubectl's rules, and not by kubernetes.core's.
	AsKubectl bool
	// Dir, if set, is where a relative path starts, also one in $KUBECONFIG.
	Dir string

	Server        string
	VerifyTLS     *bool
	CAFile        string
	TLSServerName string

	Token              string
	Username, Password string
	CertFile, KeyFile  string
	// PersistTokens writes refreshed OIDC tokens back to the kubeconfig file.
	PersistTokens bool

	ImpersonateUser   string
	ImpersonateUID    string
	ImpersonateGroups []string

	Proxy string
	// NoProxy is a comma-separated list of the hosts, domains and networks that are reached without a proxy.
	NoProxy      string
	ProxyHeaders ProxyHeaders
}

// ProxyHeaders are sent to the proxy, never to the API server.
type ProxyHeaders struct {
	// ProxyBasicAuth is the "user:password" for the Proxy-Authorization header.
	ProxyBasicAuth string
	// BasicAuth is the "user:password" for the Authorization header.
	BasicAuth string
	UserAgent string
}

// IsSelfContained reports whether c has a server and complete credentials, and no kubeconfig is read for that reason.
func (c Config) IsSelfContained() bool {
	if c.AsKubectl {
		return false
	}
	hasPassword := c.Username != "" && c.Password != ""
	hasCertificate := c.CertFile != "" && c.KeyFile != ""
	return c.Server != "" && (c.Token != "" || hasPassword || hasCertificate)
}

func (c Config) namesKubeconfig() bool {
	return c.Context != "" || c.KubeconfigPaths != "" || c.KubeconfigData != nil
}

func (c Config) inDir(path string) string {
	if filepath.IsAbs(path) || path == "" {
		return path
	}
	return filepath.Join(c.Dir, path)
}
