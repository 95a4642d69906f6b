package kube

import (
	"cmp"
	"slices"
	"strings"
)

// Connection holds the connection options that all modules share. An empty string counts as unset.
type Connection struct {
	Kubeconfig        any           `option:"kubeconfig"`
	Context           string        `option:"context"`
	Host              string        `option:"host"`
	APIKey            string        `option:"api_key,secret"`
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

// withVariables fills each omitted option from K8S_AUTH_<NAME>, else K8S_AUTH_<ALIAS>.
func (o Connection) withVariables(getenv func(string) string) Connection {
	// A variable that comes from a file often ends in a newline or a carriage return.
	env := func(name string) string { return strings.TrimRight(getenv("K8S_AUTH_"+name), "\r\n") }
	if !isSet(o.Kubeconfig) {
		o.Kubeconfig = env("KUBECONFIG")
	}
	o.Context = cmp.Or(o.Context, env("CONTEXT"))
	o.Host = strings.TrimSpace(cmp.Or(o.Host, env("HOST")))
	o.APIKey = strings.TrimSpace(cmp.Or(o.APIKey, env("API_KEY")))
	o.Username = cmp.Or(o.Username, env("USERNAME"))
	o.Password = cmp.Or(o.Password, env("PASSWORD"))
	o.ValidateCerts = cmp.Or(o.ValidateCerts, truth(env("VALIDATE_CERTS")), truth(env("VERIFY_SSL")))
	o.CACert = cmp.Or(o.CACert, env("CA_CERT"), env("SSL_CA_CERT"))
	o.ClientCert = cmp.Or(o.ClientCert, env("CLIENT_CERT"), env("CERT_FILE"))
	o.ClientKey = cmp.Or(o.ClientKey, env("CLIENT_KEY"), env("KEY_FILE"))
	o.Proxy = strings.TrimSpace(cmp.Or(o.Proxy, env("PROXY")))
	o.NoProxy = cmp.Or(o.NoProxy, env("NO_PROXY"))
	o.ProxyHeaders = cmp.Or(o.ProxyHeaders, &ProxyHeaders{
		ProxyBasicAuth: env("PROXY_HEADERS_PROXY_BASIC_AUTH"),
		BasicAuth:      env("PROXY_HEADERS_BASIC_AUTH"),
		UserAgent:      env("PROXY_HEADERS_USER_AGENT"),
	})
	o.PersistConfig = cmp.Or(o.PersistConfig, truth(env("PERSIST_CONFIG")))
	o.ImpersonateUser = cmp.Or(o.ImpersonateUser, env("IMPERSONATE_USER"))
	if o.ImpersonateGroups == nil {
		o.ImpersonateGroups = strings.Split(env("IMPERSONATE_GROUPS"), ",")
	}
	o.ImpersonateGroups = trimmed(o.ImpersonateGroups)
	return o
}

func truth(variable string) *bool {
	word := strings.ToLower(strings.TrimSpace(variable))
	if word == "" {
		return nil
	}
	return new(word != "0" && word != "false" && word != "no")
}

// trimmed drops the blanks around items, and items that are blank.
func trimmed(items []string) []string {
	var kept []string
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			kept = append(kept, item)
		}
	}
	return kept
}

func (o Connection) namesKubeconfig() bool {
	return o.Context != "" || isSet(o.Kubeconfig)
}

func isSet(kubeconfig any) bool {
	if dict, ok := kubeconfig.(map[string]any); ok {
		return len(dict) > 0
	}
	return kubeconfig != nil && kubeconfig != ""
}

// standsAlone reports whether the options give a server and whole credentials, so that no kubeconfig is read.
func (o Connection) standsAlone() bool {
	return o.Host != "" && (o.APIKey != "" || (o.Username != "" && o.Password != "") || (o.ClientCert != "" && o.ClientKey != ""))
}

var secretKeys = []string{
	"token", "password", "secret", "api_key", "access-token", "refresh-token", "id-token", "client-secret",
	"client-key-data", "client-certificate-data", "certificate-authority-data",
}

// secrets lists what must reach no result. It needs options whose variables are filled in.
func (o Connection) secrets() []string {
	return append(secretsIn(o.Kubeconfig, false), o.APIKey, o.Password, o.ProxyHeaders.ProxyBasicAuth, o.ProxyHeaders.BasicAuth)
}

func secretsIn(v any, secret bool) []string {
	var found []string
	switch v := v.(type) {
	case string:
		if secret {
			found = append(found, v)
		}
	case []any:
		for _, item := range v {
			found = append(found, secretsIn(item, secret)...)
		}
	case map[string]any:
		for key, item := range v {
			found = append(found, secretsIn(item, secret || slices.Contains(secretKeys, key))...)
		}
	}
	return found
}
