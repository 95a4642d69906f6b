// Package kube turns connection options into a client for the few API calls that the modules make.
package kube

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/net/http/httpproxy"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// Reporter receives what a client has to tell besides results.
type Reporter struct {
	Log        hclog.Logger
	Warn       func(string)
	Secrets    func(...string) // secrets among the options and their variables
	Credential func(string)    // one found elsewhere, such as a plugin's token
}

// Client reaches one cluster as one user. It is a bare REST client, as a Clientset would double the size
// and start-up time of the executables. It does not throttle. Its callers retry, as they know what is safe to repeat.
type Client struct {
	core      *rest.RESTClient
	transport http.RoundTripper
}

// Connect resolves the options against this process's environment. It makes no call.
func Connect(o Connection, report Reporter) (*Client, error) {
	return machine{getenv: os.Getenv, serviceAccountDir: serviceAccountDir}.connect(o, report)
}

func (m machine) connect(given Connection, report Reporter) (*Client, error) {
	o := given.withVariables(m.getenv)
	report.Secrets(o.secrets()...)
	b, err := m.base(o)
	if err != nil {
		return nil, err
	}
	b = b.overlay(o)
	config, err := b.restConfig(o.PersistConfig != nil && *o.PersistConfig)
	if err != nil {
		return nil, err
	}
	server, err := url.Parse(config.Host)
	if err != nil || server.Hostname() == "" || (server.Scheme != "http" && server.Scheme != "https") {
		return nil, errors.New("the API server's address is not a URL like https://host:6443; check option host or the kubeconfig")
	}
	// net/http would send a user in the URL with calls but not with streams, and in place of any token.
	if server.User != nil && config.BearerToken+config.Username == "" && config.ExecProvider == nil && config.AuthProvider == nil {
		config.Username = server.User.Username()
		config.Password, _ = server.User.Password()
	}
	server.User, server.RawQuery = nil, "" // neither is sent, and either may hold a secret
	if given.Host == "" && o.Host != "" && given.namesKubeconfig() {
		report.Warn(fmt.Sprintf("K8S_AUTH_HOST sends this task to %s, whatever its kubeconfig or context say; unset the variable to use those", server))
	}
	proxy, err := proxyFor(server, b.cluster.ProxyURL, o.NoProxy, *httpproxy.FromEnvironment())
	if err != nil {
		return nil, err
	}
	credentials, subject := identify(config)
	report.Log.Info("connecting", "server", server.String(), "from", b.origin, "proxy", hostOf(proxy),
		"user", cmp.Or(subject, b.userName), "credentials", credentials, "as", b.user.Impersonate)

	transport, err := newTransport(config, proxy, *o.ProxyHeaders, report)
	if err != nil {
		return nil, err
	}
	// No redirect gets past refusals. The transport would take the credentials along to wherever one points.
	core, err := rest.NewRESTClient(server, "/api/v1", content(), nil, &http.Client{Transport: refusals{transport}})
	return &Client{core: core, transport: transport}, err
}

// content registers the kinds that are sent or watched.
func content() rest.ClientContentConfig {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Pod{})
	scheme.AddKnownTypes(policyv1.SchemeGroupVersion, &policyv1.Eviction{}, &policyv1.PodDisruptionBudget{})
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	return rest.ClientContentConfig{
		ContentType:  runtime.ContentTypeJSON,
		GroupVersion: corev1.SchemeGroupVersion,
		Negotiator:   runtime.NewClientNegotiator(serializer.NewCodecFactory(scheme).WithoutConversion(), corev1.SchemeGroupVersion),
	}
}
