package target

import (
	"context"
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"ferry.kube/internal/kube"
)

var errNoPod = apierrors.NewNotFound(schema.GroupResource{Resource: "pods"}, "db")

// oneName is a cluster in which objects of some resources have the name "db". It forbids the reads of all others.
type oneName struct {
	API
	pod          *corev1.Pod
	resources    []string
	namespaceErr error
}

func (oneName) Cluster() string { return "context c" }

func (c oneName) Namespace(context.Context, string) (*corev1.Namespace, error) {
	return nil, c.namespaceErr
}

func (c oneName) Pod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	_, err := c.Workload(ctx, "", "pods", namespace, name)
	return c.pod, err
}

func (c oneName) Workload(_ context.Context, _, resource, _, _ string) (*kube.Workload, error) {
	if !slices.Contains(c.resources, resource) {
		return nil, apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "db", errors.New("no"))
	}
	return &kube.Workload{}, nil
}

func TestWhatAMissingPodTells(t *testing.T) {
	const notFound = `pods "db" not found in namespace n (context c)`
	for want, api := range map[string]oneName{
		notFound: {namespaceErr: errors.New("forbidden")},
		notFound + ". That namespace does not exist":   {namespaceErr: errNoPod},
		notFound + ". The StatefulSet db exists there": {resources: []string{"services", "statefulsets"}},
	} {
		container := Container{Namespace: "n", Pod: "db", api: api}
		if got := container.Diagnose(t.Context(), errNoPod); got.Error() != want || !apierrors.IsNotFound(got) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatARefusedStreamTells(t *testing.T) {
	const (
		running    = "containerStatuses: [{name: a, state: {running: {}}}]"
		killed     = "terminated: {exitCode: 137, reason: OOMKilled}"
		notRunning = "container a is not running: "
	)
	down := errors.New(`unable to upgrade connection: container not found ("a")`)
	badRequest := apierrors.NewBadRequest("bad")
	for _, c := range []struct {
		name, container, status string
		refusal                 error
		want                    string
	}{
		{"a wrong name", "x", running, badRequest, "Pod has no container x"},
		{"a 400 for another reason", "a", running, badRequest, "bad"},
		{"another refusal", "a", "phase: Failed", errors.New("other"), "other"},
		{"a helper that is down", "b", "phase: Failed", down, down.Error()},
		{
			"a crash loop", "a",
			"containerStatuses: [{name: a, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {" + killed + "}}]",
			down, notRunning + "it is in CrashLoopBackOff, and its last run ended with exit code 137 (OOMKilled)",
		},
		{
			"a crash loop between two runs", "",
			"containerStatuses: [{name: a, restartCount: 3, state: {" + killed + "}}]",
			down, notRunning + "it has ended with exit code 137 (OOMKilled), after restart 3",
		},
		{
			"a status that lags", "a",
			"containerStatuses: [{name: a, state: {running: {}}, lastState: {" + killed + "}}]",
			down,
			notRunning + "it has just stopped or restarted, and its last run ended with exit code 137 (OOMKilled)",
		},
		{
			"a finished pod", "a",
			"phase: Failed, containerStatuses: [{name: a, state: {terminated: {}}}, " +
				"{name: b, state: {" + killed + "}}]",
			badRequest,
			notRunning + "the pod has finished (Failed), and its container b ended with exit code 137 (OOMKilled)",
		},
	} {
		pod := parsePod(t, "spec: {nodeName: node, containers: [{name: a}, {name: b}]}, status: {"+c.status+"}")
		container := Container{Pod: "db", Name: c.container, api: oneName{pod: pod, resources: []string{"pods"}}}
		if got := container.Diagnose(t.Context(), c.refusal).Error(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
