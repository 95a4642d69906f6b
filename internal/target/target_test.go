package target

import (
	"encoding/json"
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
		chosen := ForCopy.assess(parsePod(t, c.pod), c.named)
		got := chosen.container
		if chosen.problem != nil {
			got = chosen.problem.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestFate(t *testing.T) {
	pod := func(fields, status string) *corev1.Pod {
		return parsePod(t, fields+"status: {initContainerStatuses: [{name: i, "+status+"}]}")
	}
	const never, failed = "spec: {restartPolicy: Never},", "state: {terminated: {containerID: first, exitCode: 137}}"
	for _, c := range []struct {
		fields, status string
		want           Fate
	}{
		{"", "state: {running: {}}", MayRun},
		{"", "state: {terminated: {containerID: first, exitCode: 0}}", Completed},
		{"", "lastState: {terminated: {containerID: first, exitCode: 0}}", Completed},
		{"", "state: {terminated: {containerID: second, exitCode: 0}}", MayRun},
		{"", failed, MayRun},
		{never, failed, Gone},
		{"spec: {restartPolicy: Never, initContainers: [{name: i}]},", failed, Gone},
		{"spec: {restartPolicy: Never, initContainers: [{name: i, restartPolicy: Always}]},", failed, MayRun},
		{"metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'},", failed, Gone},
		{"metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'},", "state: {terminated: {containerID: first, exitCode: 0}}", Gone},
		{"spec: {initContainers: [{name: i, livenessProbe: {}}]},", "lastState: {terminated: {containerID: first, exitCode: 0}}", MayRun},
		{"spec: {initContainers: [{name: i, restartPolicy: Always}]},", "lastState: {terminated: {containerID: first, exitCode: 0}}", MayRun},
		{"spec: {initContainers: [{name: i, resources: {limits: {memory: 1Gi}}}]},", "lastState: {terminated: {containerID: first, exitCode: 0}}", MayRun},
		{"spec: {initContainers: [{name: i, image: another}]},", "lastState: {terminated: {containerID: first, exitCode: 0}}", MayRun},
		{"", "state: {terminated: {containerID: first, exitCode: 0}}}], phase: Failed, reason: Evicted, conditions: [{", Gone},
		{"", "state: {terminated: {containerID: first, exitCode: 0}}}], conditions: [{type: DisruptionTarget, status: 'True'", MayRun},
		{"spec: {restartPolicy: Always, containers: [{name: i}]},", "state: {terminated: {containerID: first, exitCode: 0}}", MayRun},
		{"spec: {restartPolicy: Always, containers: [{name: i}]},", "lastState: {terminated: {containerID: first, exitCode: 0}}", MayRun},
		{"spec: {restartPolicy: Always, initContainers: [{name: i}]},", "state: {terminated: {containerID: first, exitCode: 0}}", Completed},
		{"spec: {restartPolicy: OnFailure, containers: [{name: i}]},", "state: {terminated: {containerID: first, exitCode: 0}}", Completed},
		{"spec: {restartPolicy: Always, containers: [{name: i, restartPolicy: Never}]},", "state: {terminated: {containerID: first, exitCode: 0}}", Completed},
		{"metadata: {uid: successor},", "state: {running: {}}", Gone},
	} {
		if got := fateOf("i", pod("", "containerID: first, state: {running: {}}"), pod(c.fields, c.status)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAHelperRunsAsTheContainerDoes(t *testing.T) {
	for _, c := range []struct {
		pod  string
		as   *User
		want string
	}{
		{"spec: {containers: [{name: a}]}", nil, "{}"},
		{"spec: {securityContext: {runAsUser: 5, runAsNonRoot: true}, containers: [{name: a}]}", nil, "{}"},
		{"spec: {containers: [{name: a, securityContext: {runAsUser: 5, capabilities: {drop: [ALL]}}}]}", nil, `{"capabilities":{"drop":["ALL"]},"runAsUser":5}`},
		{"spec: {securityContext: {runAsNonRoot: true}, containers: [{name: a}]}", nil, `{"runAsUser":65532,"runAsGroup":65532}`},
		{"spec: {containers: [{name: a}]}, status: {containerStatuses: [{name: a, user: {linux: {uid: 7, gid: 8}}}]}", nil, `{"runAsUser":7,"runAsGroup":8}`},
		{"spec: {containers: [{name: a, securityContext: {runAsUser: 5}}]}", &User{9, 10}, `{"runAsUser":9,"runAsGroup":10}`},
	} {
		if got, _ := json.Marshal(helperSecurity(parsePod(t, c.pod), "a", c.as)); string(got) != c.want {
			t.Errorf("%s: got %s", c.pod, got)
		}
	}
}

func TestAHelperIsReusedUntilItEnds(t *testing.T) {
	pod := parsePod(t, "spec: {containers: [{name: a}, {name: b}]}")
	choose := func(target, image string, as *User, wantExists bool) corev1.EphemeralContainer {
		t.Helper()
		helper, exists := chooseHelper(pod, target, image, as)
		if exists != wantExists || exists != declares(pod, helper.Name) {
			t.Fatalf("for %s, %s and %v: got %s, exists %v", target, image, as, helper.Name, exists)
		}
		if !exists {
			pod.Spec.EphemeralContainers = append([]corev1.EphemeralContainer{helper}, pod.Spec.EphemeralContainers...)
		}
		return helper
	}
	choose("a", "busybox", nil, false)
	choose("a", "busybox", nil, true)
	choose("b", "busybox", nil, false)
	choose("a", "alpine", nil, false)
	right := choose("a", "busybox", &User{7, 8}, false)
	if again := choose("a", "busybox", nil, true); again.Name != right.Name {
		t.Errorf("got %s, which has the wrong user", again.Name)
	}
	pod.Status.EphemeralContainerStatuses = []corev1.ContainerStatus{{Name: right.Name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}}}
	if next := choose("a", "busybox", nil, false); !isID(next.SecurityContext.RunAsUser, 7) {
		t.Errorf("the successor runs as %v", next.SecurityContext)
	}
}
