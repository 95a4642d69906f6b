package fanout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/message"
)

// maxPodsInProgress is how many pods a progress line describes.
const maxPodsInProgress = 3

// parallelReads is how many items of a list are looked up at a time.
const parallelReads = 10

// Find returns the containers that a task means. Its error is explained already.
func Find(
	ctx context.Context, task *ansible.Task, api target.API, o Selection, use target.Use,
) ([]target.Container, error) {
	reporter := task.NewProgressReporter()
	defer reporter.Stop()
	s := search{task: task, api: api, use: use, reporter: reporter}
	if o.hasList() {
		return s.findEach(ctx, o), nil
	}
	return s.find(ctx, o)
}

// search is what the look-ups of one task share.
type search struct {
	task     *ansible.Task
	api      target.API
	use      target.Use
	reporter *ansible.ProgressReporter
}

// findEach keeps the order of the list, and has each pod once. An item that leads to no pod fails as a pod would.
func (s search) findEach(ctx context.Context, o Selection) []target.Container {
	parts := o.split()
	found := make([][]target.Container, len(parts))
	var lookUps errgroup.Group
	if !o.Wait { // All waits must begin at once, as wait_timeout is for them together.
		lookUps.SetLimit(parallelReads)
	}
	for i, part := range parts {
		lookUps.Go(func() error {
			defer utilruntime.HandleCrash()
			containers, err := s.find(ctx, part)
			if err != nil {
				missing := target.Container{Namespace: ansible.Trim(o.Namespace), Pod: part.Subject(), Problem: err}
				containers = []target.Container{missing}
			}
			found[i] = containers
			return nil
		})
	}
	_ = lookUps.Wait() // none returns an error

	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(found...), func(container target.Container) bool {
		isRepeated := seen[container.Pod]
		seen[container.Pod] = true
		return isRepeated
	})
}

func (s search) find(ctx context.Context, o Selection) ([]target.Container, error) {
	query, err := o.query(s.use)
	if err != nil {
		return nil, err
	}
	finder := target.Finder{
		Query: query,
		API:   s.api,
		Log:   message.Logger(s.task.Log),
		Warn:  func(warning error) { s.task.Warn(message.Explain(warning, o.wording).Error()) },
		OnProgress: func(progress target.Progress) {
			s.reporter.Set(func() ansible.Progress {
				return ansible.Progress{Detail: describeWait(o.Subject(), progress)}
			})
		},
	}
	containers, err := finder.Find(ctx)
	return containers, message.Explain(err, o.wording)
}

// wording is for the errors that need the task's own name for the pods. The others are among the shared wordings.
func (o Selection) wording(err error) string {
	tooFew, ok := err.(*target.TooFewPodsError) //nolint:errorlint // a Wording looks at one error of the chain
	if !ok {
		return ""
	}
	return fmt.Sprintf("%s should have %d pods, but the task found only %d", o.Subject(), tooFew.Desired, tooFew.Found)
}

func describeWait(subject string, progress target.Progress) string {
	var reasons []string
	for _, container := range progress.Unusable {
		reason := message.Explain(container.Reason)
		reasons = append(reasons, fmt.Sprintf("pod %s, container %s: %v", container.Pod, container.Name, reason))
	}
	reasons = message.Capped(reasons, maxPodsInProgress, "")
	if progress.Desired > 0 {
		reasons = append(reasons, fmt.Sprintf("%d of its %d pods exist", progress.Found, progress.Desired))
	}
	if progress.NoPods != nil {
		reasons = append(reasons, message.Explain(progress.NoPods).Error())
	}
	line := "waiting for pod " + subject
	if len(reasons) > 0 {
		line += ": " + strings.Join(reasons, "; ")
	}
	return line
}
