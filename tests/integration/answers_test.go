//go:build integration

package integration

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd/api"
)

// fault is a response that a gateway gives in place of the API server's.
type fault struct {
	code       int
	body       string
	retryAfter int
}

// faultyGateway gives each of the faults to the requests of each method and path, before it lets one through.
// It fails the test if a request comes sooner than a Retry-After allows.
func faultyGateway(t *testing.T, protocol string, faults func(*http.Request) []fault) args {
	t.Helper()
	var mu sync.Mutex
	seen := map[string]int{}
	notBefore := map[string]time.Time{}
	return interceptingGateway(t, protocol, func(w http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		key := fmt.Sprint(r.Method, " ", r.URL.Path, " ", r.Header.Get("Upgrade"), r.URL.Query().Get("watch"))
		if time.Now().Before(notBefore[key]) {
			t.Errorf("%s came before its Retry-After", key)
		}
		seen[key]++
		due := faults(r)
		if seen[key] > len(due) {
			return false
		}
		f := due[seen[key]-1]
		if f.retryAfter > 0 {
			notBefore[key] = time.Now().Add(time.Duration(f.retryAfter) * time.Second)
			w.Header().Set("Retry-After", fmt.Sprint(f.retryAfter))
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(f.code)
		must(io.WriteString(w, f.body))
		return true
	})
}

var (
	falseAnswers = []fault{
		{code: 200, body: "<html>Sign in</html>"},
		{code: 200, body: "{}"},
		{code: 404, body: "404 page not found"},
	}
	overload = []fault{{code: 503, body: "no healthy upstream"}, {code: 429, body: "Too many requests", retryAfter: 1}}
)

func TestCopiesAndCommandsOutlastAnOverload(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	for i, protocol := range []string{spdy, webSocketV4} {
		overloaded := func() args { return faultyGateway(t, protocol, func(*http.Request) []fault { return overload }) }
		file := fmt.Sprint("/tmp/", i)
		p.copy(args{"content": "copied\n", "remote_path": file}, overloaded()).changed(true)
		p.exec("sh -c 'echo ran >>"+file+"'", args{"timeout": 600}, overloaded()).changed(true)
		equal(t, "the file", p.sh("cat "+file), "copied\nran\n")
	}
	withFalseAnswers := faultyGateway(t, "", func(r *http.Request) []fault {
		if r.Header.Get("Upgrade") != "" {
			return nil
		}
		return falseAnswers
	})
	r := p.exec("true", args{"pod": nil, "label_selectors": "test=" + p.name}, withFalseAnswers).succeeded()
	equal(t, "the pod", r.Pod, "app")
}

// expiringCertificate returns the options for a credential plugin whose first certificate expires in a few seconds,
// and the time at which it does.
// With announced, the plugin says so.
func expiringCertificate(t *testing.T, announced bool) (args, time.Time) {
	t.Helper()
	needsThrowaway(t)
	const state = "/var/tmp/ferry-kube-cluster/"
	config := admin()
	ca := must(tls.LoadX509KeyPair(state+"ca.crt", state+"ca.key"))
	user := must(tls.X509KeyPair(config.CertData, config.KeyData))
	brief := *user.Leaf
	brief.NotAfter = time.Now().Add(5 * time.Second).Truncate(time.Second)
	signed := must(x509.CreateCertificate(rand.Reader, &brief, ca.Leaf, brief.PublicKey, ca.PrivateKey))
	const version = "client.authentication.k8s.io/v1"
	reply := func(status args) string {
		status["clientKeyData"] = string(config.KeyData)
		credential := args{"apiVersion": version, "kind": "ExecCredential", "status": status}
		return writeFile(t, "reply", string(must(json.Marshal(credential))))
	}
	first := args{"clientCertificateData": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))}
	if announced {
		first["expirationTimestamp"] = brief.NotAfter.UTC().Format(time.RFC3339)
	}
	plugin := &api.ExecConfig{APIVersion: version, Command: "sh", Args: []string{
		"-c", `cat "$0" 2>/dev/null && rm "$0" || cat "$1"`,
		reply(first), reply(args{"clientCertificateData": string(config.CertData)}),
	}}
	text := editedKubeconfig(func(_ *api.Cluster, u *api.AuthInfo) { *u = api.AuthInfo{Exec: plugin} })
	return args{"kubeconfig": writeFile(t, "config", text)}, brief.NotAfter
}

// The stream that stops the command gets the new certificate, and the command's own must stay open.
func TestANewCertificateCutsNoStream(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	connection, _ := expiringCertificate(t, true)
	r := p.exec(`sh -c 'trap "echo tidied; exit" TERM; sleep 300 & wait'`, connection, args{"timeout": 6}).
		failedWith("It was stopped")
	equal(t, "stdout", r.Stdout, "tidied\n")
}
