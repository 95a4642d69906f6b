package fanout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/target"
)

func TestAStoppedTaskBeginsNoFurtherPod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), 1500*time.Millisecond, errors.New("stopped"))
		defer cancel()
		var containers []target.Container
		for _, pod := range "abcdefgh" {
			containers = append(containers, target.Container{Pod: string(pod)})
		}
		var begun atomic.Int32
		task := &ansible.Task{Log: hclog.NewNullLogger()}
		result, err := Run(ctx, task, target.Selection{AllPods: true, Parallel: 3}, containers, func(_ context.Context, job Job) (ansible.Result, error) {
			if job.Problem != nil {
				return nil, fmt.Errorf("in %s: %w", job.Pod, job.Problem)
			}
			begun.Add(1)
			time.Sleep(time.Second)
			return ansible.Result{"changed": true}, nil
		})
		if got := fmt.Sprint(begun.Load(), result["changed"], err); got != "6 true 2 of 8 pods failed. g, h: stopped before this pod's turn" {
			t.Errorf("got %s", got)
		}
	})
}

func TestMessagesAreGroupedAndCapped(t *testing.T) {
	reports := make([]report, 30)
	for i := range reports {
		r := &reports[i]
		r.pod, r.result = fmt.Sprint("p", i), ansible.Result{}
		r.warn("mind")
		r.warn("mind")
		if i < 8 {
			r.err = fmt.Errorf("in %s: %w", r.pod, fmt.Errorf("cause %d", i%7))
		}
	}
	var warnings []string
	_, err := gather(reports, func(w string) { warnings = append(warnings, w) })
	const want = "8 of 30 pods failed. p0, p7: cause 0; p1: cause 1; p2: cause 2; p3: cause 3; p4: cause 4; p5, p6: see pods in the result"
	const warning = "p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17, p18, p19 and 10 more: mind"
	if fmt.Sprint(err) != want || !slices.Equal(warnings, []string{warning}) {
		t.Errorf("got %v and the warnings %q", err, warnings)
	}
}
