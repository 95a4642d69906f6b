package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/state"
	"ferry.kube/modules/internal/message"
)

// explainedPod is a pod and its trouble.
type explainedPod struct {
	name types.NamespacedName
	explanation
}

func explainEntries(entries []state.Entry) []explainedPod {
	var pods []explainedPod
	for _, entry := range entries {
		pods = append(pods, explainedPod{entry.Pod, explainReason(entry.Reason)})
	}
	return pods
}

func namesOf(pods []explainedPod) []string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.name.String())
	}
	return names
}

// groupByCause groups the pods whose explanations differ only in the pod's name, which the API server's refusals quote.
func groupByCause(pods []explainedPod) []message.Group[explanation, explainedPod] {
	return message.GroupByCause(pods, func(pod explainedPod) explanation {
		cause := pod.explanation
		cause.reason = strings.ReplaceAll(cause.reason, strconv.Quote(pod.name.Name), "")
		return cause
	})
}

// summary collects the sentences of a message. It puts all that went wrong before what to do.
type summary struct{ facts, remedies []string }

// add takes a fact, its remedy, or both. Each remedy is given once.
func (s *summary) add(fact, remedy string) {
	if fact != "" {
		s.facts = append(s.facts, fact)
	}
	if remedy != "" && !slices.Contains(s.remedies, remedy) {
		s.remedies = append(s.remedies, remedy)
	}
}

func (s *summary) addError(lead string, err error) {
	s.add(lead+describeError(err), message.RemedyFor(err))
}

func (s *summary) addPods(pods []state.Entry) { s.addExplained(explainEntries(pods), maxNames) }

// addExplained explains the first pod of each of the first few causes, and names up to podsEach for each.
func (s *summary) addExplained(pods []explainedPod, podsEach int) {
	groups := groupByCause(pods)
	unexplained := len(pods)
	for _, group := range groups[:min(len(groups), maxCauses)] {
		first := group.Items[0]
		s.add(fmt.Sprintf(first.lead, first.name)+first.reason, first.remedy)
		if others := group.Items[1:]; len(others) > 0 {
			s.add("Likewise "+message.Some(namesOf(others), podsEach-1), "")
		}
		unexplained -= len(group.Items)
	}
	if unexplained > 0 {
		s.add(fmt.Sprintf("The result's lists explain %d more pods", unexplained), "")
	}
}

// String leaves a lone sentence as it is, because that may be one of kubernetes.core's.
func (s *summary) String() string {
	sentences := slices.Concat(s.facts, s.remedies)
	if len(sentences) == 1 {
		return sentences[0]
	}
	return message.Paragraph(sentences...)
}
