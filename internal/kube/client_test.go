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

	"ferry.kube/tests/tree"
)

type heard struct{ warnings, credentials []string }

func connectTo(t *testing.T, o Connection, env map[string]string) (*Client, *heard) {
	t.Helper()
	h := &heard{}
	client, err := machine{getenv: func(name string) string { return env[name] }}.connect(o, Reporter{
		Log: hclog.NewNullLogger(), Secrets: func(...string) {},
		Warn:       func(w string) { h.warnings = append(h.warnings, w) },
		Credential: func(c string) { h.credentials = append(h.credentials, c) },
	})
	if err != nil {
		t.Fatal(err)
	}
	return client, h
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

const aNode = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}}`

func TestAnEvictionIsSentOnceWithItsUID(t *testing.T) {
	var seen []string
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		seen = append(seen, fmt.Sprint(r.URL.Path, " ", user, ":", password, " ", string(body)))
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	client, _ := connectTo(t, Connection{Host: host + "/prefix/", Username: "u", Password: "p"}, nil)
	err := client.Evict(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "p", UID: "42"}}, new(int64(0)))
	want := `/prefix/api/v1/namespaces/n/pods/p/eviction u:p {"kind":"Eviction","apiVersion":"policy/v1","metadata":{"name":"p","namespace":"n"},` +
		`"deleteOptions":{"gracePeriodSeconds":0,"preconditions":{"uid":"42"}}}` + "\n"
	if status, _ := StatusOf(err); status.Code != http.StatusTooManyRequests || !slices.Equal(seen, []string{want}) {
		t.Errorf("got %v after %q", err, seen)
	}
}

func TestCallsAndStreamsHaveOneIdentity(t *testing.T) {
	for user, want := range map[string]string{"": "Basic dTpw", "token: t": "Bearer t"} {
		host := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != want {
				t.Errorf("%s came with %q, want %q", r.URL.Path, got, want)
			}
			fmt.Fprint(w, aNode)
		})
		server := fmt.Sprintf("server: %q", strings.Replace(host, "//", "//u:p@", 1))
		client, _ := connectTo(t, Connection{Kubeconfig: dict(t, kubeconfig("a", server, user))}, nil)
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
	client, _ := connectTo(t, Connection{Host: host, APIKey: "k"}, nil)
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
		fmt.Fprint(w, aNode)
	})
	client, _ := connectTo(t, Connection{Host: host, APIKey: "k"}, nil)
	if _, err := client.Node(t.Context(), "n"); err != nil { // leaves a connection to reuse
		t.Fatal(err)
	}
	response, err := client.Exec(t.Context(), "n", "p", nil, http.MethodGet, http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}})
	if err == nil {
		response.Body.Close()
	}
	if err == nil || handshakes.Load() != 1 {
		t.Errorf("got %v after %d handshakes", err, handshakes.Load())
	}
}

func TestAHungCredentialPluginDoesNotHoldTheCall(t *testing.T) {
	config := kubeconfig("a", "server: 'http://127.0.0.1:1'", "exec: {apiVersion: client.authentication.k8s.io/v1, command: sleep, args: ['2']}")
	client, _ := connectTo(t, Connection{Kubeconfig: dict(t, config)}, nil)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := client.Node(ctx, "n"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestHostVariableOverAKubeconfigWarns(t *testing.T) {
	config := dict(t, kubeconfig("a", "server: 'https://a'", ""))
	env := map[string]string{"K8S_AUTH_HOST": "https://b"}
	for want, o := range map[int]Connection{1: {Kubeconfig: config}, 0: {Kubeconfig: config, Host: "https://c"}} {
		if _, h := connectTo(t, o, env); len(h.warnings) != want {
			t.Errorf("host %q: warnings %q", o.Host, h.warnings)
		}
	}
}

func TestOIDCRefreshIsWrittenBackOnlyOnRequest(t *testing.T) {
	fresh := "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d}`, time.Now().Add(time.Hour).Unix())) + ".sig"
	for _, persist := range []*bool{nil, new(true)} {
		host := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case strings.HasSuffix(r.URL.Path, "openid-configuration"):
				fmt.Fprintf(w, `{"token_endpoint": "http://%s/token"}`, r.Host)
			case r.URL.Path == "/token":
				fmt.Fprintf(w, `{"access_token": "a", "id_token": %q}`, fresh)
			case r.Header.Get("Authorization") == "Bearer "+fresh:
				fmt.Fprint(w, aNode)
			default:
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		user := fmt.Sprintf("auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: c, refresh-token: r}}", host)
		file := tree.Tree{"config": tree.File(kubeconfig("a", fmt.Sprintf("server: %q", host), user))}.Write(t, t.TempDir()) + "/config"
		client, h := connectTo(t, Connection{Kubeconfig: file, PersistConfig: persist}, nil)
		if _, err := client.Node(t.Context(), "n"); err != nil || !slices.Contains(h.credentials, fresh) {
			t.Fatalf("got %v, and %q to mask", err, h.credentials)
		}
		if text, _ := os.ReadFile(file); strings.Contains(string(text), fresh) != (persist != nil) {
			t.Errorf("with persist_config %v the file is:\n%s", persist != nil, text)
		}
	}
}
