package main

import (
	"errors"
	"fmt"

	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/state"
	"ferry.kube/modules/internal/message"
)

var featureOptions = map[drain.Feature]string{
	drain.FeatureDisableEviction:     "delete_options.disable_eviction",
	drain.FeatureSurge:               "delete_options.surge",
	drain.FeatureWaitForReplacements: "delete_options.wait_for_replacements",
	drain.FeatureWaitForVolumeDetach: "delete_options.wait_for_volume_detach",
	drain.FeatureDeleteAfter:         "delete_options.delete_after",
	drain.FeatureMaxUnavailable:      "max_unavailable",
	drain.FeatureNodeLabels:          "node_selectors",
	drain.FeatureSeveralNames:        "a task with several names, and without allow_all_nodes,",
}

// describeError returns an error's text with the names of the options behind it, the connection's included. Every
// error of the engine or the API that is shown goes through it.
func describeError(err error) string { return message.Explain(err, nameOption).Error() }

// nameOption is the message.Wording for the errors that can be anywhere in a chain.
func nameOption(err error) string {
	if err == drain.ErrForecastTimeout { //nolint:errorlint // as below
		return "the forecast has used up its half of delete_options.wait_timeout"
	}
	switch err := err.(type) { //nolint:errorlint // A wording looks at one error, and not at those that it wraps.
	case *drain.FeatureError:
		return featureOptions[err.Feature] + " " + err.Err.Error()
	case *state.RestartError:
		return "its Deployment could not be restarted for delete_options.surge: " + err.Err.Error()
	default:
		return ""
	}
}

// describeFailure returns the task's msg: what went wrong, what has become of the cordons, and what to do. wait is the
// value of delete_options.wait.
func describeFailure(nodes []*drain.NodeReport, err error, wait bool) string {
	failed := nodesWhere(nodes, func(node *drain.NodeReport) bool { return node.Err != nil })
	if len(nodes) == 1 && len(failed) == 1 {
		return describeNodeFailure(failed[0], wait)
	}
	var failure summary
	if len(failed) == 0 {
		failure = describeCause(err, wait)
	} else {
		failure = describeFailedNodes(failed, len(nodes), wait)
	}
	failure.addCordons(nodes)
	return failure.String()
}

// describeNodeFailure is describeFailure for one node that has an error.
func describeNodeFailure(node *drain.NodeReport, wait bool) string {
	err := node.Err
	cause := describeCause(err, wait)
	incomplete, hasBegun := errors.AsType[*drain.IncompleteError](err)
	switch {
	case !hasBegun || incomplete.CordonLifted || errors.As(err, new(*drain.UncordonError)):
	case node.CordonUndone:
		cause.add("The cordon of node "+incomplete.Node+" was undone", "")
	case incomplete.Refusal != nil && !wait:
		// This is kubernetes.core's behaviour, so it has that message alone.
	default:
		cause.add("Node "+incomplete.Node+" stays cordoned", "")
	}
	return cause.String()
}

func describeCause(err error, wait bool) summary {
	if failed, ok := errors.AsType[*drain.UncordonError](err); ok {
		cause := describeCause(failed.DrainErr, wait)
		cause.add("The node stays cordoned: "+describeError(failed.UncordonErr), "Uncordon the node by hand")
		return cause
	}
	if preflight, ok := errors.AsType[*drain.PreflightError](err); ok {
		return describePreflight(preflight)
	}
	if exceeded, ok := errors.AsType[*drain.LimitError](err); ok {
		return describeLimitError(exceeded)
	}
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
	} else if unmatched, ok := errors.AsType[*drain.NoNodeMatchesError](err); ok {
		cause.add(fmt.Sprintf("node_selectors (%s) match none of the cluster's %d nodes", unmatched.Selector,
			unmatched.Nodes), "Compare them with the output of kubectl get nodes --show-labels")
	} else if noneLeft, ok := errors.AsType[*drain.NoNodeLeftError](err); ok {
		cause.add("The cordons of "+message.Some(noneLeft.Selected, maxNodeNames)+" would leave no schedulable node, "+
			"so nothing was changed", "Select fewer nodes, or set allow_all_nodes")
		if noneLeft.Others > 0 {
			cause.add("Each other node is cordoned, is not Ready, or has a taint that the selected nodes lack", "")
		}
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
