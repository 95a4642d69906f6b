package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/target"
)

const containerVariable = "ansible_kubectl_container"

// addPods takes the containers that a query has found.
func (i *inventory) addPods(query target.Query, containers []target.Container) {
	for _, container := range containers {
		pod := container.Object()
		switch {
		case errors.As(container.Problem, new(*target.NoContainerError)):
			i.warn(fmt.Sprintf("pods of namespace %s that have no container %s are left out",
				pod.Namespace, query.Container))
		case container.Problem == nil || pod.Status.Phase == corev1.PodRunning:
			// A container that is restarting makes its host unreachable. Left out, it would miss the play unnoticed.
			i.addPod(query, pod)
		case query.Reference.Kind == target.KindPod:
			i.warn(fmt.Sprintf("pod %s/%s is left out: %v", pod.Namespace, pod.Name, container.Problem))
		}
	}
}

func (i *inventory) addPod(query target.Query, pod *corev1.Pod) {
	workload := cmp.Or(kube.DeploymentOf(pod), kube.ControllerOf(pod).Name)
	workloads := []string{workload}
	if query.Reference.Kind != target.KindPod { // A Service has a name of its own.
		workloads = append(workloads, query.Reference.Name)
	}
	vars := map[string]any{
		"ansible_kubectl_namespace": pod.Namespace,
		"ansible_kubectl_pod":       pod.Name,
		"labels":                    orEmpty(pod.Labels),
		"node_name":                 pod.Spec.NodeName,
		"pod_ip":                    pod.Status.PodIP,
		"ready":                     kube.Ready(pod),
		"workload":                  workload,
	}
	if query.Container != "" { // Otherwise a group's variable may choose it.
		vars[containerVariable] = query.Container
	}
	groups := i.addPodGroups(pod.Namespace, slices.Compact(workloads))
	i.addHost(host{Name: pod.Name + "." + pod.Namespace, IsPod: true, Groups: groups, Vars: vars})
}

// addPodGroups skips a workload that is "".
func (i *inventory) addPodGroups(namespace string, workloads []string) []string {
	groups := []string{}
	parent := ""
	if slices.Contains(reservedGroups, namespace) {
		i.warn(fmt.Sprintf("namespace %s gets no group, as that name has another meaning", namespace))
	} else {
		parent = i.addGroup(namespace, "namespace "+namespace, "")
		groups = append(groups, parent)
	}
	for _, workload := range workloads {
		if workload != "" {
			groups = append(groups, i.addGroup(namespace+"_"+workload, "workload "+namespace+"/"+workload, parent))
		}
	}
	return groups
}

// orEmpty keeps a template from meeting None in the place of a dict.
func orEmpty(labels map[string]string) map[string]string {
	if labels == nil {
		return map[string]string{}
	}
	return labels
}
