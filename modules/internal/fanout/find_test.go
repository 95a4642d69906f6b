package fanout

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/target"
)

// fixedPods answers every list with the same pods, and has a workload of any name that wants two.
type fixedPods struct {
	target.API
	pods []corev1.Pod
}

func (f fixedPods) PodsMatching(context.Context, string, string) (*corev1.PodList, error) {
	return &corev1.PodList{Items: f.pods}, nil
}

func (fixedPods) Cluster() string { return "context c" }

func (fixedPods) Namespace(context.Context, string) (*corev1.Namespace, error) { return nil, nil }

func (fixedPods) Workload(context.Context, string, string, string, string) (*kube.Workload, error) {
	workload := &kube.Workload{}
	workload.Spec.Selector = []byte(`{"matchLabels": {"k": "v"}}`)
	workload.Spec.Replicas = 2
	return workload, nil
}

func TestFindNamesTheOptions(t *testing.T) {
	const timedOut = "timed out waiting after 20 s (option wait_timeout): "
	running := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "p"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "a"}}},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
			{Name: "a", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
		}},
	}
	finished := corev1.Pod{ObjectMeta: running.ObjectMeta, Status: corev1.PodStatus{Phase: corev1.PodSucceeded}}
	for _, c := range []struct {
		pod  *ansible.List
		pods []corev1.Pod
		want string
	}{
		{nil, nil, timedOut + "no pod matches the label selector k=v in namespace n (context c)"},
		{nil, []corev1.Pod{finished}, "gave up waiting: no usable pod matches the label selector k=v " +
			"in namespace n (context c): pod p has finished (Succeeded)"},
		{onePod("sts/db\n"), []corev1.Pod{running}, timedOut + "sts/db should have 2 pods, but the task found only 1"},
	} {
		synctest.Test(t, func(t *testing.T) {
			selection := Selection{
				Namespace: " n", Pod: c.pod, LabelSelectors: []string{"k=v"},
				AllPods: true, Wait: true, WaitTimeout: 20,
			}
			task := &ansible.Task{Log: hclog.NewNullLogger()}
			_, err := Find(t.Context(), task, fixedPods{pods: c.pods}, selection, target.ForExec)
			if fmt.Sprint(err) != c.want {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestWhatAWaitIsFor(t *testing.T) {
	unusable := func(pods ...string) (containers []target.UnusableContainer) {
		for _, pod := range pods {
			containers = append(containers, target.UnusableContainer{Pod: pod, Name: "a", Reason: errors.New("why")})
		}
		return containers
	}
	for _, c := range []struct {
		progress target.Progress
		want     string
	}{
		{target.Progress{}, ""},
		{target.Progress{NoPods: target.ErrWaitExpired}, ": wait_timeout has expired"},
		{target.Progress{Unusable: unusable("p"), Found: 1, Desired: 3},
			": pod p, container a: why; 1 of its 3 pods exist"},
		{target.Progress{Unusable: unusable("p", "q", "r", "s")},
			": pod p, container a: why; pod q, container a: why; pod r, container a: why; and 1 more"},
	} {
		if got := describeWait("x", c.progress); got != "waiting for pod x"+c.want {
			t.Errorf("got %q, want the ending %q", got, c.want)
		}
	}
}
