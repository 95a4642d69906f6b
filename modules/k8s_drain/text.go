package main

import (
	"slices"
	"strings"

	"ferry.kube/internal/drain/state"
	"ferry.kube/modules/internal/message"
)

// A message names this many causes, and this many pods for each. The result's lists have the rest.
const (
	maxCauses = 5
	maxNames  = 3
)

// maxNodeNames is how many nodes a message names.
const maxNodeNames = 10

// nameNodes is for a list that is not empty.
func nameNodes(names []string) string {
	if len(names) == 1 {
		return "node " + names[0]
	}
	return "nodes " + message.Some(names, maxNodeNames)
}

// someOf names the first few of a list.
func someOf(names []string) string { return message.Some(names, maxNames) }

// podNames returns the namespace/name of each pod.
func podNames(entries []state.Entry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Pod.String()
	}
	return names
}

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}
