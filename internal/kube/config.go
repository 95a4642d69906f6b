package kube

import (
	"cmp"
	"errors"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // OIDC, and advice for the providers that were removed
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// overlay lays the options over the base.
func (b base) overlay(o Connection) base {
	b.cluster.Server = strings.TrimRight(cmp.Or(o.Host, b.cluster.Server), "/")
	b.cluster.ProxyURL = cmp.Or(o.Proxy, b.cluster.ProxyURL)
	if o.CACert != "" {
		b.cluster.CertificateAuthority, b.cluster.CertificateAuthorityData = o.CACert, nil
	}
	if o.ValidateCerts != nil {
		b.cluster.InsecureSkipTLSVerify = !*o.ValidateCerts
	}
	if b.cluster.InsecureSkipTLSVerify { // client-go refuses a CA that it is told not to use
		b.cluster.CertificateAuthority, b.cluster.CertificateAuthorityData = "", nil
	}
	b.user = overlayUser(b.user, o)
	return b
}

func overlayUser(user api.AuthInfo, o Connection) api.AuthInfo {
	username, password := cmp.Or(o.Username, user.Username), cmp.Or(o.Password, user.Password)
	basic := o.Username+o.Password != "" && username != "" && password != ""
	// The server takes a certificate before a token, so a token or password only wins if the kubeconfig's
	// other credentials are not sent. A certificate wins by itself, and a gateway may want both.
	if o.APIKey != "" || basic {
		user.Token, user.TokenFile, user.Username, user.Password = o.APIKey, "", "", ""
		user.Exec, user.AuthProvider = nil, nil
		if o.ClientCert == "" && o.ClientKey == "" {
			user.ClientCertificate, user.ClientCertificateData, user.ClientKey, user.ClientKeyData = "", nil, "", nil
		}
	}
	if basic && o.APIKey == "" {
		user.Username, user.Password = username, password
	}
	if o.ClientCert != "" {
		user.ClientCertificate, user.ClientCertificateData = o.ClientCert, nil
	}
	if o.ClientKey != "" {
		user.ClientKey, user.ClientKeyData = o.ClientKey, nil
	}
	user.Impersonate = cmp.Or(o.ImpersonateUser, user.Impersonate)
	if len(o.ImpersonateGroups) > 0 {
		user.ImpersonateGroups = o.ImpersonateGroups
	}
	return user
}

// restConfig has client-go check and translate the cluster and user. The proxy is left to proxyFor.
func (b base) restConfig(persist bool) (*rest.Config, error) {
	server := b.cluster.Server
	if server == "" {
		return nil, errors.New("the kubeconfig's cluster has no server; add one, or set option host")
	}
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	// client-go drops a kubeconfig's credentials unless the server is https. kubernetes.core sends them,
	// and an operator's plain-HTTP proxy reads them.
	b.cluster.Server, b.cluster.ProxyURL = "https://server.invalid", ""
	if b.user.Exec != nil {
		b.user.Exec.InteractiveMode = api.NeverExecInteractiveMode // nobody is there to answer
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(api.Config{
		Clusters:  map[string]*api.Cluster{b.origin: &b.cluster},
		AuthInfos: map[string]*api.AuthInfo{b.origin: &b.user},
		Contexts:  map[string]*api.Context{b.origin: {Cluster: b.origin, AuthInfo: b.origin}},
	}, b.origin, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Host, config.UserAgent = server, "ferry.kube"
	config.AuthConfigPersister = forget{}
	if file := b.user.LocationOfOrigin; persist && file != "" {
		config.AuthConfigPersister = clientcmd.PersisterForUser(&clientcmd.ClientConfigLoadingRules{ExplicitPath: file}, b.userName)
	}
	return config, nil
}

// forget keeps refreshed tokens out of the kubeconfig.
type forget struct{}

func (forget) Persist(map[string]string) error { return nil }
