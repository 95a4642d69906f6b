package target

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// Query says which containers to find.
type Query struct {
	Namespace string
	Reference Reference
	// Container may be empty, for each pod's default container.
	Container string
	Use       Use
	// AllPods asks for every pod of the reference, and not only the best one.
	AllPods bool
	// Wait waits until the containers run.
	Wait bool
	// WaitTimeout is 0 for no limit.
	WaitTimeout time.Duration
}

// Finder runs a query.
type Finder struct {
	Query
	API  API
	Log  hclog.Logger
	Warn func(error)
	// OnProgress is called at the start of a wait, and after each poll that does not end it.
	OnProgress func(Progress)
}

// Find returns one container, or with AllPods one for each pod, sorted by the pods' names.
func (f Finder) Find(ctx context.Context) ([]Container, error) {
	if f.Reference.Kind == KindClaim {
		return f.findClaim(ctx)
	}
	if f.Wait {
		return f.findWithWait(ctx)
	}
	if f.Reference.Kind == KindPod && !f.AllPods {
		return []Container{f.findInNamedPod(ctx)}, nil
	}
	current, err := retry.Get(ctx, kube.IsUnavailable, func() (snapshot, error) { return f.readSnapshot(ctx) })
	if err != nil {
		return nil, f.diagnoseNoPods(ctx, err)
	}
	return f.containersOf(ctx, f.choose(current), nil)
}

// findInNamedPod reads the pod at most, and a command in a named container does not even need that.
func (f Finder) findInNamedPod(ctx context.Context) Container {
	c := Container{Namespace: f.Namespace, Pod: f.Reference.Name, Name: f.Container, api: f.API}
	if f.Use == ForExec && c.Name != "" {
		return c
	}
	pod, err := retry.Get(ctx, kube.IsUnavailable, func() (*corev1.Pod, error) {
		return f.API.Pod(ctx, c.Namespace, c.Pod)
	})
	if err != nil {
		c.Problem = f.unreadPodProblem(ctx, err)
		return c
	}
	chosen := f.Use.chooseContainer(pod, f.Container)
	c.Name = chosen.container
	c.pod = pod
	if f.Use != ForExec && f.Use != ForHost { // a command is tried all the same, as the status may lag
		c.Problem = chosen.problem
	}
	return c
}

// unreadPodProblem returns the Problem of a container whose pod could not be read.
func (f Finder) unreadPodProblem(ctx context.Context, err error) error {
	status, hasStatus := kube.StatusOf(err)
	switch {
	case hasStatus && f.Use == ForCopy:
		cause := f.diagnoseNoPods(ctx, err)
		return &UnreadableError{Namespace: f.Namespace, Pod: f.Reference.Name, Status: int(status.Code), Err: cause}
	case f.Use == ForHelper:
		return f.diagnoseNoPods(ctx, err)
	case hasStatus && !kube.IsUnavailable(err):
		return nil // the response to the exec request will tell whether the refusal matters
	default:
		return err
	}
}

// containersOf turns a choice into Find's result. waitErr is nil without a wait. After a wait, it says why that ended
// for whatever is still missing or not running.
func (f Finder) containersOf(ctx context.Context, c choice, waitErr error) ([]Container, error) {
	if c.noPods != nil && waitErr != nil {
		return nil, fmt.Errorf("%w: %w", waitErr, f.diagnoseNoPods(ctx, c.noPods))
	}
	if c.noPods != nil {
		return nil, f.diagnoseNoPods(ctx, c.noPods)
	}
	if c.desired > 0 {
		tooFew := &TooFewPodsError{Desired: c.desired, Found: len(c.candidates)}
		// No pod would fail for the missing ones, and the result must not pass for one that has them all.
		if waitErr != nil && c.status == pending && !slices.ContainsFunc(c.candidates, candidate.hasProblem) {
			return nil, fmt.Errorf("%w: %w", waitErr, tooFew)
		}
		f.Warn(tooFew)
	}
	containers := make([]Container, len(c.candidates))
	for i, chosen := range c.candidates {
		problem := chosen.problem
		if why := chosen.whyNotRunning(); waitErr != nil && why != "" {
			problem = fmt.Errorf("%w: container %s has not started: %s", waitErr, chosen.container, why)
		}
		containers[i] = Container{
			Namespace:  f.Namespace,
			Pod:        chosen.pod.Name,
			Name:       chosen.container,
			Problem:    problem,
			ChosenFrom: c.chosenFrom,
			api:        f.API,
			pod:        chosen.pod,
		}
		f.Log.Info("pod chosen", "pod", chosen.pod.Name, "container", chosen.container, "problem", problem)
	}
	return containers, nil
}
