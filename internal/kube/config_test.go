package kube

import (
	"fmt"
	"os"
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

func testEnvironment(home string, variables map[string]string) environment {
	getenv := func(name string) string {
		if name == "HOME" {
			return home
		}
		return variables[name]
	}
	return environment{getenv: getenv, serviceAccountDir: home + "/account"}
}

// summarize says where a Config leads, with the home directory shown as ~.
func summarize(home string, config Config, variables map[string]string) string {
	endpoint, err := testEnvironment(home, variables).resolve(config)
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
	inShop := strings.Replace(kubeconfig("s", "server: s", ""), "user: s", "user: s, namespace: shop", 1)
	return tree.Tree{
		"account":        tree.Dir,
		"account/token":  tree.File("sa"),
		"account/ca.crt": tree.File(""),
		"pem":            tree.File(""),
		".kube":          tree.Dir,
		".kube/config":   file("home", "server: 'https://home'", "token: h"),

		"a":                 file("a", "server: 'https://a/', certificate-authority: pem", certificate),
		"b":                 file("b", insecureCluster, "token: b"),
		"other-a":           file("a", "server: 'https://other'", "token: other"),
		"broken":            tree.File("{"),
		"account/namespace": tree.File("own\n"),
		"in-shop":           tree.File(inShop),
		"no-context":        tree.File(strings.Replace(kubeconfig("c", "server: c", ""), "current-context: c", "", 1)),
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

func TestPrecedenceAsKubectl(t *testing.T) {
	home := writeHome(t)
	type env = map[string]string
	inPod := func(kubeconfig string) env {
		return env{"KUBERNETES_SERVICE_HOST": "h", "KUBERNETES_SERVICE_PORT": "443", "KUBECONFIG": kubeconfig}
	}
	const (
		a       = "https://a cert=c ca=~/pem"
		account = "https://h:443 token=sa ca=~/account/ca.crt"
	)
	for _, c := range []struct {
		name   string
		config Config
		env    env
		want   string
	}{
		{"KUBECONFIG beats a service account", Config{}, inPod("~/a"), a},
		{"a service account without a file", Config{}, inPod("~/absent"), account},
		{"a service account with an empty file", Config{KubeconfigPaths: os.DevNull}, inPod("~/a"), account},
		{"a named file must exist", Config{KubeconfigPaths: "~/absent"}, inPod(""), ErrNoKubeconfig.Error()},
		{"a named context must exist", Config{Context: "x"}, inPod("~/a"), `the kubeconfig has no context "x"`},
		{"the first current-context wins", Config{KubeconfigPaths: "~/no-context:~/a:~/b"}, nil, a},
		{"a server and a token keep the file's CA", Config{KubeconfigPaths: "~/a", Server: "https://h", Token: "k"},
			nil, "https://h token=k ca=~/pem"},
		{"a server and a token need no file", Config{Server: "https://h", Token: "k"}, env{"KUBECONFIG": "~/absent"},
			"https://h token=k"},
		{"relative paths", Config{Dir: home, CertFile: "pem", KeyFile: "pem"}, env{"KUBECONFIG": "a"},
			"https://a cert=~/pem ca=~/pem"},
		{"another user", Config{KubeconfigPaths: "~/a:~/b", User: "b"}, nil, "https://a token=b ca=~/pem"},
		{"another cluster", Config{KubeconfigPaths: "~/b:~/a", Cluster: "a"}, nil, "https://a token=b ca=~/pem"},
		{"a cluster without a context", Config{KubeconfigPaths: "~/no-context", Cluster: "c"}, nil, "https://c"},
		{"an unknown user", Config{User: "x"}, nil, `the kubeconfig has no user "x"`},
		{"an unknown cluster", Config{Cluster: "x"}, nil, `the kubeconfig has no cluster "x"`},
		{"nothing", Config{}, env{"KUBECONFIG": "~/absent"}, ErrNoKubeconfig.Error()},
	} {
		c.config.AsKubectl = true
		if got := summarize(home, c.config, c.env); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}

	for _, c := range []struct {
		env  env
		want string
	}{
		{env{"KUBECONFIG": "~/a"}, "default"},
		{inPod("~/in-shop"), "shop"},
		{inPod("~/a"), "own"},
		{inPod("~/absent"), "own"},
	} {
		endpoint, err := testEnvironment(home, c.env).resolve(Config{AsKubectl: true})
		if err != nil || endpoint.Namespace() != c.want {
			t.Errorf("%v: got %v and %v, want the namespace %s", c.env, endpoint, err, c.want)
		}
	}
}

func TestTheFingerprintFollowsTheContentOfFiles(t *testing.T) {
	home := writeHome(t)
	fingerprint := func() [32]byte {
		inPod := map[string]string{"KUBERNETES_SERVICE_HOST": "h", "KUBERNETES_SERVICE_PORT": "443"}
		endpoint, err := testEnvironment(home, inPod).resolve(Config{})
		if err != nil {
			t.Fatal(err)
		}
		return endpoint.Fingerprint()
	}
	first, second := fingerprint(), fingerprint()
	if err := os.WriteFile(home+"/account/token", []byte("another"), 0o600); err != nil {
		t.Fatal(err)
	}
	if first != second || first == fingerprint() {
		t.Error("it must change with the token, and only then")
	}
}
