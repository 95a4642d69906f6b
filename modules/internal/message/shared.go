package message

import (
	"fmt"

	"ferry.kube/internal/helper"
	"ferry.kube/internal/target"
)

// These are for the errors of the packages that several modules use. Any API call or helper can return one, inside
// whatever error its caller makes of it.
var (
	shared         = []Wording{connectionWording, selectionWording, helperWording}
	sharedRemedies = []Remedy{connectionRemedy, selectionRemedy}
)

//nolint:errorlint // a Wording looks at one error of the chain
func helperWording(err error) string {
	switch err {
	case target.ErrNoHelper:
		return "no ephemeral container from helper_image is running"
	case helper.ErrUnfit:
		return "helper_image must have sh and the basic file utilities, as busybox does"
	case target.ErrHelperNeedsPod:
		return "helper_image needs the RBAC permission to get the pod"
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
