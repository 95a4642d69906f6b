package kube

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/retry"
)

func clientThatGets(t *testing.T, code int, body string) *Client {
	t.Helper()
	host := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	})
	return connectTo(t, Config{Token: "token", Server: host})
}

func errorOf[T any](_ T, err error) error { return err }

// everyCall makes each of the client's calls about objects that are all named n.
func everyCall(ctx context.Context, c *Client) map[string]error {
	meta := metav1.ObjectMeta{Namespace: "n", Name: "n"}
	pod := &corev1.Pod{ObjectMeta: meta}
	return map[string]error{
		"Node":                  errorOf(c.Node(ctx, "n")),
		"SetUnschedulable":      c.SetUnschedulable(ctx, &corev1.Node{ObjectMeta: meta}, true, ""),
		"Lease":                 errorOf(c.Lease(ctx, "n")),
		"AnnotateNode":          c.AnnotateNode(ctx, &corev1.Node{ObjectMeta: meta}, AwaitedAnnotation, "record"),
		"Nodes":                 errorOf(c.Nodes(ctx)),
		"AllPods":               errorOf(c.AllPods(ctx, func(*corev1.Pod) {})),
		"Volumes":               errorOf(c.Volumes(ctx)),
		"DryRunEviction":        c.DryRunEviction(ctx, pod),
		"PodsOn":                errorOf(c.PodsOn(ctx, "n", "")),
		"Pod":                   errorOf(c.Pod(ctx, "n", "n")),
		"PodsMatching":          errorOf(c.PodsMatching(ctx, "n", "")),
		"Evict":                 c.Evict(ctx, pod, nil),
		"Delete":                c.Delete(ctx, pod, nil),
		"Budgets":               errorOf(c.Budgets(ctx, "n")),
		"Claim":                 errorOf(c.Claim(ctx, "n", "n")),
		"AttachmentsOn":         errorOf(c.AttachmentsOn(ctx, "n", "")),
		"IsAllowed":             errorOf(c.IsAllowed(ctx, Permission{})),
		"Workload":              errorOf(c.Workload(ctx, "apps", "deployments", "n", "n")),
		"Restart":               c.Restart(ctx, &Workload{Metadata: meta}, "k", "v"),
		"AddEphemeralContainer": c.AddEphemeralContainer(ctx, pod, corev1.EphemeralContainer{}),
	}
}

func TestNoCallTakesAProxysAnswerForProof(t *testing.T) {
	for _, c := range []struct {
		code int
		body string
	}{
		{200, "<html>Sign in</html>"},
		{200, "{}"},
		{200, ""},
		{200, "null"},
		{204, ""},
		{200, `{"status": "Success"}`},
		{200, `{"kind": "ConfigMap", "metadata": {"name": "n"}}`},
		{200, `{"kind": "Node", "metadata": {"name": "other"}}`},
		{302, ""},
		{404, "404 page not found"},
		{404, "{}"},
		{409, "UID in the precondition"},
		{404, `{"kind": "Status", "status": "Failure", "reason": "NotFound", "details": {},
			"message": "the server could not find the requested resource"}`},
	} {
		for name, err := range everyCall(t.Context(), clientThatGets(t, c.code, c.body)) {
			_, hasStatus := StatusOf(err)
			if hasStatus || !IsUnavailable(err) || !strings.Contains(err.Error(), "not one that the API server gives") {
				t.Errorf("%s took %d %s for %v", name, c.code, c.body, err)
			}
		}
	}
}

func TestAnAnswerMustShowWhatWasAskedFor(t *testing.T) {
	for name, body := range map[string]string{
		"SetUnschedulable": nodeJSON,
		"AnnotateNode":     nodeJSON,
		"Restart":          `{"kind": "Deployment", "metadata": {"name": "n"}}`,
		"PodsOn":           `{"kind": "PodList", "items": [{"spec": {"nodeName": "other"}}]}`,
		"PodsMatching":     `{"kind": "PodList", "items": [{"metadata": {"namespace": "other"}}]}`,
		"Evict":            `{"kind": "Status", "status": "Failure"}`,
	} {
		if err := everyCall(t.Context(), clientThatGets(t, 200, body))[name]; !IsUnavailable(err) {
			t.Errorf("%s took %s for %v", name, body, err)
		}
	}
}

func TestPermanentAndTransientErrors(t *testing.T) {
	const notFound = `{"kind": "Status", "status": "Failure", "reason": "NotFound",
		"message": "gone", "details": {"name": "n"}}`
	for _, c := range []struct {
		code       int
		body, want string
	}{
		{404, notFound, "gone: true false false"},
		{403, "denied by the gateway", "403 Forbidden: denied by the gateway: false true false"},
		{429, "Too many requests", "429 Too Many Requests: Too many requests: false false true"},
		{503, "no route for /api?labelSelector=a secret",
			"503 Service Unavailable: no route for /api: false false true"},
	} {
		_, err := clientThatGets(t, c.code, c.body).Node(t.Context(), "n")
		got := fmt.Sprint(err, ": ", apierrors.IsNotFound(err), apierrors.IsForbidden(err), IsUnavailable(err))
		if got != c.want || retry.After(err).Seconds() != 7 {
			t.Errorf("got %s and a pause of %v, want %s", got, retry.After(err), c.want)
		}
	}
}

func TestNoErrorQuotesAQuery(t *testing.T) {
	client := connectTo(t, Config{Token: "token", Server: "http://127.0.0.1:1/?token=secret"})
	errs := everyCall(t.Context(), client)
	errs["WatchPodsOn"] = client.WatchPodsOn(t.Context(), "n", "1", func(watch.EventType, *corev1.Pod) {})
	for name, err := range errs {
		if !IsUnavailable(err) || strings.Contains(err.Error(), "?") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestListsArePaged(t *testing.T) {
	page := func(pod, token string) string {
		return fmt.Sprintf(`{"kind": "PodList", "metadata": {"continue": %q},
			"items": [{"metadata": {"name": %q}, "spec": {"nodeName": "n"}}]}`, token, pod)
	}
	for want, pages := range map[string]map[string]string{
		"[a b c] <nil>": {"": page("a", "2"), "2": page("b", "3"), "3": page("c", "")},
		"[a] <nil>": {
			"":                       page("a", "continue-not-supported"),
			"continue-not-supported": page("a", "continue-not-supported"),
		},
		"[] the list expired between two of its pages: too old": {"": page("a", "2")},
	} {
		host := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body := pages[r.URL.Query().Get("continue")]
			if body == "" || r.URL.Query().Get("limit") != "500" {
				w.WriteHeader(http.StatusGone)
				body = `{"kind": "Status", "status": "Failure", "message": "too old"}`
			}
			fmt.Fprint(w, body)
		})
		list, err := connectTo(t, Config{Token: "token", Server: host}).PodsOn(t.Context(), "n", "")
		var names []string
		for _, pod := range list.Items {
			names = append(names, pod.Name)
		}
		if got := fmt.Sprint(names, err); got != want || !IsTransient(err) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyATransientRefusalOfATunnelIsRetried(t *testing.T) {
	for code, transient := range map[int]bool{503: true, 403: false} {
		proxy := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(code)
		})
		client := connectTo(t, Config{Token: "token", Server: "https://127.0.0.1:1", Proxy: proxy})
		_, err := client.Node(t.Context(), "n")
		namesServer := strings.Contains(err.Error(), "refused a tunnel to 127.0.0.1:1")
		if IsUnavailable(err) != transient || (retry.After(err) > 0) != transient || !namesServer {
			t.Errorf("%d: got %v", code, err)
		}
	}
}

func TestOnlyAWatchGoesByTheContentType(t *testing.T) {
	host := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `{"kind": "Pod", "metadata": {"name": "p", "annotations": {"a": "secret"}}}`)
	})
	client := connectTo(t, Config{Token: "token", Server: host})
	if _, err := client.Pod(t.Context(), "n", "p"); err != nil {
		t.Errorf("a pod under a wrong label gave %v", err)
	}
	const want = "the answer for /api/v1/pods is not one that the API server gives: an HTML page; " +
		"check the address and any proxy on the way"
	if err := client.WatchPodsOn(t.Context(), "node", "1", nil); fmt.Sprint(err) != want {
		t.Errorf("a watch gave %v", err)
	}
}
