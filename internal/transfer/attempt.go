package transfer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"ferry.kube/internal/pick"
)

// job is one task's copy, in either direction, through all its attempts.
type job struct {
	delivery
	Copier
	remote *remoteFS
	survey func() (source, error)
	to     userPath

	at          *placement // the first attempt's: the path table would put a second one inside it
	comparer    comparer
	unfinished  map[string]entry
	link        *gauge
	fewestSteps int
	outcome     Outcome
}

func newJob(c Copier, upload bool) (*job, error) {
	parsed, err := c.rules()
	if c.retry == (retryPolicy{}) {
		c.retry = standardRetries
	}
	return &job{
		Copier: c, remote: &remoteFS{dialer: &dialer{Copier: &c}}, comparer: newComparer(), unfinished: map[string]entry{}, fewestSteps: math.MaxInt,
		delivery: delivery{
			policy: policy{rules: parsed, upload: upload, stampRules: c.retry.stamps},
			log:    c.Log, warn: c.Warn, staging: newStaging(), spoiled: map[string]bool{},
		},
	}, err
}

func (j *job) gauge() *gauge {
	if j.link == nil {
		j.link = &gauge{mode: j.Compress}
		if j.policy.upload {
			j.link.stride = firstPiece
		}
		if !j.remote.has("gzip") {
			if j.link.mode = "never"; j.Compress == "always" {
				j.warn("the container has no gzip, so the copy is not compressed")
			}
		}
	}
	return j.link
}

// attempt takes the whole way once, on one stream.
func (j *job) attempt(ctx context.Context) error {
	j.meter.Say("comparing the source with the destination")
	seen, err := j.observe()
	if err != nil {
		return err
	}
	planned, err := decide(seen, j.policy)
	if err != nil {
		return err
	}
	j.plan, j.fewestSteps = planned, min(j.fewestSteps, len(planned.steps)+len(planned.removals))
	j.logPlan()
	if j.Diff && !j.ordered {
		if j.outcome.Diff, err = describeChanges(planned, j.source, j.dest); err != nil {
			return err
		}
	}
	if j.CheckMode {
		j.changed = !planned.empty()
		j.tally()
		return nil
	}
	existing, late, err := j.stage(ctx)
	if err != nil {
		return j.causeOf(ctx, err)
	}
	j.tally()
	for _, o := range pick.Where(late, func(o outfit) bool { return o.step.arrives }) {
		j.unfinished[o.step.path] = o.want
	}
	return j.commit(existing, late)
}

// causeOf looks for a replaced directory behind a failure to write in the container. That has ended the script,
// so it takes a new one.
func (j *job) causeOf(ctx context.Context, failure error) error {
	if !j.policy.upload || len(j.plan.existing) == 0 || isCut(failure) || !errors.As(failure, new(*ContainerError)) {
		return failure
	}
	if j.remote.reconnect(ctx, 0) != nil || j.dest.enter(j.at.base) != nil {
		return failure
	}
	return j.orReplacedDirectory(failure)
}

func (j *job) observe() (*observation, error) {
	from, err := j.survey()
	if err != nil {
		return nil, err
	}
	if j.at != nil && from.isDirectory != j.source.isDirectory {
		return nil, errors.New("the source was replaced by something of another kind during the copy")
	}
	j.source = from
	if err := j.arrive(); err != nil {
		return nil, err
	}
	if !j.CheckMode && len(j.staging.all()) == 0 { // most copies stage there alone, and to ask now costs no round trip
		j.inBase = j.dest.stagesIn([]string{"."})
	}
	deleting := j.Delete && from.isDirectory
	seen := pairUp(from, *j.at)
	seen.unfinished = j.unfinished
	j.source.manifest = nil // the pairs have it all
	mounts := j.dest.mounts()
	if err := seen.observe(j.dest, deleting); err != nil {
		return nil, err
	}
	if err := seen.observeMounts(j.dest, mounts); err != nil {
		return nil, err
	}
	j.policy.user, j.policy.umask = j.dest.account()
	if err := seen.checkSpellings(j.dest, j.policy.user); err != nil {
		return nil, err
	}
	if deleting {
		if err := j.findExtras(seen); err != nil {
			return nil, err
		}
	}
	if !j.Force {
		return seen, nil
	}
	return seen, j.comparer.compare(from, j.dest, seen.pairs)
}

// arrive enters the base. After a cut, it puts back the modes that the last attempt has left changed.
func (j *job) arrive() (err error) {
	if j.at != nil {
		if err := j.dest.enter(j.at.base); err != nil {
			return err
		}
		j.claim()
		_, err = tolerate(j.dest.chmod(byMode(j.unlocked, 0)))
		return err
	}
	if j.policy.asked, err = resolveOwner(j.dest, j.Options); err != nil {
		return err
	}
	from := j.source
	at, err := locate(j.dest, from.origin, j.to, j.Delete && from.isDirectory)
	if err == nil {
		err = j.dest.enter(at.base)
	}
	if err != nil {
		return err
	}
	if j.at = &at; from.isDirectory && at.base == j.to.path && at.name != "" {
		return warnOfNesting(j.dest, from.manifest, at, j.warn)
	}
	return nil
}

func (j *job) findExtras(seen *observation) error {
	mounted, err := seen.findExtras(j.dest, j.policy.rules)
	if len(mounted) > 0 {
		j.warn(fmt.Sprintf("delete leaves alone what is mounted in %s: %s; exclude that to do without this warning", beneath(seen.base, seen.name), some(mounted)))
	}
	return err
}

// tally takes the figures from the plan, unless part of an earlier one may have been carried out.
func (j *job) tally() {
	if j.ordered {
		return
	}
	files := j.plan.arriving(file)
	j.outcome.Files, j.outcome.Bytes = len(files), sizeOf(files)
	j.outcome.Deleted = pick.Each(slices.Sorted(slices.Values(slices.Concat(j.plan.obstacles, j.plan.removals))), j.plan.inRoot)
}

// conclude adds what only a copy that has succeeded can tell.
func (j *job) conclude() {
	p := j.plan
	if !j.source.isDirectory {
		j.outcome.File = &File{Dest: p.display(p.root.path), Size: p.root.size, Mode: p.root.mode, Checksum: p.root.digest}
	}
	if p.lostOwner && j.source.name != "" {
		j.warn(fmt.Sprintf("the copy in %s does not have the source's owner, as the container does not permit that; "+
			"set no_preserve to use the container's user without this warning", p.base))
	}
	if len(p.unfit) > 0 {
		j.warn(fmt.Sprintf("in %s, the mode of %s is not the source's, and cannot be changed", p.base, some(p.unfit)))
	}
}
