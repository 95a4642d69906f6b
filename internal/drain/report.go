package drain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/wording"
)

// Report says what a drain did, or in check mode would do. It holds after an error too.
type Report struct {
	Cordoned bool // by this run, and still
	Touched  bool // whether a pod was removed, or may have been set on its way

	Evicted, Ignored, Remaining, Returned []Entry
}

// Entry is a pod in a report.
type Entry struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Reason    string `json:"reason,omitempty"`
}

var whyLeft = map[verdict]string{
	leaveDaemon:   "a DaemonSet manages it",
	leaveMirror:   "it mirrors a static pod",
	leaveOwn:      "this task runs in it",
	leaveReturned: "it took the place of an evicted pod",
}

func entries(pods []*account, reason func(*account) string) []Entry {
	list := pick.Each(pods, func(a *account) Entry { return Entry{a.pod.Namespace, a.pod.Name, reason(a)} })
	slices.SortStableFunc(list, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return list
}

// remaining lists the pods that should have left the node, and have not.
func (l *ledger) remaining() []*account {
	return pick.Where(l.accounts, func(a *account) bool {
		return !a.gone() && (a.verdict.blocks() || (a.verdict == remove && !l.removed(a)))
	})
}

// report puts each pod into one list. evicted and remaining are the caller's, as check mode has to predict them.
func (r *run) report(evicted, remaining []*account, now time.Time) Report {
	left := func(a *account) string { return whyLeft[a.verdict] }
	report := Report{
		Evicted: entries(evicted, func(a *account) string {
			return wording.Join("; ", r.holdups[a].reason, r.pending[a].reason, a.surge.note(), controllerNote(a))
		}),
		Ignored: entries(r.staying(leaveDaemon, leaveMirror, leaveOwn), left),
		Remaining: entries(remaining, func(a *account) string {
			if r.skipped(a, now) {
				return wording.Join("; ", "skip_wait_for_delete_timeout gave up on it: "+r.holdups[a].reason, r.pending[a].reason)
			}
			return r.holdups[a].reason
		}),
		Returned: entries(r.staying(leaveReturned), left),
	}
	r.warnOf(evicted, remaining, now)
	return report
}

func controllerNote(a *account) string {
	if hasNoController(a.pod) {
		return "none of its owners is a controller, so it may not come back"
	}
	return ""
}

// warnOf tells what a success would otherwise hide.
func (r *run) warnOf(evicted, remaining []*account, now time.Time) {
	if mirrors := r.staying(leaveMirror); len(mirrors) > 0 {
		r.Warn("cannot delete mirror Pods using API server: " + strings.Join(names(mirrors), ",") + ".")
	}
	for _, a := range r.staying(leaveOwn) {
		r.Warn(fmt.Sprintf("Pod %s was left on node %s, because this task runs in it. To empty the node, run the task from another one.", name(a.pod), r.Name))
	}
	going := slices.Concat(evicted, pick.Where(remaining, (*account).told))
	if orphans := pick.Where(going, func(a *account) bool { return hasNoController(a.pod) }); len(orphans) > 0 {
		r.Warn(fmt.Sprintf("The drain of node %s evicts pods that may never come back, as none of their owners is a controller: %s.", r.Name, some(names(orphans))))
	}
	for _, a := range slices.Concat(evicted, remaining) {
		if a.surge.fellBack() && !r.isTakingOver(a) {
			r.Warn(fmt.Sprintf("Pod %s is left to a plain eviction: %s.", name(a.pod), a.surge.note()))
		}
	}
	if skipped := pick.Where(remaining, func(a *account) bool { return r.skipped(a, now) }); len(skipped) > 0 {
		r.Warn(fmt.Sprintf("skip_wait_for_delete_timeout gave up on pods that may still be running on node %s: %s.", r.Name, some(names(skipped))))
	}
	if returned := r.staying(leaveReturned); len(returned) > 0 {
		r.Warn(fmt.Sprintf("Pods came back to node %s in place of evicted ones, and were left there: %s. Look for a nodeName, or a toleration of the cordon.",
			r.Name, some(names(returned))))
	}
}
