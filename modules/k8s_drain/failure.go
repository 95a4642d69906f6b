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

// describeFailure returns the task's msg: what went wrong, and then what has become of the cordon. wait is the value
// of delete_options.wait.
func describeFailure(err error, cordonUndone, wait bool) string {
	if failed, ok := errors.AsType[*drain.UncordonError](err); ok {
		stays := "The node stays cordoned: " + describeError(failed.UncordonErr)
		return paragraph(describeCause(failed.DrainErr, wait), stays)
	}
	cause := describeCause(err, wait)
	incomplete, hasBegun := errors.AsType[*drain.IncompleteError](err)
	switch {
	case !hasBegun || incomplete.CordonLifted:
		return cause
	case cordonUndone:
		return paragraph(cause, "The cordon of node "+incomplete.Node+" was undone")
	case incomplete.Refusal != nil && !wait:
		// This is kubernetes.core's behaviour, so it has that message alone.
		return cause
	default:
		return paragraph(cause, "Node "+incomplete.Node+" stays cordoned")
	}
}

func describeCause(err error, wait bool) string {
	if blocked, ok := errors.AsType[*drain.BlockedError](err); ok {
		return describeBlocked(blocked.Pods)
	}
	if denied, ok := errors.AsType[*drain.PermissionError](err); ok {
		missing := describeRequirements(denied.Missing)
		return paragraph("No pod was touched, because the user lacks rights: "+missing,
			"Grant them, or leave the option out")
	}
	if unprepared, ok := errors.AsType[*drain.PrepareError](err); ok {
		return paragraph(describeError(unprepared.Err), "No pod of node "+unprepared.Node+" was touched")
	}
	if incomplete, ok := errors.AsType[*drain.IncompleteError](err); ok {
		return describeIncomplete(incomplete, wait)
	}
	if notReady, ok := errors.AsType[*drain.NotReadyError](err); ok {
		return fmt.Sprintf("Node %s did not become Ready, and was not uncordoned: %s: %s. "+
			"Check its kubelet, or raise wait_ready_timeout.",
			notReady.Node, describeError(notReady.Interruption), describeError(notReady.Problem))
	}
	return describeError(err)
}

func describeIncomplete(err *drain.IncompleteError, wait bool) string {
	details := summarize(err.Pods)
	if err.LastReadErr != nil && !errors.Is(err.LastReadErr, err.Interruption) {
		details = joinSentences(details, "The last look at the cluster failed: "+describeError(err.LastReadErr))
	}
	switch {
	case err.CordonLifted:
		lifted := "Node " + err.Node + " is not drained: its cordon was lifted during the drain, " +
			"so pods can land on it again"
		return paragraph(lifted, "Find out who uncordoned it, and run the task again", details)
	case err.Refusal != nil && !wait:
		return fmt.Sprintf(leadRefused, err.Pods[0].Pod) + describeError(err.Refusal)
	case err.Refusal != nil:
		return details
	case err.Interruption != nil:
		return paragraph(describeError(err.Interruption), details)
	default:
		return joinSentences("Pods that may not be removed came to the node after the cordon", details)
	}
}

// blockMessages are kubernetes.core's, in its order. They keep its misspelling of ignore_daemonsets, since playbooks
// match them.
var blockMessages = []struct {
	action state.Action
	text   string
}{
	{
		state.BlockUnmanaged,
		"cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet " +
			"(use option force set to yes)",
	},
	{state.BlockLocalStorage, "cannot delete Pods with local storage"},
	{state.BlockDaemonSet, "cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes)"},
}

func describeBlocked(pods []state.Entry) string {
	names := map[state.Reason][]string{}
	for _, entry := range pods {
		names[entry.Reason] = append(names[entry.Reason], entry.Pod.String())
	}
	parts := []string{"Pod deletion errors:"}
	for _, block := range blockMessages {
		if blocked := names[block.action]; len(blocked) > 0 {
			parts = append(parts, block.text+": "+strings.Join(blocked, ",")+".")
		}
	}
	return strings.Join(parts, " ")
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
