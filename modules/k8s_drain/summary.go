package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ferry.kube/internal/drain/state"
	"ferry.kube/modules/internal/message"
)

// groupByCause groups the pods whose explanations differ only in the pod's name, which the API server's refusals quote.
func groupByCause(pods []state.Entry) []message.Group[explanation, state.Entry] {
	return message.GroupByCause(pods, func(entry state.Entry) explanation {
		cause := explainReason(entry.Reason)
		cause.reason = strings.ReplaceAll(cause.reason, strconv.Quote(entry.Pod.Name), "")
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

// addPods explains the first pod of each of the first few causes.
func (s *summary) addPods(pods []state.Entry) {
	groups := groupByCause(pods)
	unexplained := len(pods)
	for _, group := range groups[:min(len(groups), maxCauses)] {
		first := group.Items[0]
		s.add(fmt.Sprintf(group.Cause.lead, first.Pod)+plainReason(first), group.Cause.remedy)
		if others := group.Items[1:]; len(others) > 0 {
			s.add("Likewise "+message.Some(podNames(others), maxNames-1), "")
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
