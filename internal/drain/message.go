package drain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/wording"
)

// A message names this many; the result's lists have the rest.
const causesNamed, podsNamed = 5, 3

// byCause groups pods by what holds them, in the order given.
func byCause(pods []*account, holdups map[*account]holdup) (causes []holdup, held map[holdup][]*account) {
	held = map[holdup][]*account{}
	for _, a := range pods {
		cause := holdups[a]
		// The API server's refusals quote the pod.
		if cause.reason = strings.ReplaceAll(cause.reason, strconv.Quote(a.pod.Name), ""); held[cause] == nil {
			causes = append(causes, cause)
		}
		held[cause] = append(held[cause], a)
	}
	return causes, held
}

// summary names each way out once.
func summary(pods []*account, holdups map[*account]holdup) string {
	causes, held := byCause(pods, holdups)
	var parts []string
	unnamed := len(pods)
	for _, cause := range causes[:min(len(causes), causesNamed)] {
		first, others := held[cause][0], names(held[cause][1:])
		parts = append(parts, fmt.Sprintf(cause.lead, name(first.pod))+holdups[first].reason)
		if len(others) > 0 {
			parts = append(parts, "Likewise "+wording.Some(others, podsNamed-1))
		}
		if !slices.Contains(parts, cause.wayOut) {
			parts = append(parts, cause.wayOut)
		}
		unnamed -= len(held[cause])
	}
	if unnamed > 0 {
		parts = append(parts, fmt.Sprintf("The result's lists explain %d more pods", unnamed))
	}
	return sentences(parts...)
}

// some names the first few of a list.
func some(all []string) string { return wording.Some(all, podsNamed) }

// sentences joins parts that may or may not end in a full stop. The first keeps its case, and the last gets no stop.
func sentences(parts ...string) string {
	parts = pick.Where(parts, func(part string) bool { return part != "" })
	for i, part := range parts {
		if parts[i] = strings.TrimSuffix(part, "."); i > 0 && part[0] >= 'a' && part[0] <= 'z' {
			parts[i] = strings.ToUpper(part[:1]) + parts[i][1:]
		}
	}
	return strings.Join(parts, ". ")
}

// failure is a message of our own making, about a cause that callers may still want to inspect.
type failure struct {
	message string
	cause   error
}

func (f failure) Error() string { return f.message }
func (f failure) Unwrap() error { return f.cause }

// amend adds sentences to an error's message.
func amend(err error, more string) error {
	return failure{sentences(err.Error(), more) + ".", err}
}
