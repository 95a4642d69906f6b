package target

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func parsePod(t *testing.T, text string) *corev1.Pod {
	t.Helper()
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &pod); err != nil {
		t.Fatal(err)
	}
	return &pod
}

func TestChooseForCopy(t *testing.T) {
	const (
		one     = "spec: {initContainers: [{name: i}], containers: [{name: a}]},"
		two     = "spec: {containers: [{name: a}, {name: b}]},"
		running = "status: {containerStatuses: [{name: a, started: true, state: {running: {}}}, {name: b, started: false, state: {running: {}}}]},"
		several = "Pod contains more than 1 container, option 'container' should be set"
	)
	prefer := func(name string) string {
		return "metadata: {annotations: {" + defaultContainerAnnotation + ": " + name + "}},"
	}
	for _, c := range []struct{ name, pod, named, want string }{
		{"init containers do not count", one + running, "", "a"},
		{"several", two + running, "", several},
		{"annotated, with a startup probe pending", prefer("b") + two + running, "", "b"},
		{"a name beats the annotation", prefer("b") + two + running, "a", "a"},
		{"a stale annotation", prefer("x") + two + running, "", several},
		{"named, with a startup probe pending", two + running, "b", "Pod container b is not started"},
		{"unknown", one + running, "x", "Pod has no container x"},
		{"not scheduled yet", one, "", "Pod container a is not started"},
		{"a running init container", one + "status: {initContainerStatuses: [{name: i, state: {running: {}}}]}", "i", "i"},
	} {
		got, err := chooseForCopy(parsePod(t, c.pod), c.named)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// history shows one state of a pod after another, and ends the wait after the last.
type history struct {
	states []*corev1.Pod
	end    context.CancelFunc
}

func (h *history) Pod(context.Context, string, string) (*corev1.Pod, error) {
	pod := h.states[0]
	if len(h.states) == 1 {
		h.end()
	} else {
		h.states = h.states[1:]
	}
	return pod, nil
}

func TestExitedCleanly(t *testing.T) {
	pod := func(status string) *corev1.Pod {
		return parsePod(t, "status: {initContainerStatuses: [{name: i, "+status+"}]}")
	}
	running := pod("containerID: first, state: {running: {}}")
	for status, want := range map[string]bool{
		"state: {terminated: {containerID: first, exitCode: 0}}":     true,
		"lastState: {terminated: {containerID: first, exitCode: 0}}": true,
		"state: {terminated: {containerID: first, exitCode: 137}}":   false,
		"state: {terminated: {containerID: second, exitCode: 0}}":    false,
		"state: {running: {}}": false,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		c := Container{Name: "i", pod: running, pods: &history{[]*corev1.Pod{running, pod(status)}, cancel}}
		if got := c.ExitedCleanly(ctx); got != want {
			t.Errorf("%s: got %v", status, got)
		}
	}
}
