package connect

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"ferry.kube/modules/internal/message"
)

func jwt(claims string) string {
	return "head." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
}

func TestA401NamesTheCredentialAndTheServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{"kind": "Status", "status": "Failure", "message": "Unauthorized"}`)
	}))
	defer server.Close()
	type dict = map[string]any
	kubeconfigWith := func(user dict) Connection {
		return Connection{Kubeconfig: dict{
			"current-context": "prod",
			"contexts":        []any{dict{"name": "prod", "context": dict{"cluster": "c", "user": "ann"}}},
			"clusters":        []any{dict{"name": "c", "cluster": dict{"server": server.URL}}},
			"users":           []any{dict{"name": "ann", "user": user}},
		}}
	}
	const version = "client.authentication.k8s.io/v1"
	expired := jwt(`{"sub": "ci", "exp": 1700000000}`)
	reply := fmt.Sprintf(`{"apiVersion": %q, "kind": "ExecCredential", "status": {"token": %q}}`, version, expired)
	const (
		expiry = " (ci). It expired at 2023-11-14T22:13:20Z. "
		opaque = ". It may have expired, have been revoked, or be for another cluster. "
		ann    = "the kubeconfig's user ann in context prod"
		logIn  = "Log in to the cluster again, or get a new kubeconfig."
		option = "the token in api_key or K8S_AUTH_API_KEY"
	)
	for _, c := range []struct {
		connection Connection
		want       string
	}{
		{Connection{Host: server.URL, APIKey: expired}, option + expiry + "Give the task a valid token."},
		{Connection{Host: server.URL, APIKey: "opaque"}, option + opaque + "Give the task a valid token."},
		{
			Connection{Host: server.URL, Username: "u", Password: "p"},
			"the password in password or K8S_AUTH_PASSWORD" + opaque + "Give the task a valid password.",
		},
		{kubeconfigWith(dict{"token": expired}), "the token of " + ann + expiry + logIn},
		{
			kubeconfigWith(dict{"token": jwt(`{"exp": 99999999999}`)}),
			"the token of " + ann + ". It has not expired, so it may have been revoked, or be for another cluster. " +
				logIn,
		},
		{
			kubeconfigWith(dict{"exec": dict{"apiVersion": version, "command": "echo", "args": []any{reply}}}),
			"the credential from the plugin echo of " + ann + expiry + logIn,
		},
		{
			kubeconfigWith(dict{}),
			"a request without credentials. Set api_key, or use a context whose user has credentials.",
		},
	} {
		task, _ := loggingTask()
		client, err := Client(task, c.connection)
		if err != nil {
			t.Fatal(err)
		}
		_, callErr := client.Pod(t.Context(), "n", "p")
		//nolint:bodyclose // there is none
		_, execErr := client.Exec(t.Context(), "n", "p", nil, http.MethodPost, http.Header{})
		for _, err := range []error{callErr, execErr} {
			got := message.WithRemedy(message.Explain(err)).Error()
			if want := "401 Unauthorized: the server " + server.URL + " refused " + c.want; got != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		}
	}
}
