package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/message"
)

var featureOptions = map[drain.Feature]string{
	drain.FeatureDisableEviction:     "delete_options.disable_eviction",
	drain.FeatureSurge:               "delete_options.surge",
	drain.FeatureWaitForReplacements: "delete_options.wait_for_replacements",
	drain.FeatureWaitForVolumeDetach: "delete_options.wait_for_volume_detach",
}

// describeError returns an error's text with the names of the options behind it, the connection's included. Every
// error of the engine or the API that is shown goes through it.
func describeError(err error) string { return message.Explain(err, nameOption).Error() }

// nameOption is the message.Wording for the errors that can be anywhere in a chain.
func nameOption(err error) string {
	switch err := err.(type) { //nolint:errorlint // A wording looks at one error, and not at those that it wraps.
	case *drain.FeatureError:
		return featureOptions[err.Feature] + " " + err.Err.Error()
	case *state.RestartError:
		return "its Deployment could not be restarted for delete_options.surge: " + err.Err.Error()
	default:
		return ""
	}
}

// describeFailure returns the task's msg: what went wrong, what has become of the cordon, and what to do. wait is the
// value of delete_options.wait.
func describeFailure(err error, cordonUndone, wait bool) string {
	if failed, ok := errors.AsType[*drain.UncordonError](err); ok {
		cause := describeCause(failed.DrainErr, wait)
		cause.add("The node stays cordoned: "+describeError(failed.UncordonErr), "Uncordon the node by hand")
		return cause.String()
	}
	cause := describeCause(err, wait)
	incomplete, hasBegun := errors.AsType[*drain.IncompleteError](err)
	switch {
	case !hasBegun || incomplete.CordonLifted:
	case cordonUndone:
		cause.add("The cordon of node "+incomplete.Node+" was undone", "")
	case incomplete.Refusal != nil && !wait:
		// This is kubernetes.core's behaviour, so it has that message alone.
	default:
		cause.add("Node "+incomplete.Node+" stays cordoned", "")
	}
	return cause.String()
}

func describeCause(err error, wait bool) summary {
	if blocked, ok := errors.AsType[*drain.BlockedError](err); ok {
		return describeBlocked(blocked.Pods)
	}
	if incomplete, ok := errors.AsType[*drain.IncompleteError](err); ok {
		return describeIncomplete(incomplete, wait)
	}
	var cause summary
	if denied, ok := errors.AsType[*drain.PermissionError](err); ok {
		cause.add("No pod was touched, because the user lacks RBAC permissions: "+describeRequirements(denied.Missing),
			"Grant them, or leave the option out")
	} else if unprepared, ok := errors.AsType[*drain.PrepareError](err); ok {
		cause.addError("", unprepared.Err)
		cause.add("No pod of node "+unprepared.Node+" was touched", "")
	} else if notReady, ok := errors.AsType[*drain.NotReadyError](err); ok {
		cause.add(fmt.Sprintf("Node %s did not become Ready, and was not uncordoned: %s: %s",
			notReady.Node, describeError(notReady.Interruption), describeError(notReady.Problem)),
			"Check its kubelet, or raise wait_ready_timeout")
	} else {
		cause.addError("", err)
	}
	return cause
}

func describeIncomplete(err *drain.IncompleteError, wait bool) summary {
	var cause summary
	switch {
	case err.CordonLifted:
		cause.add("Node "+err.Node+" is not drained: its cordon was lifted during the drain, "+
			"so pods can land on it again", "Find out who uncordoned the node, and run the task again")
	case err.Refusal != nil && !wait:
		cause.add(fmt.Sprintf(leadRefused, err.Pods[0].Pod)+describeError(err.Refusal), "")
		return cause
	case err.Refusal != nil: // the first pod's explanation quotes it
	case err.Interruption != nil:
		cause.addError("", err.Interruption)
	default:
		cause.add("Pods that may not be removed came to the node after the cordon", "")
	}
	cause.addPods(err.Pods)
	if err.LastReadErr != nil && !errors.Is(err.LastReadErr, err.Interruption) {
		cause.addError("The last read of the cluster failed: ", err.LastReadErr)
	}
	if len(cause.remedies) == 0 {
		cause.add("", "Run the task again")
	}
	return cause
}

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
		resource := joinNonEmpty(".", key.permission.Resource, key.permission.Group)
		text := fmt.Sprintf("%s needs %s on %s", featureOptions[key.feature], key.permission.Verb, resource)
		slices.Sort(namespaces)
		if isNamespaced := namespaces[0] != ""; isNamespaced {
			text += " in namespace " + someOf(slices.Compact(namespaces))
		}
		texts = append(texts, text)
	}
	slices.Sort(texts)
	return strings.Join(texts, "; ")
}
