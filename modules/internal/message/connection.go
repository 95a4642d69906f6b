package message

import (
	"fmt"
	"net"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/kube"
)

func connectionWording(err error) string {
	refused, ok := err.(*kube.UnauthorizedError) //nolint:errorlint // a Wording looks at one error of the chain
	if !ok {
		return ""
	}
	credential := refused.Credential
	text := fmt.Sprintf("401 Unauthorized: the server %s refused %s", refused.Server, describeCredential(credential))
	if credential.Subject != "" {
		text += " (" + credential.Subject + ")"
	}
	if refused.Detail != "" {
		text += ": " + refused.Detail
	}
	switch {
	case refused.HasExpired:
		return Sentences(text, "It expired at "+credential.Expiry.UTC().Format(time.RFC3339))
	case credential.Kind == kube.NoCredential:
		return text
	case credential.Expiry.IsZero():
		return Sentences(text, "It may have expired, have been revoked, or be for another cluster")
	default:
		return Sentences(text, "It has not expired, so it may have been revoked, or be for another cluster")
	}
}

var credentialOptions = map[kube.CredentialKind]string{
	kube.Token:       "api_key or K8S_AUTH_API_KEY",
	kube.Certificate: "client_cert or K8S_AUTH_CLIENT_CERT",
	kube.Password:    "password or K8S_AUTH_PASSWORD",
}

func describeCredential(c kube.Credential) string {
	user := fmt.Sprintf("the kubeconfig's user %s in context %s", c.User, c.Context)
	switch {
	case c.Kind == kube.NoCredential:
		return "a request without credentials"
	case c.Origin == kube.FromConfig:
		return fmt.Sprintf("the %s in %s", c.Kind, credentialOptions[c.Kind])
	case c.Origin == kube.FromServiceAccount:
		return "the token of this pod's service account"
	case c.Provider != "":
		return fmt.Sprintf("the credential from the %s %s of %s", c.Kind, c.Provider, user)
	default:
		return fmt.Sprintf("the %s of %s", c.Kind, user)
	}
}

const grantPermission = "Grant the user that RBAC permission; " +
	"docs/rbac.md in the collection lists all that a task needs"

//nolint:errorlint // a Remedy looks at one error of the chain
func connectionRemedy(err error) string {
	if err == kube.ErrHTMLPage {
		return "A proxy or a load balancer has sent that page. Check the address, and that proxy's log"
	}
	switch err := err.(type) {
	case *kube.UnauthorizedError:
		return credentialRemedy(err.Credential)
	case *kube.CertificateError:
		return "Set ca_cert to the cluster's CA"
	case *kube.ProxyAuthError:
		return "Check the password in the proxy's URL or in proxy_headers.proxy_basic_auth"
	case *net.OpError:
		if kube.IsDialError(err) {
			return "Check the address, and that this host reaches it, through a VPN or a proxy if it needs one"
		}
	case *apierrors.StatusError:
		if kube.IsDeniedByRBAC(err) {
			return grantPermission
		}
	}
	return credentialPluginRemedy(err, "Read the credential plugin's stderr under log, which has more of it with -v")
}

// WithoutLogRemedy is the Remedy of the connection and the inventory plugin, whose failures have no log.
func WithoutLogRemedy(err error) string {
	return credentialPluginRemedy(err, "Log in to the cluster again, and check the credential plugin's environment")
}

// credentialPluginRemedy returns afterFailure for a credential plugin that exists and has failed.
func credentialPluginRemedy(err error, afterFailure string) string {
	// client-go has no type for the failure of a credential plugin.
	failure, isPluginFailure := strings.CutPrefix(err.Error(), "getting credentials: ")
	switch {
	case !isPluginFailure:
		return ""
	case strings.Contains(failure, "not found") || strings.Contains(failure, "no such file"):
		return "Install the credential plugin on the host that runs the task, in the task's PATH"
	default:
		return afterFailure
	}
}

func credentialRemedy(c kube.Credential) string {
	switch {
	case c.Kind == kube.NoCredential:
		return "Set api_key, or use a context whose user has credentials"
	case c.Origin == kube.FromConfig:
		return "Give the task a valid " + string(c.Kind)
	case c.Origin == kube.FromServiceAccount:
		return "Check that the service account still exists, and restart the pod"
	default:
		return "Log in to the cluster again, or get a new kubeconfig"
	}
}
