package main

import (
	"slices"
	"strings"

	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// blockMessages are kubernetes.core's, in its order. They keep its misspelling of ignore_daemonsets, since playbooks
// match them.
var blockMessages = []struct {
	action state.Action
	option string
	text   string
}{
	{
		state.BlockUnmanaged, "force",
		"cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet " +
			"(use option force set to yes)",
	},
	{state.BlockLocalStorage, "delete_emptydir_data", "cannot delete Pods with local storage"},
	{
		state.BlockDaemonSet, "ignore_daemonsets",
		"cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes)",
	},
}

func describeBlocked(pods []state.Entry) summary {
	names := map[state.Reason][]string{}
	for _, entry := range pods {
		names[entry.Reason] = append(names[entry.Reason], entry.Pod.String())
	}
	parts := []string{"Pod deletion errors:"}
	var options []string
	for _, block := range blockMessages {
		if blocked := names[block.action]; len(blocked) > 0 {
			parts = append(parts, block.text+": "+strings.Join(blocked, ",")+".")
			options = append(options, "delete_options."+block.option)
		}
	}
	var cause summary
	cause.add(strings.Join(parts, " "), "To get past such pods, turn on "+strings.Join(options, ", "))
	return cause
}

// describeRequirements says which option needs which verb on which resource, and in which namespaces.
func describeRequirements(requirements []drain.Requirement) string {
	type need struct {
		feature    drain.Feature
		permission kube.Permission
	}
	namespacesOf := map[need][]string{}
	for _, requirement := range requirements {
		key := need{requirement.Feature, requirement.ClusterWide()}
		namespacesOf[key] = append(namespacesOf[key], requirement.Namespace)
	}
	var texts []string
	for key, namespaces := range namespacesOf {
		text := featureOptions[key.feature] + " needs " + describePermission(key.permission)
		slices.Sort(namespaces)
		if isNamespaced := namespaces[0] != ""; isNamespaced {
			text += " in namespace " + someOf(slices.Compact(namespaces))
		}
		texts = append(texts, text)
	}
	slices.Sort(texts)
	return strings.Join(texts, "; ")
}

func describePermission(permission kube.Permission) string {
	return permission.Verb + " on " + joinNonEmpty(".", permission.Resource, permission.Group)
}
