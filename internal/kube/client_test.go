package kube

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/tests/tree"
)

func connectTo(t *testing.T, config Config) *Client {
	t.Helper()
	return connectObserved(t, config, func(string) {})
}

func connectObserved(t *testing.T, config Config, onCredential func(string)) *Client {
	t.Helper()
	endpoint, err := environment{getenv: func(string) string { return "" }}.resolve(config)
	if err != nil {
		t.Fatal(err)
	}
	client, err := NewClient(endpoint, Observer{Log: hclog.NewNullLogger(), OnCredential: onCredential})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

const nodeJSON = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}}`

func TestAnEvictionIsSentOnceWithItsUID(t *testing.T) {
	var seen []string
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		seen = append(seen, fmt.Sprint(r.URL.Path, " ", user, ":", password, " ", string(body)))
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	client := connectTo(t, Config{Server: host + "/prefix/", Username: "u", Password: "p"})
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "p", UID: "42"}}
	err := client.Evict(t.Context(), pod, new(int64(0)))
	want := `/prefix/api/v1/namespaces/n/pods/p/eviction u:p ` +
		`{"kind":"Eviction","apiVersion":"policy/v1","metadata":{"name":"p","namespace":"n"},` +
		`"deleteOptions":{"gracePeriodSeconds":0,"preconditions":{"uid":"42"}}}` + "\n"
	if status, _ := StatusOf(err); status.Code != http.StatusTooManyRequests || !slices.Equal(seen, []string{want}) {
		t.Errorf("got %v after %q", err, seen)
	}
}

func TestAWatchGoesOnBehindAProxyThatBuffers(t *testing.T) {
	t.Parallel()
	var asked, seen []string
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.URL.Query().Get("resourceVersion"))
		if len(asked) == 1 {
			limit, _ := time.ParseDuration(r.URL.Query().Get("timeoutSeconds") + "s")
			time.Sleep(limit)
		}
		fmt.Fprintf(w, `{"type": "DELETED", "object": {"apiVersion": "v1", "kind": "Pod",
			"metadata": {"resourceVersion": "%d"}}}`, 1+len(asked))
	})
	err := connectTo(t, Config{Server: host, Username: "u", Password: "p"}).WatchPodsOn(t.Context(), "n", "1",
		func(_ watch.EventType, pod *corev1.Pod) { seen = append(seen, pod.ResourceVersion) })
	if got := fmt.Sprint(asked, seen, err); got != "[1 2] [2 3] <nil>" {
		t.Errorf("the versions asked for, those seen, and the error are %s", got)
	}
}

func TestCallsAndStreamsHaveOneIdentity(t *testing.T) {
	for user, want := range map[string]string{"": "Basic dTpw", "token: t": "Bearer t"} {
		host := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != want {
				t.Errorf("%s came with %q, want %q", r.URL.Path, got, want)
			}
			fmt.Fprint(w, nodeJSON)
		})
		server := fmt.Sprintf("server: %q", strings.Replace(host, "//", "//u:p@", 1))
		client := connectTo(t, Config{KubeconfigData: []byte(kubeconfig("a", server, user))})
		_, callErr := client.Node(t.Context(), "n")
		response, err := client.Exec(t.Context(), "n", "p", nil, http.MethodPost, http.Header{})
		if err := errors.Join(callErr, err); err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	host := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere, http.StatusFound) })
	client := connectTo(t, Config{Server: host, Token: "k"})
	if _, err := client.Node(t.Context(), "n"); err == nil {
		t.Error("a redirect passed for a node")
	}
}

func TestAWebSocketHandshakeIsNeverRepeated(t *testing.T) {
	var handshakes atomic.Int32
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") != "" {
			handshakes.Add(1)
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, nodeJSON)
	})
	client := connectTo(t, Config{Server: host, Token: "k"})
	if _, err := client.Node(t.Context(), "n"); err != nil { // leaves a connection to reuse
		t.Fatal(err)
	}
	header := http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}
	response, err := client.Exec(t.Context(), "n", "p", nil, http.MethodGet, header)
	if err == nil {
		response.Body.Close()
	}
	if err == nil || handshakes.Load() != 1 {
		t.Errorf("got %v after %d handshakes", err, handshakes.Load())
	}
}

func TestAHungCredentialPluginDoesNotHoldTheCall(t *testing.T) {
	const plugin = "exec: {apiVersion: client.authentication.k8s.io/v1, command: sleep, args: ['2']}"
	config := kubeconfig("a", "server: 'http://127.0.0.1:1'", plugin)
	client := connectTo(t, Config{KubeconfigData: []byte(config)})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := client.Node(ctx, "n"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestOIDCRefreshIsWrittenBackOnlyOnRequest(t *testing.T) {
	claims := fmt.Appendf(nil, `{"exp": %d}`, time.Now().Add(time.Hour).Unix())
	fresh := "e30." + base64.RawURLEncoding.EncodeToString(claims) + ".sig"
	for _, persist := range []bool{false, true} {
		host := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case strings.HasSuffix(r.URL.Path, "openid-configuration"):
				fmt.Fprintf(w, `{"token_endpoint": "http://%s/token"}`, r.Host)
			case r.URL.Path == "/token":
				fmt.Fprintf(w, `{"access_token": "a", "id_token": %q}`, fresh)
			case r.Header.Get("Authorization") == "Bearer "+fresh:
				fmt.Fprint(w, nodeJSON)
			default:
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		const oidc = "auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: c, refresh-token: r}}"
		text := kubeconfig("a", fmt.Sprintf("server: %q", host), fmt.Sprintf(oidc, host))
		file := tree.Tree{"config": tree.File(text)}.Write(t, t.TempDir()) + "/config"
		var credentials []string
		client := connectObserved(t, Config{KubeconfigPaths: file, PersistTokens: persist}, func(credential string) {
			credentials = append(credentials, credential)
		})
		if _, err := client.Node(t.Context(), "n"); err != nil || !slices.Contains(credentials, fresh) {
			t.Fatalf("got %v, and %q to mask", err, credentials)
		}
		if after, _ := os.ReadFile(file); strings.Contains(string(after), fresh) != persist {
			t.Errorf("with PersistTokens %v the file is:\n%s", persist, after)
		}
	}
}
