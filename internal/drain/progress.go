package drain

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/progress"
	"ferry.kube/internal/wording"
)

func (r *run) logPlan() {
	toRemove, blocking := len(r.staying(remove)), len(r.blocking(time.Now()))
	r.Log.Info("planned", "node", r.Name, "pods", len(r.accounts), "to_remove", toRemove, "blocking", blocking)
}

// logAnswer comes before the booking. A budget may refuse hundreds of times, which progress sums up.
func (r *run) logAnswer(a *account, refusal error) {
	level := hclog.Info
	if refusal != nil && a.refusal != nil && refusal.Error() == a.refusal.Error() {
		level = hclog.Debug
	}
	r.Log.Log(level, "asked to remove a pod", "pod", name(a.pod), "uid", a.pod.UID, "refusal", refusal)
}

func (r *run) logDepartures() {
	for _, a := range r.accounts {
		if a.verdict == remove && a.gone() && !a.logged {
			a.logged = true
			r.Log.Info("pod gone", "pod", name(a.pod), "uid", a.pod.UID)
		}
	}
}

// showProgress hands the meter a finished text, as only this goroutine may read the ledger.
func (r *run) showProgress(now time.Time) {
	status := r.status(r.pending, now)
	if r.blind != nil {
		status.Detail += "; the last look at the cluster failed: " + r.blind.Error()
	}
	r.meter.Say(status.Detail, status.Fields...)
}

// status names the pods that are still awaited, and why. pending holds those that await a follow-up.
func (l *ledger) status(pending map[*account]holdup, now time.Time) progress.Status {
	holdups := map[*account]holdup{}
	maps.Copy(holdups, pending)
	for _, a := range slices.Concat(l.awaited(now), l.blocking(now)) {
		holdups[a] = l.explain(a, evidence{}, now)
	}
	pods := pick.Where(l.accounts, func(a *account) bool { return holdups[a] != holdup{} })
	total := len(pick.Where(l.accounts, func(a *account) bool { return a.isToGo() || a.verdict.blocks() }))
	causes, held := byCause(pods, holdups)
	var parts []string
	for _, cause := range causes {
		reason := strings.TrimSuffix(holdups[held[cause][0]].reason, ".")
		parts = append(parts, fmt.Sprintf("%s (%s)", some(names(held[cause])), reason))
	}
	why := strings.Join(wording.Capped(parts, causesNamed, "causes"), "; ")
	detail := wording.Join(": ", fmt.Sprintf("waiting for %d of %d pods", len(pods), total), why)
	if len(pods) == 0 && l.expectsReturn(now) {
		detail = "the pods are gone; watching for any that come back"
	}
	return progress.Status{Detail: detail, Fields: []any{"done", total - len(pods), "total", total}}
}
