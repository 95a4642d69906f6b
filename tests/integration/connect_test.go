//go:build integration

package integration

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd/api"
)

// checkConnection checks that a connection carries a plain call, a command and a copy each way.
func (p pod) checkConnection(t *testing.T, connection args, env ...string) {
	t.Helper()
	do := func(module string, options args) result {
		return start(t, module, merged(p.ref(), connection, options), env...).wait()
	}
	file := "/tmp/" + strings.ReplaceAll(t.Name(), "/", "-")
	text := strings.Repeat(t.Name()+"\n", 50_000)
	do("k8s_cp", args{"content": text, "remote_path": file}).succeeded()
	size := kubectl(t, "-n", p.name, "exec", p.pod, "--", "stat", "-c%s", file)
	equal(t, "the size in the pod", strings.TrimSpace(size), fmt.Sprint(len(text)))
	local := t.TempDir() + "/back"
	do("k8s_cp", args{"state": "from_pod", "remote_path": file, "local_path": local}).succeeded()
	equal(t, "whether the download is the same", string(must(os.ReadFile(local))) == text, true)
	equal(t, "stdout", do("k8s_exec", args{"command": "echo out"}).succeeded().Stdout, "out\n")
	failed := do("k8s_exec", args{"command": "sh -c 'echo err >&2; exit 3'"}).failedWith("non-zero return code")
	equal(t, "rc and stderr", fmt.Sprint(*failed.RC, failed.Stderr), "3err\n")
}

var execRules = rule("pods", "get") + rule("pods/exec", "create")

// onlyWebSockets says that the stack's proxy lets no SPDY through.
var onlyWebSockets = stackProxy == "nginx"

func TestWaysToConnect(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	token := p.createAccount("user", execRules+rule("pods/exec", "get"))
	config := admin()
	withUser := func(name string, user api.AuthInfo) string {
		return writeFile(t, name, editedKubeconfig(func(_ *api.Cluster, u *api.AuthInfo) { *u = user }))
	}
	plugin := func(version string, status args) string {
		apiVersion := "client.authentication.k8s.io/" + version
		reply := must(json.Marshal(args{"apiVersion": apiVersion, "kind": "ExecCredential", "status": status}))
		script := writeFile(t, "plugin", fmt.Sprintf("#!/bin/sh\necho chatter >&2\ncat <<'END'\n%s\nEND\n", reply))
		return withUser("config", api.AuthInfo{Exec: &api.ExecConfig{APIVersion: apiVersion, Command: script}})
	}
	ca := writeFile(t, "ca", string(config.CAData))
	withCRLF := strings.ReplaceAll(string(must(os.ReadFile(kubeconfig))), "\n", "\r\n")
	windows := writeFile(t, "my config.yaml", "\uFEFF"+withCRLF)
	tokenFile := writeFile(t, "token", token+"\n")
	type way struct {
		options args
		env     []string
	}
	ways := map[string]way{
		"dict":                {options: args{"kubeconfig": kubeconfigDict(t)}},
		"list_with_a_missing": {options: args{"kubeconfig": "/no/such/file:" + kubeconfig}},
		"K8S_AUTH_KUBECONFIG": {
			env: []string{"K8S_AUTH_KUBECONFIG=" + kubeconfig, "KUBECONFIG=/dev/null", "K8S_AUTH_HOST="},
		},
		"KUBECONFIG":       {env: []string{"KUBECONFIG=/no/such/file:" + kubeconfig}},
		"saved_on_Windows": {options: args{"kubeconfig": windows}},
		"token_plugin":     {options: args{"kubeconfig": plugin("v1", args{"token": token})}},
		"token_file":       {options: args{"kubeconfig": withUser("config", api.AuthInfo{TokenFile: tokenFile})}},
		"host_and_api_key": {options: args{"host": config.Host + "/", "api_key": token, "verify_ssl": "no"}},
		"variables_and_a_CA": {
			env: []string{"K8S_AUTH_HOST=" + config.Host, "K8S_AUTH_API_KEY=" + token, "K8S_AUTH_SSL_CA_CERT=" + ca},
		},
	}
	if len(config.CertData) == 0 {
		t.Run("certificates", func(t *testing.T) { t.Skip("needs a kubeconfig with a client certificate") })
	} else {
		status := args{"clientCertificateData": string(config.CertData), "clientKeyData": string(config.KeyData)}
		ways["certificate_plugin"] = way{options: args{"kubeconfig": plugin("v1beta1", status)}}
		ways["certificate_files"] = way{options: args{
			"host":      config.Host,
			"ca_cert":   ca,
			"cert_file": writeFile(t, "crt", string(config.CertData)),
			"key_file":  writeFile(t, "key", string(config.KeyData)),
		}}
	}
	for name, w := range ways {
		t.Run(name, func(t *testing.T) { p.checkConnection(t, w.options, w.env...) })
	}

	echo := merged(p.ref(), args{"command": "echo"})
	t.Run("api_key beats the kubeconfig's certificate", func(t *testing.T) {
		run(t, "k8s_exec", echo, withToken("wrong")).failedWith("401 Unauthorized")
	})
	t.Run("an unknown CA", func(t *testing.T) {
		run(t, "k8s_exec", echo, args{"host": config.Host, "api_key": token}).failedWith("certificate", "ca_cert")
	})
	t.Run("tls-server-name", func(t *testing.T) {
		renamed := writeFile(t, "config", editedKubeconfig(func(c *api.Cluster, _ *api.AuthInfo) {
			c.TLSServerName = "other.example"
		}))
		run(t, "k8s_exec", echo, args{"kubeconfig": renamed, "container": "main"}).failedWith("not other.example")
	})
	t.Run("a failing plugin", func(t *testing.T) {
		failing := &api.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1",
			Command:    "sh",
			Args:       []string{"-c", "echo please log in >&2; exit 1"},
		}
		r := run(t, "k8s_exec", echo, args{"kubeconfig": withUser("config", api.AuthInfo{Exec: failing})}).
			failedWith("getting credentials")
		contains(t, "the result", r.raw, "please log in")
	})
	t.Run("no configuration", func(t *testing.T) {
		r := start(t, "k8s_exec", echo).wait().failedWith()
		equal(t, "msg", r.Msg, "Could not create API client: Invalid kube-config file. No configuration found.")
	})
}

func TestRolesWithOneVerb(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	for name, rules := range map[string]string{
		"create":       execRules,
		"get":          rule("pods", "get") + rule("pods/exec", "get"),
		"create-alone": rule("pods/exec", "create"),
	} {
		connection := merged(args{"kubeconfig": kubeconfig}, withToken(p.createAccount(name, rules)))
		t.Run(name, func(t *testing.T) {
			if name == "get" && kubernetesMinor(t) > 34 {
				t.Skip("from Kubernetes 1.35 a WebSocket needs create too")
			}
			if name != "get" && onlyWebSockets {
				run(t, "k8s_exec", p.ref(), connection, args{"command": "true"}).
					failedWith(`cannot get resource "pods/exec"`)
				return
			}
			p.checkConnection(t, connection)
			want := "Pod has no container absent"
			if name == "create-alone" { // it may not read the pod
				want = "container absent is not valid"
			}
			run(t, "k8s_exec", p.ref(), connection, args{"command": "true", "container": "absent"}).failedWith(want)
		})
	}
	nothing := withToken(p.createAccount("nothing", ""))
	r := run(t, "k8s_exec", p.ref(), nothing, args{"command": "true"}).
		failedWith("403", `cannot create resource "pods/exec"`)
	equal(t, "changed", r.Changed, false)
	refused := run(t, "k8s_cp", p.ref(), nothing, args{"content": "", "remote_path": "/tmp/x"}).
		failedWith("Namespace=" + p.name + " Kind=Pod Name=app: Failed requested object: ")
	equal(t, "status and reason", fmt.Sprint(refused.Status, refused.Reason), "403Forbidden")
}

func TestImpersonationReachesTheStream(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	p.kubectl("create", "role", "exec", "--verb", "get,create", "--resource", "pods,pods/exec")
	p.kubectl("create", "rolebinding", "exec", "--role", "exec", "--group", "operators")
	// With a container named, the stream is the only call.
	run(t, "k8s_exec", p.ref(), args{"container": "main", "command": "touch /tmp/ran", "impersonate_user": "visitor"}).
		failedWith(`User "visitor" cannot`)
	equal(t, "what the command left", p.sh("ls /tmp"), "")
	p.checkConnection(t, args{
		"kubeconfig":         kubeconfig,
		"impersonate_user":   "visitor",
		"impersonate_groups": []string{"staff", "operators"},
	})
}

func TestProxiesCarryStreams(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	plain := kubectlProxy(t)
	for name, options := range map[string]func(address string) args{
		"password_in_URL": func(a string) args { return args{"proxy": "http://me:p%40ss@" + a} },
		"proxy_headers": func(a string) args {
			return args{
				"proxy":         a,
				"proxy_headers": args{"proxy_basic_auth": "me:p@ss", "basic_auth": "a:b", "user_agent": "playbook"},
			}
		},
		"proxy-url": func(a string) args {
			withProxy := editedKubeconfig(func(c *api.Cluster, _ *api.AuthInfo) {
				c.ProxyURL = "http://me:p%40ss@" + a
			})
			return args{"kubeconfig": writeFile(t, "config", withProxy)}
		},
		"to_plain_HTTP": func(a string) args { return args{"host": plain, "proxy": "http://me:p%40ss@" + a} },
	} {
		t.Run(name, func(t *testing.T) {
			proxy := startProxy(t, basic("me:p@ss"), admin().Host, plain)
			p.checkConnection(t, merged(args{"kubeconfig": kubeconfig}, options(proxy.address)))
			// A copy's stream takes over the connection that read the pod. A plain command's is opened beside that.
			seen := proxy.headers()
			equal(t, "the number of tunnels", len(seen), 6)
			if name == "proxy_headers" {
				equal(t, "the headers",
					seen[0].Get("Authorization")+" "+seen[0].Get("User-Agent"), basic("a:b")+" playbook")
			}
		})
	}
	t.Run("kubectl_proxy", func(t *testing.T) {
		viaProxy := editedKubeconfig(func(c *api.Cluster, u *api.AuthInfo) {
			*c = api.Cluster{Server: plain, InsecureSkipTLSVerify: true}
			*u = api.AuthInfo{}
		})
		p.checkConnection(t, args{"kubeconfig": writeFile(t, "config", viaProxy)})
	})
	proxy := startProxy(t, basic("me:p@ss"), admin().Host)
	t.Run("wrong_password", func(t *testing.T) {
		r := run(t, "k8s_exec", p.ref(), args{"command": "true", "proxy": "http://me:guess-4711@" + proxy.address}).
			failedWith("407", proxy.address)
		equal(t, "whether the password shows", strings.Contains(r.raw, "guess-4711"), false)
	})
	t.Run("HTTPS_proxy", func(t *testing.T) {
		needsThrowaway(t) // for Linux, where a variable names the system's CAs
		connection := args{"kubeconfig": kubeconfig, "proxy": "https://me:p%40ss@" + proxy.tlsAddress}
		p.checkConnection(t, connection, "SSL_CERT_FILE="+proxy.certificate)
	})
	t.Run("no_proxy", func(t *testing.T) {
		host, _, _ := net.SplitHostPort(strings.TrimPrefix(admin().Host, "https://"))
		p.checkConnection(t, args{"kubeconfig": kubeconfig, "proxy": proxy.address, "no_proxy": "example.com, " + host})
	})
}

func TestGatewaysThatKnowOneProtocol(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	for _, protocol := range []string{webSocketV4, webSocketV5} {
		t.Run(protocol, func(t *testing.T) { p.checkConnection(t, webSocketGateway(t, protocol)) })
	}
	t.Run("v5 without a shell", func(t *testing.T) {
		connection := webSocketGateway(t, webSocketV5)
		r := run(t, "k8s_exec", newPod(t, "distroless").ref(), connection, args{"command": "sleep 0"}).succeeded()
		contains(t, "the warnings", r.warnings(), "unproven")
	})
}

func TestBadOptionsFailInAnsiblesWords(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		module  string
		options args
		want    string
	}{
		{
			"k8s_exec", args{"namespace": "n", "pod": "p", "command": "true", "containers": "c"},
			"Unsupported parameters for (k8s_exec) module: containers. Did you mean container?",
		},
		{
			"k8s_exec", args{"namespace": "n", "pod": "p", "comand": "true"},
			"one of the following is required: command, argv, shell. " +
				"Unsupported parameters for (k8s_exec) module: comand.",
		},
		{
			"k8s_exec", args{"namespace": "n", "pod": "p", "command": "true", "argv": "true"},
			"parameters are mutually exclusive: command|argv",
		},
		{
			"k8s_exec", args{"namespace": "n", "pod": "p", "command": "true", "all_pods": "yes", "stdout_file": "f"},
			"mutually exclusive: all_pods|stdout_file",
		},
		{
			"k8s_cp", args{"namespace": "n", "remote_path": "r", "content": ""},
			"one of the following is required: pod, label_selectors",
		},
		{
			"k8s_drain", args{"name": "n", "state": "drained"},
			"value of state must be one of: cordon, drain, uncordon, got: drained",
		},
		{
			"k8s_drain", args{"name": "n", "delete_options": args{"wait_timeout": "soon"}},
			"argument 'wait_timeout' is of type str found in 'delete_options'. and we were unable to convert to int",
		},
		{
			"k8s_cp", args{"namespace": "n", "pod": "p", "remote_path": "r", "content": "", "no_preserve": "maybe"},
			"argument 'no_preserve' is of type str and we were unable to convert to bool",
		},
		{
			"k8s_cp", args{"namespace": "n", "pod": "p", "remote_path": "r", "content": "", "local_path": "l"},
			"parameters are mutually exclusive: local_path|content",
		},
		{
			"k8s_cp", args{"namespace": "n", "pod": "p", "remote_path": "r"},
			"one of the following is required: local_path, content, source",
		},
	} {
		run(t, c.module, c.options).failedWith(c.want)
	}
}

func TestAServerThatNeverAnswers(t *testing.T) {
	t.Parallel()
	listener := must(net.Listen("tcp", "127.0.0.1:0")) // the kernel accepts for it
	defer listener.Close()
	silent := listener.Addr().String()
	var tasks []*task
	began := time.Now()
	for _, connection := range []args{
		{"host": "https://" + silent},
		{"host": "http://" + silent},
		{"host": "https://" + silent, "proxy": silent},
	} {
		connection["api_key"] = "token-1234"
		ref := merged(connection, args{"namespace": "n", "pod": "p"})
		tasks = append(tasks,
			start(t, "k8s_exec", merged(ref, args{"command": "true"})),
			start(t, "k8s_exec", merged(ref, args{"command": "true", "container": "c"})),
			start(t, "k8s_cp", merged(ref, args{"content": "", "remote_path": "/x"})),
			start(t, "k8s_drain", merged(connection, args{"name": "n"})))
	}
	for _, task := range tasks {
		equal(t, "changed", task.wait().failedWith("no answer from "+silent).Changed, false)
	}
	if took := time.Since(began); took > time.Minute {
		t.Errorf("the promised minute was exceeded: %v", took)
	}
}
