package kube

import (
	"cmp"

	"k8s.io/client-go/tools/clientcmd/api"
)

// overrideCluster returns a kubeconfig's cluster with what c sets.
func (c Config) overrideCluster(cluster api.Cluster) api.Cluster {
	cluster.Server = cmp.Or(c.Server, cluster.Server)
	cluster.ProxyURL = cmp.Or(c.Proxy, cluster.ProxyURL)
	cluster.TLSServerName = cmp.Or(c.TLSServerName, cluster.TLSServerName)
	if c.CAFile != "" {
		cluster.CertificateAuthority = c.inDir(c.CAFile)
		cluster.CertificateAuthorityData = nil
	}
	if c.VerifyTLS != nil {
		cluster.InsecureSkipTLSVerify = !*c.VerifyTLS
	}
	if cluster.InsecureSkipTLSVerify {
		// client-go refuses a CA that it is told not to use.
		cluster.CertificateAuthority = ""
		cluster.CertificateAuthorityData = nil
	}
	return cluster
}

// overrideUser returns a kubeconfig's user with what c sets.
func (c Config) overrideUser(user api.AuthInfo) api.AuthInfo {
	username := cmp.Or(c.Username, user.Username)
	password := cmp.Or(c.Password, user.Password)
	setsBasicAuth := (c.Username != "" || c.Password != "") && username != "" && password != ""
	switch {
	case c.Token != "":
		user = c.withoutCompetingCredentials(user)
		user.Token = c.Token
	case setsBasicAuth:
		user = c.withoutCompetingCredentials(user)
		user.Username = username
		user.Password = password
	}
	if c.CertFile != "" {
		user.ClientCertificate = c.inDir(c.CertFile)
		user.ClientCertificateData = nil
	}
	if c.KeyFile != "" {
		user.ClientKey = c.inDir(c.KeyFile)
		user.ClientKeyData = nil
	}
	user.Impersonate = cmp.Or(c.ImpersonateUser, user.Impersonate)
	user.ImpersonateUID = cmp.Or(c.ImpersonateUID, user.ImpersonateUID)
	if len(c.ImpersonateGroups) > 0 {
		user.ImpersonateGroups = c.ImpersonateGroups
	}
	return user
}

// withoutCompetingCredentials makes room for c's token or password. The server prefers a certificate to those, so
// they only take effect if the kubeconfig's credentials are not sent. A certificate that c names is kept, because a
// gateway may want both.
func (c Config) withoutCompetingCredentials(user api.AuthInfo) api.AuthInfo {
	user.Token = ""
	user.TokenFile = ""
	user.Username = ""
	user.Password = ""
	user.Exec = nil
	user.AuthProvider = nil
	if c.CertFile == "" && c.KeyFile == "" {
		user.ClientCertificate = ""
		user.ClientCertificateData = nil
		user.ClientKey = ""
		user.ClientKeyData = nil
	}
	return user
}
