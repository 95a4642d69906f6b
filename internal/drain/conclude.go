package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ferry.kube/internal/pick"
)

// overtime bounds the last look, and the reads that explain a failure.
const overtime = 3 * time.Second

// errDeadline is in kubernetes.core's words, which playbooks match whatever was still awaited.
var errDeadline = errors.New("timeout reached while pods were still running")

// followUp is a wait for something that comes after a pod has gone.
type followUp interface {
	prepare(ctx context.Context, pods []*account) error
	// restore adds what an earlier task has recorded.
	restore(ctx context.Context, pods []awaitedPod) error
	// awaited returns what to record of pods.
	awaited(pods []*account) []awaitedPod
	// look returns what is still to come, by pod.
	look(ctx context.Context, passed []*account) (map[*account]holdup, error)
}

// followUp keeps the last look's holdups if this one fails.
func (r *run) followUp(ctx context.Context) (done bool, err error) {
	holdups := map[*account]holdup{}
	for _, f := range r.followUps {
		pending, err := f.look(ctx, r.passed(time.Now()))
		if err != nil {
			r.blind = err
			return false, err
		}
		maps.Copy(holdups, pending)
	}
	r.pending = holdups
	return len(holdups) == 0, nil
}

// conclude reports on a drain that was carried out, until cut if that is not nil.
func (r *run) conclude(ctx context.Context, cut error) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, overtime)
	defer cancel()
	if errors.Is(cut, errDeadline) || r.failure != nil || r.lifted {
		if r.lastLook(ctx) {
			cut = nil
		}
	}
	now, evicted, remaining := time.Now(), pick.Where(r.accounts, r.removed), r.remaining()
	r.explainAll(ctx, remaining)
	report := r.report(evicted, remaining, now)
	err := r.verdict(cut, now)
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), overtime)
	defer cancel()
	r.saveAwaited(saving, err == nil)
	report.Touched = r.touched() || (err == nil && r.Wait && len(evicted) > 0)
	return report, err
}

// lastLook reports whether the drain is done after all. A watch on a dead link, or a poll, may not have told.
func (r *run) lastLook(ctx context.Context) bool {
	r.relist(ctx)
	done, _ := r.followUp(ctx) // its error is in blind
	cordonKnown := r.lifted || r.confirmCordon(ctx) == nil
	return done && cordonKnown && len(r.awaited(time.Now())) == 0
}

func (r *run) explainAll(ctx context.Context, pods []*account) {
	if len(pods) == 0 {
		return
	}
	e := r.investigate(ctx, pods)
	for _, a := range pods {
		r.holdups[a] = r.explain(a, e, time.Now())
	}
}

// verdict returns nil if the drain has succeeded.
func (r *run) verdict(cut error, now time.Time) error {
	blocking := r.blocking(now)
	if cut == nil && r.failure == nil && len(blocking) == 0 && !r.lifted {
		return nil
	}
	holdups := maps.Clone(r.holdups)
	maps.Copy(holdups, r.pending)
	awaited := r.awaited(now)
	// What will not pass by itself comes first.
	held := slices.Concat(blocking, pick.Where(awaited, func(a *account) bool { return a.leftAt.IsZero() }), pick.Where(awaited, func(a *account) bool { return !a.leftAt.IsZero() }),
		pick.Where(r.accounts, func(a *account) bool { return r.pending[a] != holdup{} && !slices.Contains(awaited, a) }))
	if r.failure != nil {
		holdups[r.failure] = cmp.Or(r.holdups[r.failure], evidence{}.refusal(r.failure))
		held = append([]*account{r.failure}, pick.Where(held, func(a *account) bool { return a != r.failure })...)
	}
	explanation := summary(held, holdups)
	if r.blind != nil && !errors.Is(r.blind, cut) {
		explanation = sentences(explanation, "The last look at the cluster failed: "+r.blind.Error())
	}
	switch {
	case r.lifted:
		return r.liftedError(explanation)
	case r.failure != nil && !r.Wait:
		return fmt.Errorf(wasRefused+"%w", name(r.failure.pod), r.failure.refusal)
	case r.failure != nil:
		return failure{explanation, r.failure.refusal}
	case cut != nil:
		return amend(cut, explanation)
	default:
		return errors.New(sentences("Pods that may not be removed came to the node after the cordon", explanation))
	}
}
