// Package kube is a client for the few Kubernetes API calls that the engines make. Resolve turns a Config into an
// Endpoint, and NewClient makes the client for that.
package kube

import (
	"cmp"
	"net/http"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/net/http/httpproxy"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// Client reaches one cluster as one user. It is a bare REST client, as a Clientset would double the size and start-up
// time of the executables. It does not throttle. Its callers retry, as they know what is safe to repeat.
type Client struct {
	core      *rest.RESTClient
	transport http.RoundTripper
	cluster   string
}

// Observer receives what a client has to tell besides results.
type Observer struct {
	Log hclog.Logger
	// OnCredential gets the credential of each request, such as a plugin's token, so that it can be masked.
	OnCredential func(string)
}

// NewClient makes no API call.
func NewClient(endpoint *Endpoint, observer Observer) (*Client, error) {
	context := endpoint.context
	proxy, err := proxyFor(
		endpoint.Server, context.cluster.ProxyURL, endpoint.config.NoProxy, *httpproxy.FromEnvironment())
	if err != nil {
		return nil, err
	}
	credential := endpoint.credential()
	observer.Log.Info("connecting", "server", endpoint.Server.String(), "from", context.source, "proxy", hostOf(proxy),
		"user", cmp.Or(credential.Subject, context.userName), "credentials", credential.logName(),
		"as", context.user.Impersonate)

	transport, err := newTransport(endpoint.restConfig, proxy, endpoint.config.ProxyHeaders, observer)
	if err != nil {
		return nil, err
	}
	transport = unauthorizedChecker{next: transport, server: endpoint.Server.String(), credential: credential}
	// statusChecker fails a redirect too. Following one would take the credentials along to wherever it points.
	httpClient := &http.Client{Transport: statusChecker{transport}}
	core, err := rest.NewRESTClient(endpoint.Server, "/api/v1", contentConfig(), nil, httpClient)
	return &Client{core: core, transport: transport, cluster: endpoint.describeCluster()}, err
}

// Cluster names the cluster for a message, as in "context prod" or "server https://host:6443".
func (c *Client) Cluster() string { return c.cluster }

// contentConfig registers the kinds that are sent or watched.
func contentConfig() rest.ClientContentConfig {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Pod{})
	scheme.AddKnownTypes(policyv1.SchemeGroupVersion, &policyv1.Eviction{}, &policyv1.PodDisruptionBudget{})
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	codecs := serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.ClientContentConfig{
		ContentType:  runtime.ContentTypeJSON,
		GroupVersion: corev1.SchemeGroupVersion,
		Negotiator:   runtime.NewClientNegotiator(codecs, corev1.SchemeGroupVersion),
	}
}
