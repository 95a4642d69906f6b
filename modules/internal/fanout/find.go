package fanout

import (
	"context"
	"fmt"
	"strings"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/message"
)

// maxPodsInProgress is how many pods a progress line describes.
const maxPodsInProgress = 3

// Find returns the containers that a task means. Its error is explained already.
func Find(
	ctx context.Context, task *ansible.Task, api target.API, o Selection, use target.Use,
) ([]target.Container, error) {
	query, err := o.query(use)
	if err != nil {
		return nil, err
	}
	reporter := task.NewProgressReporter()
	defer reporter.Stop()
	finder := target.Finder{
		Query: query,
		API:   api,
		Log:   message.Logger(task.Log),
		Warn:  func(warning error) { task.Warn(message.Explain(warning, o.wording).Error()) },
		OnProgress: func(progress target.Progress) {
			reporter.Set(func() ansible.Progress {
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
