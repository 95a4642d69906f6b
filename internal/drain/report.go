package drain

import (
	"errors"
	"fmt"
	"strings"
)

const podsNamed = 10

var errDeadline = errors.New("timeout reached while pods were still running")

// unfinished explains a drain that ended early. blind is why the pods could not be listed, if so.
func (l *ledger) unfinished(node string, cause, blind error) error {
	if l.failure != nil {
		return l.failure
	}
	var sentences []string
	remaining := l.remaining()
	for _, a := range remaining[:min(len(remaining), podsNamed)] {
		switch {
		case a.accepted:
			sentences = append(sentences, "Pod "+name(a.pod)+" is still terminating")
		case a.refusal != nil:
			sentences = append(sentences, strings.TrimSuffix(a.refusalError().Error(), "."))
		default:
			sentences = append(sentences, "The removal of pod "+name(a.pod)+" was not confirmed")
		}
	}
	if more := len(remaining) - podsNamed; more > 0 {
		sentences = append(sentences, fmt.Sprintf("%d more pods remain", more))
	}
	if blind != nil {
		sentences = append(sentences, fmt.Sprintf("The node's pods could not be listed: %v", blind))
	}
	wayOut := "run the task again to go on"
	if errors.Is(cause, errDeadline) {
		wayOut = "clear what holds these pods, or raise delete_options.wait_timeout"
	}
	return fmt.Errorf("%w. %s. Node %s stays cordoned; %s.", cause, strings.Join(sentences, ". "), node, wayOut)
}
