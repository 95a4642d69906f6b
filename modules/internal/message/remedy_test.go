package message

import (
	"errors"
	"fmt"
	"net"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/target"
)

func TestTheRemedyComesLastAndOnce(t *testing.T) {
	slow := Remedy(wordingFor(errSlow, "Raise timeout"))
	full := Remedy(wordingFor(errFull, "Set size"))
	for _, c := range []struct {
		name string
		err  error
		want string
	}{
		{"none is known", errors.New("other"), "other"},
		{"the error itself", errSlow, "slow. Raise timeout."},
		{"in mid-text", fmt.Errorf("a: %w. It was stopped.", errSlow), "a: slow. It was stopped. Raise timeout."},
		{"the last cause's", fmt.Errorf("%w: %w", errSlow, errFull), "slow: full. Set size."},
	} {
		got := WithRemedy(Explain(c.err), slow, full)
		if got.Error() != c.want || Explain(got).Error() != c.want || !errors.Is(got, c.err) {
			t.Errorf("%s: got %q, and explained again %q; want %q", c.name, got, Explain(got), c.want)
		}
	}
}

func TestSharedRemedies(t *testing.T) {
	pods := schema.GroupResource{Resource: "pods"}
	const where = `pods "db" not found in namespace shop (context prod). `
	notFound := func(isMissing bool, sameName target.Kind) error {
		return &target.NotFoundError{
			Scope:    target.Scope{Namespace: "shop", Cluster: "context prod", IsMissing: isMissing},
			SameName: target.Reference{Kind: sameName, Name: "db"},
			Err:      apierrors.NewNotFound(pods, "db"),
		}
	}
	for _, c := range []struct {
		err  error
		want string
	}{
		{notFound(false, ""), where + "Check the options pod, namespace and context."},
		{notFound(true, ""), where + "That namespace does not exist. Check the options namespace and context."},
		{
			notFound(false, target.KindStatefulSet),
			where + "The StatefulSet db exists there. Set pod: sts/db to use its pods.",
		},
		{notFound(false, target.KindPod), where + "The Pod db exists there. Set pod: db."},
		{
			&target.NoContainerError{Name: "x", Containers: []string{"a", "b"}},
			"Pod has no container x. Set container to one of the pod's containers: a, b.",
		},
		{
			&target.NotRunningError{Container: "a", Why: "why"},
			"container a is not running: why. Set wait: true if it is about to start. " +
				"Otherwise read the pod's events with kubectl describe pod.",
		},
		{
			&target.NotRunningError{Container: "a", Why: "why", HasExited: true},
			"container a is not running: why. Find out why it exits with kubectl logs --previous.",
		},
		{&kube.CertificateError{Err: errors.New("x509")}, "x509. Set ca_cert to the cluster's CA."},
		{
			&net.OpError{Op: "dial", Err: errors.New("refused")},
			"dial: refused. Check the address, and that this host reaches it, " +
				"through a VPN or a proxy if it needs one.",
		},
		{
			errors.New("getting credentials: exec: executable aws not found"),
			"getting credentials: exec: executable aws not found. " +
				"Install the credential plugin on the host that runs the task, in the task's PATH.",
		},
		{&net.OpError{Op: "read", Err: errors.New("reset")}, "read: reset"},
		{
			apierrors.NewForbidden(pods, "", errors.New(`User "u" cannot get resource "pods"`)),
			`pods is forbidden: User "u" cannot get resource "pods". Grant the user that RBAC permission; ` +
				"docs/rbac.md in the collection lists all that a task needs.",
		},
		{apierrors.NewForbidden(pods, "", errors.New("a webhook")), "pods is forbidden: a webhook"},
	} {
		if got := WithRemedy(Explain(c.err)).Error(); got != c.want {
			t.Errorf("\n got %s\nwant %s", got, c.want)
		}
	}
}
