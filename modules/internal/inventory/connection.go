package inventory

import (
	"os"
	"path/filepath"
	"strings"

	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/connect"
)

// connection is what makes the connection plugin reach the cluster that was listed, as the same user. Its keys are
// that plugin's variables, without "ansible_kubectl_".
type connection struct {
	// Vars become variables of each pod's host.
	Vars map[string]any `json:"vars"`
	// Credentials go to the connection plugin alone. Of an option's two variables, each has the one that wins.
	Credentials map[string]any `json:"credentials"`
	// Cluster has the modules' options that name the cluster. It also tells one cluster's cached hosts from another's.
	Cluster map[string]any `json:"cluster"`
}

func newConnection(given connect.Connection, endpoint *kube.Endpoint) *connection {
	o := given.WithVariables()
	c := &connection{
		Vars:        map[string]any{},
		Credentials: map[string]any{},
		Cluster:     map[string]any{"host": endpoint.Server.String()},
	}
	paths, _ := given.Kubeconfig.(string)
	setGiven(c.Cluster, map[string]string{"context": endpoint.Context(), "kubeconfig": paths})
	// The context is named even if it was the current one, which may change during the playbook.
	setGiven(c.Vars, map[string]string{
		"context":          endpoint.Context(),
		"username":         o.Username,
		"ssl_ca_cert":      absolute(o.CACert),
		"cert_file":        absolute(o.ClientCert),
		"key_file":         absolute(o.ClientKey),
		"no_proxy":         o.NoProxy,
		"impersonate_user": o.ImpersonateUser,
	})
	// The connection plugin reads the variables of the token and the password by itself.
	setGiven(c.Credentials, map[string]string{"api_key": given.APIKey, "password": given.Password})
	c.setURL("server", o.Host)
	c.setURL("proxy", o.Proxy)
	if o.ValidateCerts != nil {
		c.Vars["verify_ssl"] = *o.ValidateCerts
	}
	if o.PersistConfig != nil {
		c.Vars["persist_config"] = *o.PersistConfig
	}
	if len(o.ImpersonateGroups) > 0 {
		c.Vars["impersonate_groups"] = o.ImpersonateGroups
	}
	if headers := *o.ProxyHeaders; headers != (connect.ProxyHeaders{}) {
		c.Credentials["proxy_headers"] = map[string]string{
			"proxy_basic_auth": headers.ProxyBasicAuth,
			"basic_auth":       headers.BasicAuth,
			"user_agent":       headers.UserAgent,
		}
	}
	c.setKubeconfig(given.Kubeconfig, endpoint)
	return c
}

// warnOfVariables names those that the connection plugin reads, and the inventory does not.
func warnOfVariables(warn func(string)) {
	for _, name := range []string{"K8S_AUTH_EXTRA_ARGS", "K8S_AUTH_SERVER", "K8S_AUTH_TOKEN"} {
		if os.Getenv(name) != "" {
			warn(name + " applies to the connection and not to the inventory, so the pods may be reached in another " +
				"cluster or as another user than they were listed; unset it, and use the inventory's options")
		}
	}
}

// setURL takes a URL with a user or a query for a credential.
func (c *connection) setURL(name, url string) {
	into := c.Vars
	if strings.ContainsAny(url, "@?") {
		into = c.Credentials
	}
	setGiven(into, map[string]string{name: url})
}

func (c *connection) setKubeconfig(given any, endpoint *kube.Endpoint) {
	paths, _ := given.(string)
	content, _ := given.(map[string]any)
	switch {
	case endpoint.Context() == "": // By kubectl's rules, the connection would read the default kubeconfig.
		c.Vars["kubeconfig"] = os.DevNull
	case paths != "":
		c.Vars["kubeconfig"] = paths
	case len(content) > 0:
		c.Credentials["config"] = content
	}
}

func setGiven(into map[string]any, values map[string]string) {
	for name, value := range values {
		if value != "" {
			into[name] = value
		}
	}
}

// absolute keeps "" as it is.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}
