package connect

import (
	"cmp"
	"os"
	"strings"
)

// WithVariables fills each omitted option from K8S_AUTH_<NAME>, else K8S_AUTH_<ALIAS>.
func (o Connection) WithVariables() Connection { return o.withVariables(os.Getenv) }

func noVariables(string) string { return "" }

func (o Connection) withVariables(getenv func(string) string) Connection {
	// A variable that comes from a file often ends in a newline or a carriage return.
	env := func(name string) string { return strings.TrimRight(getenv("K8S_AUTH_"+name), "\r\n") }
	if !o.hasKubeconfig() {
		o.Kubeconfig = env("KUBECONFIG")
	}
	o.Context = cmp.Or(o.Context, env("CONTEXT"))
	o.Host = strings.TrimSpace(cmp.Or(o.Host, env("HOST")))
	o.APIKey = strings.TrimSpace(cmp.Or(o.APIKey, env("API_KEY")))
	o.Username = cmp.Or(o.Username, env("USERNAME"))
	o.Password = cmp.Or(o.Password, env("PASSWORD"))
	o.ValidateCerts = cmp.Or(o.ValidateCerts, parseBool(env("VALIDATE_CERTS")), parseBool(env("VERIFY_SSL")))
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
	o.PersistConfig = cmp.Or(o.PersistConfig, parseBool(env("PERSIST_CONFIG")))
	o.ImpersonateUser = cmp.Or(o.ImpersonateUser, env("IMPERSONATE_USER"))
	if o.ImpersonateGroups == nil {
		o.ImpersonateGroups = strings.Split(env("IMPERSONATE_GROUPS"), ",")
	}
	o.ImpersonateGroups = withoutBlanks(o.ImpersonateGroups)
	return o
}

// parseBool returns nil for an unset variable. All but three words mean true.
func parseBool(variable string) *bool {
	word := strings.ToLower(strings.TrimSpace(variable))
	if word == "" {
		return nil
	}
	return new(word != "0" && word != "false" && word != "no")
}

// withoutBlanks drops the blanks around items, and items that are blank.
func withoutBlanks(items []string) []string {
	var kept []string
	for _, item := range items {
		if trimmed := strings.TrimSpace(item); trimmed != "" {
			kept = append(kept, trimmed)
		}
	}
	return kept
}
