package kube

import (
	"fmt"
	"strings"
	"testing"

	"ferry.kube/tests/tree"
)

func kubeconfig(name, cluster, user string) string {
	return fmt.Sprintf(`current-context: %[1]s
contexts: [{name: %[1]s, context: {cluster: %[1]s, user: %[1]s}}]
clusters: [{name: %[1]s, cluster: {%[2]s}}]
users: [{name: %[1]s, user: {%[3]s}}]
`, name, cluster, user)
}

// summarize says where a Config leads, with the home directory shown as ~.
func summarize(home string, config Config, variables map[string]string) string {
	getenv := func(name string) string {
		if name == "HOME" {
			return home
		}
		return variables[name]
	}
	endpoint, err := environment{getenv: getenv, serviceAccountDir: home + "/account"}.resolve(config)
	if err != nil {
		return strings.ReplaceAll(err.Error(), home, "~")
	}
	c := endpoint.restConfig
	summary := []string{c.Host}
	for _, part := range [][2]string{
		{"token", c.BearerToken},
		{"basic", c.Username + c.Password},
		{"cert", c.CertFile + string(c.CertData)},
		{"ca", c.CAFile + string(c.CAData)},
		{"as", c.Impersonate.UserName + strings.Join(c.Impersonate.Groups, "+")},
	} {
		if part[1] != "" {
			summary = append(summary, part[0]+"="+part[1])
		}
	}
	if c.Insecure {
		summary = append(summary, "insecure=true")
	}
	return strings.ReplaceAll(strings.Join(summary, " "), home, "~")
}

func writeHome(t *testing.T) string {
	t.Helper()
	file := func(name, cluster, user string) tree.Node { return tree.File(kubeconfig(name, cluster, user)) }
	const insecureCluster = "server: 'http://b', insecure-skip-tls-verify: true, certificate-authority: pem"
	const certificate = "client-certificate-data: Yw==, client-key-data: aw=="
	return tree.Tree{
		"account":        tree.Dir,
		"account/token":  tree.File("sa"),
		"account/ca.crt": tree.File(""),
		"pem":            tree.File(""),
		".kube":          tree.Dir,
		".kube/config":   file("home", "server: 'https://home'", "token: h"),

		"a":          file("a", "server: 'https://a/', certificate-authority: pem", certificate),
		"b":          file("b", insecureCluster, "token: b"),
		"other-a":    file("a", "server: 'https://other'", "token: other"),
		"broken":     tree.File("{"),
		"no-context": tree.File(strings.Replace(kubeconfig("c", "server: c", ""), "current-context: c", "", 1)),
	}.Write(t, t.TempDir())
}

func TestPrecedence(t *testing.T) {
	home := writeHome(t)
	pem := home + "/pem"
	type env = map[string]string
	inPod := env{"KUBERNETES_SERVICE_HOST": "fd00::1", "KUBERNETES_SERVICE_PORT": "443", "KUBECONFIG": "~/b"}
	inline := []byte(kubeconfig("d", "server: 'd:6443'", "username: u, password: p"))
	notPath := ErrKubeconfigNotPath.Error()
	const (
		a = "https://a cert=c ca=~/pem"
		b = "http://b token=b insecure=true"
	)
	for _, c := range []struct {
		name   string
		config Config
		env    env
		want   string
	}{
		{"the default file", Config{}, nil, "https://home token=h"},
		{"KUBECONFIG", Config{}, env{"KUBECONFIG": "~/a"}, a},
		{"KUBECONFIG with a line end", Config{}, env{"KUBECONFIG": "~/b\r\n"}, b},
		{"a path beats KUBECONFIG", Config{KubeconfigPaths: "~/a"}, env{"KUBECONFIG": "~/b"}, a},
		{"a service account beats KUBECONFIG", Config{}, inPod, "https://[fd00::1]:443 token=sa ca=~/account/ca.crt"},
		{"a context beats the service account", Config{Context: "b"}, inPod, b},
		{"a token overrides the service account's", Config{Token: "k"}, inPod,
			"https://[fd00::1]:443 token=k ca=~/account/ca.crt"},
		{"the last current-context wins", Config{KubeconfigPaths: "~/a:~/absent:~/b:~/no-context"}, nil, b},
		{"the first of a name wins", Config{KubeconfigPaths: "~/a:~/other-a"}, nil, a},
		{"an inline kubeconfig", Config{KubeconfigData: inline}, nil, "https://d:6443 basic=up"},
		{"a server and a token read no file", Config{KubeconfigPaths: "~/broken", Server: "https://h//", Token: "k"},
			nil, "https://h token=k"},
		{"a server and a password", Config{Server: "https://h", Username: "u", Password: "p"}, nil,
			"https://h basic=up"},
		{"a server and a certificate", Config{Server: "https://h", CertFile: pem, KeyFile: pem}, nil,
			"https://h cert=~/pem"},
		{"a server alone", Config{KubeconfigPaths: "~/a", Server: "https://h"}, nil, "https://h cert=c ca=~/pem"},
		{"a token displaces a certificate", Config{KubeconfigPaths: "~/a", Token: "k"}, nil,
			"https://a token=k ca=~/pem"},
		{"a certificate joins a token", Config{CertFile: pem, KeyFile: pem}, nil, "https://home token=h cert=~/pem"},
		{"a token beats a password", Config{Token: "k", Username: "u", Password: "p"}, nil, "https://home token=k"},
		{"a username alone changes nothing", Config{Username: "u"}, nil, "https://home token=h"},
		{"no verification beside a CA", Config{KubeconfigPaths: "~/a", CAFile: pem, VerifyTLS: new(false)}, nil,
			"https://a cert=c insecure=true"},
		{"verification that the file turns off", Config{KubeconfigPaths: "~/b", VerifyTLS: new(true)}, nil,
			"http://b token=b ca=~/pem"},
		{"impersonation", Config{ImpersonateUser: "u", ImpersonateGroups: []string{"g", "h"}}, nil,
			"https://home token=h as=ug+h"},
		{"no file", Config{KubeconfigPaths: "~/absent"}, nil, ErrNoKubeconfig.Error()},
		{"an unknown context", Config{Context: "x"}, nil, `the kubeconfig has no context "x"`},
		{"no context", Config{KubeconfigPaths: "~/no-context"}, nil, "the kubeconfig has no current-context"},
		{"a file's text", Config{KubeconfigPaths: "a: b\nc: d"}, nil, notPath},
		{"a file's text in KUBECONFIG", Config{}, env{"KUBECONFIG": "a: b\nc: d"}, notPath},
		{"a file's text as JSON", Config{KubeconfigPaths: `{"token": "t"}`}, nil, notPath},
		{"a file's text as base64", Config{}, env{"KUBECONFIG": strings.Repeat("YXBp/mVy", 100)}, notPath},
	} {
		if got := summarize(home, c.config, c.env); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	got := summarize(home, Config{KubeconfigPaths: "~/a:~/broken"}, nil)
	if !strings.HasPrefix(got, "kubeconfig ~/broken: ") {
		t.Errorf("a broken file is not named: %s", got)
	}
}
