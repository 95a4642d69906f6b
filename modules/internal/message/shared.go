package message

import (
	"fmt"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/target"
)

// shared words the errors of the packages that several modules use. Any API call or helper can return one, inside
// whatever error its caller makes of it.
var shared = []Wording{connectionWording, selectionWording, helperWording}

//nolint:errorlint // a Wording looks at one error of the chain
func connectionWording(err error) string {
	switch err.(type) {
	case *kube.CertificateError:
		return err.Error() + "; set ca_cert to the cluster's CA"
	case *kube.ProxyAuthError:
		return err.Error() + "; check the password in the proxy's URL or in proxy_headers.proxy_basic_auth"
	default:
		return ""
	}
}

//nolint:errorlint // a Wording looks at one error of the chain
func selectionWording(err error) string {
	switch err {
	case target.ErrAmbiguousContainer:
		return "Pod contains more than 1 container, option 'container' should be set"
	case target.ErrWaitExpired:
		return "wait_timeout has expired"
	}
	switch err := err.(type) {
	case *target.WaitTimeoutError:
		return err.Error() + " (option wait_timeout)"
	case *target.NoMatchError:
		noPod := "no pod"
		if err.MatchesUnusable {
			noPod = "no usable pod"
		}
		return fmt.Sprintf("%s in namespace %s matches label_selectors %s", noPod, err.Namespace, err.Selector)
	default:
		return ""
	}
}

//nolint:errorlint // a Wording looks at one error of the chain
func helperWording(err error) string {
	switch err {
	case target.ErrNoHelper:
		return "no ephemeral container from helper_image is running"
	case target.ErrHelperNeedsPod:
		return "helper_image needs the right to get the pod"
	}
	switch err := err.(type) {
	case *target.AddHelperError:
		return "cannot add an ephemeral container for helper_image: " + err.Err.Error()
	case *target.HelperStartError:
		return fmt.Sprintf("the ephemeral container %s, from helper_image %s, %s", err.Name, err.Image, err.Reason)
	default:
		return ""
	}
}
