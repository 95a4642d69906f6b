package connect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-hclog"
	"sigs.k8s.io/yaml"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/message"
)

// kubeconfig returns a dict with one context, named a.
func kubeconfig(t *testing.T, currentContext, cluster, user string) (dict map[string]any) {
	t.Helper()
	text := fmt.Sprintf(`{current-context: %q, contexts: [{name: a, context: {cluster: a, user: a}}],
		clusters: [{name: a, cluster: {%s}}], users: [{name: a, user: {%s}}]}`, currentContext, cluster, user)
	if err := yaml.Unmarshal([]byte(text), &dict); err != nil {
		t.Fatal(err)
	}
	return dict
}

// variables holds the values of the K8S_AUTH_ variables, by the rest of their names.
type variables map[string]string

func (v variables) getenv(name string) string {
	if rest, ok := strings.CutPrefix(name, "K8S_AUTH_"); ok {
		return v[rest]
	}
	return ""
}

func TestOptionsAndVariables(t *testing.T) {
	for _, c := range []struct {
		name      string
		options   Connection
		variables variables
		want      kube.Config
	}{
		{"an option beats its variable", Connection{Kubeconfig: "a"}, variables{"KUBECONFIG": "b"},
			kube.Config{KubeconfigPaths: "a"}},
		{"a variable with a line end", Connection{}, variables{"KUBECONFIG": "b\r\n"},
			kube.Config{KubeconfigPaths: "b"}},
		{"empty variables are unset", Connection{}, variables{"HOST": "", "VERIFY_SSL": ""}, kube.Config{}},
		{"a dict", Connection{Kubeconfig: map[string]any{"a": 1}}, nil, kube.Config{KubeconfigData: []byte(`{"a":1}`)}},
		{"an empty dict is unset", Connection{Kubeconfig: map[string]any{}}, nil, kube.Config{}},
		{"host and api_key ignore the kubeconfig", Connection{Kubeconfig: 5, Host: "h", APIKey: "k\n"}, nil,
			kube.Config{Server: "h", Token: "k"}},
		{"a password", Connection{Username: "u"}, variables{"HOST": "h", "PASSWORD": "p"},
			kube.Config{Server: "h", Username: "u", Password: "p"}},
		{"the variables of aliases", Connection{ClientCert: "c"}, variables{"KEY_FILE": "k", "SSL_CA_CERT": "ca"},
			kube.Config{CertFile: "c", KeyFile: "k", CAFile: "ca"}},
		{"no is false", Connection{}, variables{"VERIFY_SSL": "No"}, kube.Config{VerifyTLS: new(false)}},
		{"off is true, and beats the alias", Connection{}, variables{"VALIDATE_CERTS": "off", "VERIFY_SSL": "0"},
			kube.Config{VerifyTLS: new(true)}},
		{"impersonation", Connection{ImpersonateUser: "u"}, variables{"IMPERSONATE_GROUPS": "g, h"},
			kube.Config{ImpersonateUser: "u", ImpersonateGroups: []string{"g", "h"}}},
		{"persist_config", Connection{Context: "x"}, variables{"PERSIST_CONFIG": "1"},
			kube.Config{Context: "x", PersistTokens: true}},
		{"a proxy", Connection{Proxy: " p "}, variables{"NO_PROXY": "n", "PROXY_HEADERS_USER_AGENT": "a"},
			kube.Config{Proxy: "p", NoProxy: "n", ProxyHeaders: kube.ProxyHeaders{UserAgent: "a"}}},
	} {
		got, err := c.options.withVariables(c.variables.getenv).config(kube.Config{})
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference:\n%s", c.name, err, diff)
		}
	}
}

// The documentation names the variables only by this rule, so no comparison of names can notice that one is gone.
func TestEachOptionAndAliasHasAVariable(t *testing.T) {
	for _, option := range ansible.Spec[Connection]() {
		if option.Suboptions == nil {
			for _, name := range append(option.Aliases, option.Name) {
				checkVariable(t, name, map[string]any{option.Name: "1"})
			}
		}
		for _, sub := range option.Suboptions {
			checkVariable(t, option.Name+"_"+sub.Name, map[string]any{option.Name: map[string]any{sub.Name: "1"}})
		}
	}
}

// checkVariable fails unless the value 1 in the variable for name does what the arguments do.
func checkVariable(t *testing.T, name string, arguments map[string]any) {
	t.Helper()
	text, _ := json.Marshal(arguments) // maps of texts always encode
	var given Connection
	task, _ := loggingTask()
	if err := task.Decode(text, &given); err != nil {
		t.Fatal(err)
	}
	name = strings.ToUpper(name)
	got := Connection{}.withVariables(variables{name: "1"}.getenv)
	if diff := cmp.Diff(given.withVariables(noVariables), got); diff != "" {
		t.Errorf("K8S_AUTH_%s differs from its option (-option +variable):\n%s", name, diff)
	}
}

func TestSecrets(t *testing.T) {
	const user = "token: t, auth-provider: {name: oidc, config: {client-id: id, id-token: i, client-secret: c}}"
	config := kubeconfig(t, "a", "server: s, certificate-authority-data: ca", user)
	env := variables{"API_KEY": "k", "PROXY_HEADERS_BASIC_AUTH": "u:b"}
	options := Connection{Kubeconfig: config, Username: "user", Password: "p"}.withVariables(env.getenv)
	got := slices.Sorted(slices.Values(withoutBlanks(options.secrets())))
	if want := []string{"c", "ca", "i", "k", "p", "t", "u:b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func loggingTask() (*ansible.Task, *bytes.Buffer) {
	var records bytes.Buffer
	return &ansible.Task{Log: hclog.New(&hclog.LoggerOptions{Output: &records, JSONFormat: true})}, &records
}

func TestHostVariableOverAKubeconfigWarns(t *testing.T) {
	const warning = "K8S_AUTH_HOST sends this task to https://b, whatever its kubeconfig or context say; " +
		"unset the variable to use those"
	t.Setenv("K8S_AUTH_HOST", "https://b")
	for host, want := range map[string]bool{"": true, "https://c": false} {
		task, records := loggingTask()
		_, err := Client(task, Connection{Kubeconfig: kubeconfig(t, "a", "server: 'https://a'", ""), Host: host})
		text := records.String()
		if err != nil || strings.Contains(text, warning) != want || strings.Contains(text, `"warning"`) != want {
			t.Errorf("host %q: got %v, and the log %s", host, err, text)
		}
	}
}

func TestErrorsNameTheOptions(t *testing.T) {
	for _, c := range []struct {
		options Connection
		want    string
	}{
		{Connection{Kubeconfig: t.TempDir() + "/absent"}, "Invalid kube-config file. No configuration found."},
		{Connection{Kubeconfig: []any{"a"}}, "Error while reading kubeconfig parameter - a string or dict expected"},
		{Connection{Kubeconfig: "a: b\nc: d"}, "kubeconfig, or its variable, holds a file's text; " +
			"give its path, or make it a dict with the from_yaml filter"},
		{Connection{Kubeconfig: kubeconfig(t, "a", "server: s", ""), Context: "x"},
			`the kubeconfig has no context "x"; set option context to one of ["a"]`},
		{Connection{Kubeconfig: kubeconfig(t, "", "server: s", "")},
			`the kubeconfig has no current-context; set option context to one of ["a"]`},
		{Connection{Kubeconfig: kubeconfig(t, "a", "", "")},
			"the kubeconfig's cluster has no server; add one, or set option host"},
		{Connection{Host: "ftp://h", APIKey: "k"},
			"the API server's address is not a URL like https://host:6443; check option host or the kubeconfig"},
	} {
		task, _ := loggingTask()
		if _, err := Client(task, c.options); fmt.Sprint(err) != "Could not create API client: "+c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestALaterCallGetsItsHint(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // it would report each failed handshake
	server.StartTLS()
	defer server.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer proxy.Close()

	for _, c := range []struct{ proxy, want string }{
		{"", ". Set ca_cert to the cluster's CA."},
		{proxy.URL, ": 407 Proxy Authentication Required. " +
			"Check the password in the proxy's URL or in proxy_headers.proxy_basic_auth."},
	} {
		task, _ := loggingTask()
		client, err := Client(task, Connection{Host: server.URL, APIKey: "k", Proxy: c.proxy})
		if err != nil {
			t.Fatal(err)
		}
		_, callErr := client.Pod(t.Context(), "n", "p")
		//nolint:bodyclose // there is none
		_, execErr := client.Exec(t.Context(), "n", "p", nil, http.MethodPost, http.Header{})
		for _, err := range []error{callErr, execErr} {
			if got := fmt.Sprint(message.WithRemedy(message.Explain(err))); !strings.HasSuffix(got, c.want) {
				t.Errorf("got %s, want the ending %s", got, c.want)
			}
		}
	}
}
