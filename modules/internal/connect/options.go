package connect

import (
	"encoding/json"
	"errors"

	"ferry.kube/internal/kube"
)

// Connection holds the connection options that all modules share. An empty string counts as unset.
type Connection struct {
	Kubeconfig        any           `option:"kubeconfig"`
	Context           string        `option:"context"`
	Host              string        `option:"host"`
	APIKey            string        `option:"api_key,secret" suggestFor:"token"`
	Username          string        `option:"username"`
	Password          string        `option:"password,secret"`
	ValidateCerts     *bool         `option:"validate_certs" aliases:"verify_ssl"`
	CACert            string        `option:"ca_cert,path" aliases:"ssl_ca_cert"`
	ClientCert        string        `option:"client_cert,path" aliases:"cert_file"`
	ClientKey         string        `option:"client_key,path" aliases:"key_file"`
	Proxy             string        `option:"proxy"`
	NoProxy           string        `option:"no_proxy"`
	ProxyHeaders      *ProxyHeaders `option:"proxy_headers"`
	PersistConfig     *bool         `option:"persist_config"`
	ImpersonateUser   string        `option:"impersonate_user"`
	ImpersonateGroups []string      `option:"impersonate_groups"`
}

// ProxyHeaders are sent to the proxy, never to the API server.
type ProxyHeaders struct {
	ProxyBasicAuth string `option:"proxy_basic_auth,secret"`
	BasicAuth      string `option:"basic_auth,secret"`
	UserAgent      string `option:"user_agent"`
}

// config adds the options to a config that has only what no option sets. Their variables must be filled in.
func (o Connection) config(config kube.Config) (kube.Config, error) {
	config.Context = o.Context
	config.Server = o.Host
	config.VerifyTLS = o.ValidateCerts
	config.CAFile = o.CACert
	config.Token = o.APIKey
	config.Username = o.Username
	config.Password = o.Password
	config.CertFile = o.ClientCert
	config.KeyFile = o.ClientKey
	config.PersistTokens = o.PersistConfig != nil && *o.PersistConfig
	config.ImpersonateUser = o.ImpersonateUser
	config.ImpersonateGroups = o.ImpersonateGroups
	config.Proxy = o.Proxy
	config.NoProxy = o.NoProxy
	config.ProxyHeaders = kube.ProxyHeaders(*o.ProxyHeaders)
	if config.IsSelfContained() {
		return config, nil // the option kubeconfig is ignored, whatever it holds
	}
	var err error
	switch kubeconfig := o.Kubeconfig.(type) {
	case string:
		config.KubeconfigPaths = kubeconfig
	case map[string]any:
		config.KubeconfigData, err = json.Marshal(kubeconfig)
	default:
		err = errors.New("Error while reading kubeconfig parameter - a string or dict expected")
	}
	return config, err
}

func (o Connection) namesKubeconfig() bool { return o.Context != "" || o.hasKubeconfig() }

func (o Connection) hasKubeconfig() bool {
	if dict, ok := o.Kubeconfig.(map[string]any); ok {
		return len(dict) > 0
	}
	return o.Kubeconfig != nil && o.Kubeconfig != ""
}
