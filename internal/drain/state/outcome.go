package state

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Entry is a snapshot of one pod, for a report.
type Entry struct {
	Pod types.NamespacedName
	// Reason says why the pod was ignored, has returned or remains. An evicted pod has one only in a prediction.
	Reason Reason
	// FollowUp is the replacement or volume that is still outstanding, if any.
	FollowUp Reason
	Surge    Surge
	// Skipped means that the pod is past SkipWaitForDeleteTimeout.
	Skipped bool
	// NoController means that the pod has owners, none of which would recreate it.
	NoController bool
	// Interrupted is set for a protected pod that was removed before it had finished.
	Interrupted Protection
	// DeletedFor is the refused eviction after which DeleteAfter has deleted the pod.
	DeletedFor error
}

// Outcome sorts the pods by what has become of them. Each list is in the order in which its pods were first seen.
type Outcome struct {
	Evicted   []Entry
	Ignored   []Entry
	Remaining []Entry
	Returned  []Entry
	// Warnings tell what a success would otherwise hide.
	Warnings []Warning
}

// Outcome reports on a drain that was carried out. reasons explains the pods of Remaining.
func (t *Tracker) Outcome(reasons Reasons, now time.Time) Outcome {
	return t.outcome(t.where(t.isRemoved), t.where(t.isRemaining), reasons, now)
}

// Abort reports on a drain that could not begin. It drops the restarts that were planned.
func (t *Tracker) Abort(now time.Time) Outcome {
	remaining := t.where(t.isRemaining)
	reasons := Reasons{}
	for _, p := range remaining {
		if p.action == Remove && !p.isLeaving() {
			p.surge = Surge{}
			reasons[p.pod.UID] = NotStarted
		} else {
			reasons[p.pod.UID] = t.explain(p, Details{}, now)
		}
	}
	return t.outcome(nil, remaining, reasons, now)
}

// WouldEvict lists the pods that a drain would send an eviction for. Those that a restart would replace are not
// among them.
func (t *Tracker) WouldEvict(now time.Time) []*corev1.Pod {
	return podsOf(t.where(func(p *podState) bool { return t.wouldRemove(p, now) && !p.surge.CanRestart() }))
}

// Predict reports on a drain that is not carried out. reasons explains the pods of Skipped, and has a BudgetBlock
// for each pod of WouldEvict that could not be evicted now.
func (t *Tracker) Predict(reasons Reasons, now time.Time) Outcome {
	removed := t.where(func(p *podState) bool { return t.wouldRemove(p, now) })
	outcome := t.outcome(removed, t.skipped(now), reasons, now)
	var blocked, interrupted []Entry
	for _, p := range removed {
		if reason := reasons[p.pod.UID]; reason != nil {
			blocked = append(blocked, t.entry(p, reason, now))
		}
		if protection := ProtectionOf(p.pod); protection.IsSet() && t.options.WaitForJobs == 0 {
			interrupted = append(interrupted, Entry{Pod: NameOf(p.pod), Interrupted: protection})
		}
		if WillBeReplaced(p.pod) && IsPinned(p.pod) {
			outcome.Returned = append(outcome.Returned, t.entry(p, PinnedToNode{}, now))
		}
	}
	if len(blocked) > 0 {
		outcome.Warnings = slices.Insert(outcome.Warnings, 0, Warning{WarnBudgetBlocks, blocked})
	}
	if len(interrupted) > 0 {
		outcome.Warnings = append(outcome.Warnings, Warning{WarnInterrupted, interrupted})
	}
	return outcome
}

func (t *Tracker) wouldRemove(p *podState, now time.Time) bool {
	return p.action == Remove && !t.isSkipped(p, now)
}

// Blocking lists the pods that have to leave and may not be removed. The Reason of each is its Action.
func (t *Tracker) Blocking(now time.Time) []Entry { return t.entriesByAction(t.blocking(now), now) }

func (t *Tracker) outcome(evicted, remaining []*podState, reasons Reasons, now time.Time) Outcome {
	return Outcome{
		Evicted:   t.entries(evicted, reasons, now),
		Ignored:   t.entriesByAction(t.onNode(ignoreActions...), now),
		Remaining: t.entries(remaining, reasons, now),
		Returned:  t.entriesByAction(t.onNode(IgnoreReturned), now),
		Warnings:  t.warnings(evicted, remaining, now),
	}
}

func (t *Tracker) entries(pods []*podState, reasons Reasons, now time.Time) []Entry {
	var entries []Entry
	for _, p := range pods {
		entries = append(entries, t.entry(p, reasons[p.pod.UID], now))
	}
	return entries
}

// entriesByAction is for pods whose action is all the reason that there is.
func (t *Tracker) entriesByAction(pods []*podState, now time.Time) []Entry {
	var entries []Entry
	for _, p := range pods {
		entries = append(entries, t.entry(p, p.action, now))
	}
	return entries
}

func (t *Tracker) entry(p *podState, reason Reason, now time.Time) Entry {
	entry := Entry{
		Pod:          NameOf(p.pod),
		Reason:       reason,
		FollowUp:     t.followUps[p.pod.UID],
		Surge:        p.surge,
		Skipped:      t.isSkipped(p, now),
		NoController: HasOnlyNonControllerOwners(p.pod),
	}
	if p.wasDisrupted() {
		entry.Interrupted = p.protection
		entry.DeletedFor = p.deletedFor
	}
	return entry
}
