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

// summarize explains the first pod of each of the first few causes, and gives each remedy once.
func summarize(pods []state.Entry) string {
	groups := groupByCause(pods)
	var sentences []string
	unexplained := len(pods)
	for _, group := range groups[:min(len(groups), maxCauses)] {
		first := group.Items[0]
		sentences = append(sentences, fmt.Sprintf(group.Cause.lead, first.Pod)+plainReason(first))
		if others := group.Items[1:]; len(others) > 0 {
			sentences = append(sentences, "Likewise "+message.Some(podNames(others), maxNames-1))
		}
		if !slices.Contains(sentences, group.Cause.remedy) {
			sentences = append(sentences, group.Cause.remedy)
		}
		unexplained -= len(group.Items)
	}
	if unexplained > 0 {
		sentences = append(sentences, fmt.Sprintf("The result's lists explain %d more pods", unexplained))
	}
	return joinSentences(sentences...)
}
