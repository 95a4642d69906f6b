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
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd/api"

	"ferry.kube/tests/tree"
)

// fault is an answer in the API server's place.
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
	seen, notBefore := map[string]int{}, map[string]time.Time{}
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
	falseAnswers = []fault{{code: 200, body: "<html>Sign in</html>"}, {code: 200, body: "{}"}, {code: 404, body: "404 page not found"}}
	overload     = []fault{{code: 503, body: "no healthy upstream"}, {code: 429, body: "Too many requests", retryAfter: 1}}
)

func TestADrainTakesOnlyTheAPIServersAnswers(t *testing.T) {
	n, node := newNamespace(t), nodeToDrain(t)
	n.place(node, app{name: "waited", container: obliging}, app{name: "left", grace: 600})
	backlog := fault{code: 403, body: `{"kind": "Status", "status": "Failure", "reason": "Forbidden", "code": 403,
		"message": "DisruptedPods map too big - too many evictions not confirmed by PDB controller"}`}
	for app, options := range map[string]args{"waited": {"wait_timeout": 100}, "left": {"wait": false}} {
		uncordon(t, node)
		connection := faultyGateway(t, "", func(r *http.Request) []fault {
			if strings.HasSuffix(r.URL.Path, "/eviction") {
				return append([]fault{overload[1], backlog}, falseAnswers...)
			}
			return falseAnswers
		})
		r := n.drain(node, options, connection, args{"pod_selectors": "app=" + app + ",test=" + n.name}).changed(true)
		equal(t, "the lists, and cordoned", fmt.Sprint(r.lists(), " ", cordoned(t, node)), "evicted: "+app+" true")
	}
	equal(t, "the pods", n.podsOn(node), "left!")
}

func TestCopiesAndCommandsOutlastAnOverload(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	for i, protocol := range []string{"", "v4.channel.k8s.io"} {
		overloaded := func() args { return faultyGateway(t, protocol, func(*http.Request) []fault { return overload }) }
		file := fmt.Sprint("/tmp/", i)
		p.copy(args{"content": "copied\n", "remote_path": file}, overloaded()).changed(true)
		p.exec("sh -c 'echo ran >>"+file+"'", args{"timeout": 600}, overloaded()).changed(true)
		equal(t, "the file", p.sh("cat "+file), "copied\nran\n")
	}
	lying := faultyGateway(t, "", func(r *http.Request) []fault {
		return map[bool][]fault{true: falseAnswers}[r.Header.Get("Upgrade") == ""]
	})
	equal(t, "the pod", p.exec("true", args{"pod": nil, "label_selectors": "test=" + p.name}, lying).succeeded().Pod, "app")
}

func TestACopyAndACommandWaitForAKubeletOnVersion5(t *testing.T) {
	needsThrowaway(t)
	p := newPod(t, busybox)
	node, connection := p.get("pod/app", "{.spec.nodeName}"), webSocketGateway(t, "v5.channel.k8s.io")
	files := tree.Tree{"f": tree.File(tree.Random(1, 100_000))}
	source := files.Write(t, t.TempDir())
	// A kubelet that died in the middle of a stream would be another fault.
	address := kubectl(t, "get", "node", node, "--output", `jsonpath={.status.addresses[?(@.type=="InternalIP")].address}`)
	kubelet := must(net.Dial("tcp", net.JoinHostPort(address, "10250")))
	defer kubelet.Close()
	signalNode(node, "kubelet", "KILL")
	_, _ = io.Copy(io.Discard, kubelet)
	tasks := []*task{
		p.startCopy(up(source+"/", "/tmp/d"), connection),
		start(t, "k8s_exec", merged(p.ref(), connection, args{"command": "sh -c 'cat >>/tmp/d.in'", "stdin_file": source + "/f"})),
	}
	for _, task := range tasks {
		equal(t, "the warnings", task.wait().changed(true).warnings(), "")
	}
	files.Expect(t, p.read("/tmp/d"))
	equal(t, "whether the input has arrived once", p.sh("cmp /tmp/d.in /tmp/d/f && echo same"), "same\n")
}

// expiring returns the options for a credential plugin whose first certificate expires in a few seconds, and when.
// With announced, the plugin says so.
func expiring(t *testing.T, announced bool) (args, time.Time) {
	t.Helper()
	needsThrowaway(t)
	const state = "/var/tmp/ferry-kube-cluster/"
	config := admin()
	ca, user := must(tls.LoadX509KeyPair(state+"ca.crt", state+"ca.key")), must(tls.X509KeyPair(config.CertData, config.KeyData))
	brief := *user.Leaf
	brief.NotAfter = time.Now().Add(5 * time.Second).Truncate(time.Second)
	signed := must(x509.CreateCertificate(rand.Reader, &brief, ca.Leaf, brief.PublicKey, ca.PrivateKey))
	const version = "client.authentication.k8s.io/v1"
	reply := func(status args) string {
		status["clientKeyData"] = string(config.KeyData)
		return writeFile(t, "reply", string(must(json.Marshal(args{"apiVersion": version, "kind": "ExecCredential", "status": status}))))
	}
	first := args{"clientCertificateData": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))}
	if announced {
		first["expirationTimestamp"] = brief.NotAfter.UTC().Format(time.RFC3339)
	}
	plugin := &api.ExecConfig{APIVersion: version, Command: "sh", Args: []string{
		"-c", `cat "$0" 2>/dev/null && rm "$0" || cat "$1"`, reply(first), reply(args{"clientCertificateData": string(config.CertData)}),
	}}
	text := editedKubeconfig(func(_ *api.Cluster, u *api.AuthInfo) { *u = api.AuthInfo{Exec: plugin} })
	return args{"kubeconfig": writeFile(t, "config", text)}, brief.NotAfter
}

func TestADrainOutlivesItsCertificate(t *testing.T) {
	needsThrowaway(t)
	n, node := newNamespace(t), nodeToDrain(t)
	n.place(node, app{name: "web", replicas: 2, container: obliging})
	n.budget("web", "web", "minAvailable: 2")
	kubectl(t, "cordon", node)
	var tasks []*task
	var expiry time.Time
	for _, announced := range []bool{true, false} {
		var connection args
		connection, expiry = expiring(t, announced)
		tasks = append(tasks, n.startDrain(node, args{"wait_timeout": 100}, connection))
	}
	time.Sleep(time.Until(expiry) + time.Second)
	n.kubectl("delete", "pdb", "web")
	for _, task := range tasks {
		equal(t, "the lists", task.wait().succeeded().lists(), "evicted: web web")
	}
	equal(t, "the pods", n.podsOn(node), "")
}

// The stream that stops the command gets the new certificate, and the command's own must stay open.
func TestANewCertificateCutsNoStream(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	connection, _ := expiring(t, true)
	r := p.exec(`sh -c 'trap "echo tidied; exit" TERM; sleep 300 & wait'`, connection, args{"timeout": 6}).failedWith("It was stopped")
	equal(t, "stdout", r.Stdout, "tidied\n")
}
