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

func withoutEmpty(parts []string) []string {
	return slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
}

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(withoutEmpty(parts), separator)
}

// joinSentences joins parts that may or may not end in a full stop. The first keeps its case, and the last gets no
// full stop.
func joinSentences(parts ...string) string {
	sentences := withoutEmpty(parts)
	for i, sentence := range sentences {
		if first := sentence[0]; i > 0 && first >= 'a' && first <= 'z' {
			sentence = strings.ToUpper(sentence[:1]) + sentence[1:]
		}
		sentences[i] = strings.TrimSuffix(sentence, ".")
	}
	return strings.Join(sentences, ". ")
}

// paragraph is joinSentences with a full stop at the end.
func paragraph(parts ...string) string { return joinSentences(parts...) + "." }
