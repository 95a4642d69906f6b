package kube

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
)

func TestDescribeCredentials(t *testing.T) {
	cert, _, err := certutil.GenerateSelfSignedCertKey("ann", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	claims := base64.RawURLEncoding.EncodeToString([]byte(`{"sub": "system:serviceaccount:a:b"}`))
	jwt := "head." + claims + ".signature"
	plugin := &api.ExecConfig{Command: "/bin/aws", Args: []string{"secret"}}
	for want, config := range map[string]rest.Config{
		"certificate/ann":                 {TLSClientConfig: rest.TLSClientConfig{CertData: cert}, BearerToken: jwt},
		"certificate/":                    {TLSClientConfig: rest.TLSClientConfig{CertFile: "/no/such/file"}},
		"token/system:serviceaccount:a:b": {BearerToken: jwt},
		"token/":                          {BearerToken: "an.opaque.one"},
		"password/":                       {Username: "u", Password: "p"},
		"plugin aws/":                     {ExecProvider: plugin},
		"none/":                           {},
	} {
		credential := (&Endpoint{restConfig: &config}).credential()
		kind := credential.logName()
		subject, _, _ := strings.Cut(credential.Subject, "@") // the generator adds the time
		if kind+"/"+subject != want {
			t.Errorf("got %s/%s, want %s", kind, subject, want)
		}
	}
}

func TestAProxysUserIsNotLogged(t *testing.T) {
	proxy := &url.URL{Scheme: "http", User: url.User("token"), Host: "proxy:3128"}
	if got := hostOf(proxy); got != "http://proxy:3128" {
		t.Errorf("got %s", got)
	}
}

func TestRepeatedCallsAreLoggedAtDebugLevel(t *testing.T) {
	transport := &baseTransport{}
	for i, c := range []struct {
		method, path string
		status       int
		want         hclog.Level
	}{
		{"GET", "/a", 404, hclog.Info},
		{"GET", "/a", 404, hclog.Debug},
		{"GET", "/b", 404, hclog.Info},
		{"GET", "/a", 200, hclog.Info},
		{"GET", "/a", 503, hclog.Info},
		{"GET", "/a", 503, hclog.Info},
		{"POST", "/c", 201, hclog.Info},
		{"POST", "/c", 201, hclog.Info},
		{"POST", "/c", 429, hclog.Info},
		{"POST", "/c", 429, hclog.Debug},
	} {
		request, _ := http.NewRequest(c.method, c.path, nil)
		if got := transport.logLevel(request, c.status); got != c.want {
			t.Errorf("call %d, %+v: got %v", i, c, got)
		}
	}
}
