//go:build integration

package integration

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

const (
	busybox = "busybox"
	debian  = "debian:stable-slim"
)

func kubectlCommand(ctx context.Context, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "kubectl", append([]string{"--kubeconfig", directKubeconfig}, arguments...)...)
	// These spare it two fifths of its processor time.
	cmd.Env = append(os.Environ(), "GOGC=off", "GOMEMLIMIT=256MiB", "GOMAXPROCS=1")
	return cmd
}

func tryKubectl(stdin string, arguments ...string) (string, error) {
	cmd := kubectlCommand(context.Background(), arguments...) // clean-ups run after their test's context has ended
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("kubectl %q: %w: %s", arguments, err, exit.Stderr)
	}
	return string(out), err
}

func kubectl(t testing.TB, arguments ...string) string {
	t.Helper()
	out, err := tryKubectl("", arguments...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// apiServer takes the calls that every test makes, and those that are polled. Starting kubectl costs far more than
// they do.
var apiServer = sync.OnceValue(func() *rest.RESTClient {
	config := directAdmin()
	config.QPS = -1
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return must(rest.UnversionedRESTClientFor(config))
})

func send(t testing.TB, request *rest.Request) []byte {
	t.Helper()
	answer := request.Do(context.Background()) // clean-ups run after their test's context has ended
	if err := answer.Error(); err != nil {
		t.Fatalf("%s: %v", request.URL(), err)
	}
	return must(answer.Raw())
}

// query returns what "kubectl get --output jsonpath=" would print.
func query(t testing.TB, request *rest.Request, jsonPath string) string {
	t.Helper()
	var object any
	must(0, utiljson.Unmarshal(send(t, request), &object))
	template := jsonpath.New("query").AllowMissingKeys(true)
	must(0, template.Parse(jsonPath))
	var out strings.Builder
	must(0, template.Execute(&out, object))
	return out.String()
}

func onThrowawayCluster() bool { return os.Getenv("FERRY_TEST_CLUSTER") != "" }

// needsThrowaway skips a test that uses the throwaway cluster's own images or controls, or could harm another.
func needsThrowaway(t testing.TB) {
	t.Helper()
	if !onThrowawayCluster() {
		t.Skip("needs the throwaway cluster")
	}
}

// namespace is a test's own namespace.
type namespace struct {
	t    testing.TB
	name string
}

func newNamespace(t testing.TB) namespace {
	t.Helper()
	n := namespace{t, "ferry-test-" + strings.ToLower(rand.Text()[:8])}
	n.apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + n.name + "}}")
	t.Cleanup(func() {
		// The pods go at once, so that the next drain does not meet them.
		for _, resource := range []string{"deployments", "statefulsets", "daemonsets", "replicasets"} {
			send(t, apiServer().Delete().AbsPath("/apis/apps/v1/namespaces", n.name, resource))
		}
		send(t, apiServer().Delete().AbsPath("/api/v1/namespaces", n.name, "pods").Param("gracePeriodSeconds", "0"))
		send(t, apiServer().Delete().AbsPath("/api/v1/namespaces", n.name))
	})
	eventually(t, "the namespace has its service account", func() bool {
		return query(t, n.request("serviceaccounts"), `{.items[?(@.metadata.name=="default")].metadata.name}`) != ""
	})
	return n
}

// request reads a resource of the core group.
func (n namespace) request(resource string) *rest.Request {
	return apiServer().Get().AbsPath("/api/v1/namespaces", n.name, resource)
}

func (n namespace) kubectl(arguments ...string) string {
	n.t.Helper()
	return kubectl(n.t, append([]string{"--namespace", n.name}, arguments...)...)
}

func (n namespace) get(object, jsonPath string) string {
	n.t.Helper()
	return n.kubectl("get", object, "--ignore-not-found", "--output", "jsonpath="+jsonPath)
}

// await watches an object. Polling would start a kubectl each time, and take the cores from the cluster that it
// waits for.
func (n namespace) await(object, condition string) {
	n.t.Helper()
	n.kubectl("wait", object, "--for", condition, "--timeout", "3m")
}

// apply creates or updates one object, given as YAML. The server refuses a field that it does not know.
func (n namespace) apply(manifest string) {
	n.t.Helper()
	var object metav1.PartialObjectMetadata
	must(0, yaml.Unmarshal([]byte(manifest), &object))
	group := "/api/v1"
	if object.APIVersion != "v1" {
		group = "/apis/" + object.APIVersion
	}
	var list metav1.APIResourceList
	must(0, json.Unmarshal(send(n.t, apiServer().Get().AbsPath(group)), &list))
	for _, resource := range list.APIResources {
		if resource.Kind == object.Kind && !strings.Contains(resource.Name, "/") {
			send(n.t, apiServer().Patch(types.ApplyYAMLPatchType).AbsPath(group).
				NamespaceIfScoped(n.name, resource.Namespaced).Resource(resource.Name).Name(object.Name).
				Param("fieldManager", "test").Param("force", "true").Param("fieldValidation", "Strict").
				Body(must(yaml.YAMLToJSON([]byte(manifest)))))
			return
		}
	}
	n.t.Fatalf("%s has no kind %q", group, object.Kind)
}

// createAccount makes a service account with rules, given as YAML, and returns a token for it.
func (n namespace) createAccount(name, rules string) string {
	n.t.Helper()
	role := n.name + "-" + name
	n.apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s},
		rules: [%s]}`, role, rules))
	n.kubectl("create", "serviceaccount", name)
	n.kubectl("create", "clusterrolebinding", role, "--clusterrole", role, "--serviceaccount", n.name+":"+name)
	n.t.Cleanup(func() { n.kubectl("delete", "clusterrole,clusterrolebinding", role) })
	return strings.TrimSpace(n.kubectl("create", "token", name))
}

func rule(resource, verbs string) string {
	resource, group, _ := strings.Cut(resource, ".")
	return fmt.Sprintf(`{apiGroups: [%q], resources: [%s], verbs: [%s]},`, group, resource, verbs)
}

// pod is a container to work in.
type pod struct {
	namespace
	pod, container string
}

// container returns the YAML of one that idles, unless the fields in more give it a command.
func container(name, image, more string) string {
	if !strings.HasPrefix(more, "command:") {
		more = `command: [sleep, "3600"], ` + more
	}
	return fmt.Sprintf(`{name: %s, image: %q, imagePullPolicy: IfNotPresent, %s}`, name, image, more)
}

// mainContainer returns the containers field of a pod with one container, "main". more adds fields to that.
func mainContainer(image, more string) string {
	return "containers: [" + container("main", image, more) + "]"
}

// idleContainer is mainContainer with busybox.
func idleContainer(more string) string { return mainContainer(busybox, more) }

// startPod starts a pod from the YAML fields of its spec, and returns when the named container runs.
func (n namespace) startPod(name, running, spec string) pod {
	n.t.Helper()
	n.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {test: %s}},
		spec: {terminationGracePeriodSeconds: 1, %s}}`, name, n.name, spec))
	const started = `{.status['initContainerStatuses','containerStatuses'][?(@.name==%q)].started}`
	eventually(n.t, running+" runs in "+name, func() bool {
		return query(n.t, n.request("pods/"+name), fmt.Sprintf(started, running)) == "true"
	})
	return pod{n, name, running}
}

func newPod(t testing.TB, image string) pod {
	t.Helper()
	if image != busybox && image != debian {
		needsThrowaway(t)
	}
	return newNamespace(t).startPod("app", "main", mainContainer(image, ""))
}

const sharedVolume = "volumeMounts: [{name: shared, mountPath: /shared}]"

func (p pod) awaitMain() pod {
	p.t.Helper()
	p.await("pod/"+p.pod, "condition=Ready")
	return pod{p.namespace, p.pod, "main"}
}

func (p pod) ref() args { return args{"namespace": p.name, "pod": p.pod} }

// withTestTools begins a test's own script. The images of toybox and uutils have busybox there.
const withTestTools = "PATH=/test/bin:$PATH; "

func (p pod) sh(script string) string {
	p.t.Helper()
	return p.kubectl("exec", p.pod, "--container", p.container, "--", "sh", "-c", withTestTools+script)
}

// writeTree and readTree move a tree with the container's tar.
func (p pod) writeTree(dir string, files tree.Tree) {
	p.t.Helper()
	archive := must(exec.Command("tar", "-C", files.Write(p.t, p.t.TempDir()+"/tree"), "-cf", "-", ".").Output())
	const extract = withTestTools + `mkdir -p "$0" && tar -C "$0" -xf - && cat >/dev/null`
	_, err := tryKubectl(string(archive), "--namespace", p.name, "exec", "-i", p.pod, "--", "sh", "-c", extract, dir)
	if err != nil {
		p.t.Fatal(err)
	}
}

// readTree keeps the shell alive until the archive is here: kubectl's pings reset a stream whose command has ended.
// The shell must not become cat, whose redirection would close stdout, and so have containerd end its input.
func (p pod) readTree(dir string) tree.Tree {
	p.t.Helper()
	cmd := kubectlCommand(p.t.Context(), "--namespace", p.name, "exec", "-i", p.pod, "--container", p.container,
		"--", "sh", "-c", withTestTools+"tar -cf - -C "+dir+" . && cat >/dev/null && true")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin := must(cmd.StdinPipe())
	archive := must(cmd.StdoutPipe())
	must(0, cmd.Start())
	files, err := unpack(tar.NewReader(archive))
	_ = stdin.Close()
	_, _ = io.Copy(io.Discard, archive) // the padding
	if err := errors.Join(err, cmd.Wait()); err != nil {
		p.t.Fatalf("reading %s: %v: %s", dir, err, &stderr)
	}
	return files
}

func unpack(archive *tar.Reader) (tree.Tree, error) {
	files := tree.Tree{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			delete(files, ".")
			return files, nil
		} else if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		node := tree.Node{Mode: header.FileInfo().Mode(), Data: string(data)}
		if node.Mode.Type() == fs.ModeSymlink {
			node = tree.Link(header.Linkname)
		}
		files[path.Clean(header.Name)] = node
	}
}

// strayProcesses lists the container's processes, zombies too, other than PID 1 and the listing shell.
func (p pod) strayProcesses() string {
	p.t.Helper()
	return withoutUnavoidableZombies(p.sh(listStrayProcesses))
}

// withoutUnavoidableZombies allows for a runtime that kills a script when its stream breaks. The script's children
// then go to PID 1, which in these pods reaps nothing.
func withoutUnavoidableZombies(processes string) string {
	if strings.HasPrefix(os.Getenv("TEST_CONTAINERD"), "2.") {
		return zombies.ReplaceAllString(processes, "")
	}
	return processes
}

const listStrayProcesses = `for d in /proc/[0-9]*; do
	case $d in /proc/1|/proc/$$) ;; *) read -r line <$d/stat && echo "$line" ;; esac
done; true`

func admin() *rest.Config { return must(clientcmd.BuildConfigFromFlags("", kubeconfig)) }

func directAdmin() *rest.Config { return must(clientcmd.BuildConfigFromFlags("", directKubeconfig)) }

// editedKubeconfig returns the text of the test kubeconfig after edit.
func editedKubeconfig(edit func(*api.Cluster, *api.AuthInfo)) string {
	config := must(clientcmd.LoadFromFile(kubeconfig))
	context := config.Contexts[config.CurrentContext]
	edit(config.Clusters[context.Cluster], config.AuthInfos[context.AuthInfo])
	return string(must(clientcmd.Write(*config)))
}

func kubeconfigDict(t testing.TB) args {
	t.Helper()
	var dict args
	if err := yaml.Unmarshal(must(os.ReadFile(kubeconfig)), &dict); err != nil {
		t.Fatal(err)
	}
	return dict
}

func withToken(token string) args { return args{"api_key": token} }

// viaRelay returns the options that send a task over a faulty link.
func viaRelay(t testing.TB, link relay.Link) (args, *relay.Relay) {
	t.Helper()
	return viaRelayTo(t, admin().Host, link)
}

func viaRelayTo(t testing.TB, serverURL string, link relay.Link) (args, *relay.Relay) {
	t.Helper()
	server := must(url.Parse(serverURL))
	r := relay.Start(t, server.Host, link)
	return args{"host": server.Scheme + "://" + r.Address + server.Path, "validate_certs": false}, r
}
