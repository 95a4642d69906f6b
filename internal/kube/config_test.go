package kube

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http/httpproxy"
	"sigs.k8s.io/yaml"

	"ferry.kube/tests/tree"
)

func kubeconfig(name, cluster, user string) string {
	return fmt.Sprintf(`current-context: %[1]s
contexts: [{name: %[1]s, context: {cluster: %[1]s, user: %[1]s}}]
clusters: [{name: %[1]s, cluster: {%[2]s}}]
users: [{name: %[1]s, user: {%[3]s}}]
`, name, cluster, user)
}

func dict(t *testing.T, text string) (d map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

// resolve sums up where the options lead, with the home directory shown as ~.
func resolve(home string, given Connection, env map[string]string) string {
	m := machine{serviceAccountDir: home + "/account", getenv: func(name string) string {
		if name == "HOME" {
			return home
		}
		return env[name]
	}}
	o := given.withVariables(m.getenv)
	b, err := m.base(o)
	if err != nil {
		return strings.ReplaceAll(err.Error(), home, "~")
	}
	c, err := b.overlay(o).restConfig(false)
	if err != nil {
		return err.Error()
	}
	summary := []string{c.Host}
	for _, part := range [][2]string{
		{"token", c.BearerToken}, {"basic", c.Username + c.Password}, {"cert", c.CertFile + string(c.CertData)}, {"ca", c.CAFile + string(c.CAData)},
		{"as", c.Impersonate.UserName + strings.Join(c.Impersonate.Groups, "+")}, {"insecure", strings.TrimPrefix(fmt.Sprint(c.Insecure), "false")},
	} {
		if part[1] != "" {
			summary = append(summary, part[0]+"="+part[1])
		}
	}
	return strings.ReplaceAll(strings.Join(summary, " "), home, "~")
}

func TestPrecedence(t *testing.T) {
	home := tree.Tree{
		".kube": tree.Dir, "account": tree.Dir, "account/token": tree.File("sa"), "account/ca.crt": tree.File(""), "pem": tree.File(""),
		".kube/config": tree.File(kubeconfig("home", "server: 'https://home'", "token: h")),
		"a":            tree.File(kubeconfig("a", "server: 'https://a/', certificate-authority: pem", "client-certificate-data: Yw==, client-key-data: aw==")),
		"b":            tree.File(kubeconfig("b", "server: 'http://b', insecure-skip-tls-verify: true, certificate-authority: pem", "token: b")),
		"other-a":      tree.File(kubeconfig("a", "server: 'https://other'", "token: other")),
		"broken":       tree.File("{"),
		"no-context":   tree.File(strings.Replace(kubeconfig("c", "server: c", ""), "current-context: c", "", 1)),
	}.Write(t, t.TempDir())
	pem := home + "/pem"
	type env = map[string]string
	inPod := env{"KUBERNETES_SERVICE_HOST": "fd00::1", "KUBERNETES_SERVICE_PORT": "443", "KUBECONFIG": "~/b"}
	const text = "kubeconfig, or its variable, holds a file's text; give its path, or make it a dict with the from_yaml filter"
	const a, b = "https://a cert=c ca=~/pem", "http://b token=b insecure=true"

	for _, c := range []struct {
		name    string
		options Connection
		env     env
		want    string
	}{
		{"the default file", Connection{}, nil, "https://home token=h"},
		{"KUBECONFIG", Connection{}, env{"KUBECONFIG": "~/a"}, a},
		{"a service account beats KUBECONFIG", Connection{}, inPod, "https://[fd00::1]:443 token=sa ca=~/account/ca.crt"},
		{"a context beats the service account", Connection{Context: "b"}, inPod, b},
		{"options lie over the service account", Connection{APIKey: "k"}, inPod, "https://[fd00::1]:443 token=k ca=~/account/ca.crt"},
		{"an option beats its variable", Connection{Kubeconfig: "~/a"}, env{"K8S_AUTH_KUBECONFIG": "~/b"}, a},
		{"a variable with a line end", Connection{}, env{"K8S_AUTH_KUBECONFIG": "~/b\r\n"}, b},
		{"empty variables are unset", Connection{Kubeconfig: "~/b"}, env{"K8S_AUTH_HOST": "", "K8S_AUTH_VERIFY_SSL": ""}, b},
		{"the last current-context wins", Connection{Kubeconfig: "~/a:~/absent:~/b:~/no-context"}, nil, b},
		{"the first of a name wins", Connection{Kubeconfig: "~/a:~/other-a"}, nil, a},
		{"a dict", Connection{Kubeconfig: dict(t, kubeconfig("d", "server: 'd:6443'", "username: u, password: p"))}, nil, "https://d:6443 basic=up"},
		{"host and api_key read no file", Connection{Kubeconfig: "~/broken", Host: "https://h//", APIKey: "k\n"}, nil, "https://h token=k"},
		{"host and a password", Connection{Host: "https://h", Username: "u", Password: "p"}, nil, "https://h basic=up"},
		{"host and a certificate", Connection{Host: "https://h", ClientCert: pem}, env{"K8S_AUTH_KEY_FILE": pem}, "https://h cert=~/pem"},
		{"host alone", Connection{Kubeconfig: "~/a"}, env{"K8S_AUTH_HOST": "https://h"}, "https://h cert=c ca=~/pem"},
		{"api_key displaces a certificate", Connection{Kubeconfig: "~/a", APIKey: "k"}, nil, "https://a token=k ca=~/pem"},
		{"a certificate joins a token", Connection{ClientCert: pem, ClientKey: pem}, nil, "https://home token=h cert=~/pem"},
		{"an empty dict is unset", Connection{Kubeconfig: map[string]any{}}, env{"KUBECONFIG": "~/b"}, b},
		{"api_key beats a password", Connection{APIKey: "k", Username: "u", Password: "p"}, nil, "https://home token=k"},
		{"a username alone changes nothing", Connection{Username: "u"}, nil, "https://home token=h"},
		{"no validation beside a CA", Connection{Kubeconfig: "~/a", CACert: pem}, env{"K8S_AUTH_VERIFY_SSL": "No"}, "https://a cert=c insecure=true"},
		{"validation against the file's word", Connection{Kubeconfig: "~/b"}, env{"K8S_AUTH_VALIDATE_CERTS": "off", "K8S_AUTH_VERIFY_SSL": "0"}, "http://b token=b ca=~/pem"},
		{"impersonation", Connection{ImpersonateUser: "u"}, env{"K8S_AUTH_IMPERSONATE_GROUPS": "g, h"}, "https://home token=h as=ug+h"},
		{"no file", Connection{Kubeconfig: "~/absent"}, nil, "Invalid kube-config file. No configuration found."},
		{"an unknown context", Connection{Context: "x"}, nil, `the kubeconfig has no context "x"; set option context to one of ["home"]`},
		{"no context", Connection{Kubeconfig: "~/no-context"}, nil, `the kubeconfig has no current-context; set option context to one of ["c"]`},
		{"a file's text", Connection{Kubeconfig: "a: b\nc: d"}, nil, text},
		{"a file's text in KUBECONFIG", Connection{}, env{"KUBECONFIG": "a: b\nc: d"}, text},
		{"a file's text as JSON", Connection{}, env{"K8S_AUTH_KUBECONFIG": `{"token": "t"}`}, text},
		{"a file's text as base64", Connection{}, env{"KUBECONFIG": strings.Repeat("YXBp/mVy", 100)}, text},
	} {
		if got := resolve(home, c.options, c.env); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	if got := resolve(home, Connection{Kubeconfig: "~/a:~/broken"}, nil); !strings.HasPrefix(got, "kubeconfig ~/broken: ") {
		t.Errorf("a broken file is not named: %s", got)
	}
}

func TestSecrets(t *testing.T) {
	config := kubeconfig("name", "server: s, certificate-authority-data: ca", "token: t, auth-provider: {name: oidc, config: {client-id: id, id-token: i, client-secret: c}}")
	o := Connection{Kubeconfig: dict(t, config), Username: "user", Password: "p"}.withVariables(func(name string) string {
		return map[string]string{"K8S_AUTH_API_KEY": "k", "K8S_AUTH_PROXY_HEADERS_BASIC_AUTH": "u:b"}[name]
	})
	if got, want := slices.Sorted(slices.Values(trimmed(o.secrets()))), []string{"c", "ca", "i", "k", "p", "t", "u:b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestChoiceOfProxy(t *testing.T) {
	env := httpproxy.Config{HTTPSProxy: "http://env:1", NoProxy: "skip.example"}
	for _, c := range []struct{ server, configured, noProxy, want string }{
		{"https://api.example", "", "", "http://env:1"},
		{"https://api.example", "set:2", "", "http://set:2"},
		{"https://127.0.0.1:6443", "socks5://set:2", "", "socks5://set:2"},
		{"https://skip.example", "", "", ""},
		{"https://skip.example", "", "other", "http://env:1"},
		{"https://skip.example", "set:2", "", "http://set:2"},
		{"https://API.example", "set:2", "a, .example", ""},
		{"https://api.example", "", "*.example", ""},
		{"https://api.example", "set:2", "api.example:443", ""},
		{"https://api.example", "set:2", "pi.example,api.example:6443,10.0.0.0/8", "http://set:2"},
		{"https://192.0.2.7:6443", "set:2", "192.0.2.0/24", ""},
		{"https://192.0.2.7:6443", "set:2", "2.7", "http://set:2"},
		{"https://[fd00::1]", "set:2", "fd00::1", ""},
		{"https://api.example", "set:2", "*", ""},
	} {
		server, _ := url.Parse(c.server)
		if got, err := proxyFor(server, c.configured, c.noProxy, env); err != nil || got.Redacted() != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
	if _, err := proxyFor(&url.URL{Host: "h"}, "http://me:pa/ss#@proxy", "", env); err == nil || strings.Contains(err.Error(), "pa/") {
		t.Errorf("a bad URL must fail without showing its password: %v", err)
	}
}
