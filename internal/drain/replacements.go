package drain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
	"ferry.kube/internal/target"
)

// workload is the controller whose ready pods are counted. For a Deployment that spans its revisions.
type workload struct{ apiVersion, kind, namespace, name string }

func workloadOf(pod *corev1.Pod) workload {
	if name := kube.DeploymentOf(pod); name != "" {
		return workload{"apps/v1", "Deployment", pod.Namespace, name}
	}
	owner := kube.ControllerOf(pod)
	return workload{owner.APIVersion, owner.Kind, pod.Namespace, owner.Name}
}

func (w workload) String() string { return w.kind + " " + w.namespace + "/" + w.name }

// census is a workload at one time.
type census struct {
	object  *kube.Workload // nil if it cannot be read
	deleted bool
	ready   int
	unready []*corev1.Pod
}

// replacement is the wait of wait_for_replacements. It counts pods, which works for any controller and needs no
// further right. A workload that can be read also narrows the list, and tells when fewer pods are wanted.
type replacement struct {
	Node
	before   map[workload]census
	replaced map[workload]bool
}

func (r *replacement) prepare(ctx context.Context, pods []*account) (err error) {
	var workloads []workload
	for _, a := range pods {
		// A Job's next pod may finish without ever being seen ready.
		if w := workloadOf(a.pod); isReplaced(a.pod) && w.kind != "Job" {
			workloads = append(workloads, w)
		}
	}
	r.replaced = map[workload]bool{}
	r.before, err = r.count(ctx, workloads)
	// A task that repeats one that ran out of time finds pods stopping. They count, where the workload's replicas
	// keep one whose replacement is ready from counting twice.
	for _, a := range pods {
		w := workloadOf(a.pod)
		if c := r.before[w]; c.object != nil && a.pod.DeletionTimestamp != nil && kube.Condition(a.pod, corev1.PodReady).Status == corev1.ConditionTrue {
			c.ready++
			r.before[w] = c
		}
	}
	return err
}

// restore holds each workload to the most ready pods that a task has found under this cordon.
func (r *replacement) restore(ctx context.Context, pods []awaitedPod) error {
	pods = pick.Where(pods, func(p awaitedPod) bool { return p.Workload != nil })
	workloads := pick.Each(pods, func(p awaitedPod) workload {
		return workload{p.Workload.APIVersion, p.Workload.Kind, p.Namespace, p.Workload.Name}
	})
	now, err := r.count(ctx, workloads)
	if err != nil {
		return err
	}
	for i, w := range workloads {
		if c := now[w]; !c.deleted {
			c.ready = max(r.before[w].ready, pods[i].Workload.Ready)
			r.before[w] = c
		}
	}
	return nil
}

func (r *replacement) awaited(pods []*account) (list []awaitedPod) {
	for _, a := range pods {
		w := workloadOf(a.pod)
		if ready := r.before[w].ready; ready > 0 {
			p := awaitedPodOf(a)
			p.Workload = &awaitedWorkload{w.apiVersion, w.kind, w.name, ready}
			list = append(list, p)
		}
	}
	return list
}

func (r *replacement) look(ctx context.Context, passed []*account) (map[*account]holdup, error) {
	passed = pick.Where(passed, func(a *account) bool {
		w := workloadOf(a.pod)
		return r.before[w].ready > 0 && !r.replaced[w]
	})
	workloads := pick.Each(passed, func(a *account) workload { return workloadOf(a.pod) })
	now, err := r.count(ctx, workloads)
	if err != nil {
		return nil, err
	}
	holdups := map[*account]holdup{}
	for i, w := range workloads {
		if want := now[w].wanted(r.before[w]); now[w].ready < want {
			reason := fmt.Sprintf("%s has %d of the %d ready pods that it had; %s", w, now[w].ready, want, now[w].shortfall())
			holdups[passed[i]] = holdup{wasEvicted, reason, "Get the replacements ready, or " + raiseTimeout}
		} else {
			// Whatever befalls the workload from here on is not this drain's doing.
			r.replaced[w] = true
		}
	}
	return holdups, nil
}

// wanted does not hold a workload to pods that an autoscaler, or its deletion, has taken since.
func (c census) wanted(before census) int {
	switch {
	case c.deleted && before.object != nil:
		return 0
	case c.object != nil:
		return min(before.ready, c.object.Spec.Replicas)
	default:
		return before.ready
	}
}

func (c census) shortfall() string {
	if len(c.unready) > 0 {
		return describeUnready(c.unready)
	}
	if c.object != nil {
		for _, condition := range c.object.Status.Conditions {
			if condition.Type == "ReplicaFailure" {
				return "it cannot create pods: " + condition.Message
			}
		}
	}
	return "no replacement exists"
}

func describeUnready(pods []*corev1.Pod) string {
	var states []string
	for _, pod := range pods {
		states = append(states, fmt.Sprintf("%s (%s)", pod.Name, strings.TrimSuffix(target.WhyNotReady(pod), ".")))
	}
	return "not ready: " + some(states)
}

func (r *replacement) count(ctx context.Context, workloads []workload) (map[workload]census, error) {
	counts, err := byKey(workloads, func(w workload) (census, error) { return r.read(ctx, w) })
	if err != nil {
		return nil, fmt.Errorf("delete_options.wait_for_replacements could not read a workload: %w", err)
	}
	type scope struct{ namespace, selector string }
	scopes := map[workload]scope{}
	for w, c := range counts {
		s := scope{namespace: w.namespace}
		if c.object != nil {
			s.selector = c.object.PodSelector()
		}
		scopes[w] = s
	}
	lists, err := byKey(slices.Collect(maps.Values(scopes)), func(s scope) (*corev1.PodList, error) {
		return r.API.PodsMatching(ctx, s.namespace, s.selector)
	})
	if err != nil {
		return nil, fmt.Errorf("delete_options.wait_for_replacements could not list a workload's pods: %w", err)
	}
	for w, s := range scopes {
		counts[w] = counts[w].of(w, lists[s].Items)
	}
	return counts, nil
}

func (c census) of(w workload, pods []corev1.Pod) census {
	for i := range pods {
		switch pod := &pods[i]; {
		case workloadOf(pod) != w || kube.Finished(pod):
		case kube.Ready(pod):
			c.ready++
		default:
			c.unready = append(c.unready, pod)
		}
	}
	return c
}

func (r *replacement) read(ctx context.Context, w workload) (census, error) {
	if w.apiVersion != "apps/v1" {
		return census{}, nil
	}
	object, err := r.API.Workload(ctx, "apps", strings.ToLower(w.kind)+"s", w.namespace, w.name)
	switch {
	case err == nil:
		return census{object: object, deleted: object.Metadata.DeletionTimestamp != nil}, nil
	case kube.MayPass(err):
		return census{}, err
	default:
		return census{deleted: apierrors.IsNotFound(err)}, nil
	}
}
