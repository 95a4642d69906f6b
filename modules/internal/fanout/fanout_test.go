package fanout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/message"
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
		work := func(_ context.Context, job Job) (ansible.Result, error) {
			if job.Problem != nil {
				return nil, fmt.Errorf("in %s: %w", job.Pod, job.Problem)
			}
			begun.Add(1)
			time.Sleep(time.Second)
			return ansible.Result{"changed": true}, nil
		}
		result, err := Run(ctx, task, Selection{AllPods: true, Parallel: 3}, containers, work)
		got := fmt.Sprint(begun.Load(), result["changed"], err)
		if got != "6 true 2 of 8 pods failed. g, h: stopped before this pod's turn." {
			t.Errorf("got %s", got)
		}
	})
}

func TestMessagesAreGroupedAndCapped(t *testing.T) {
	reports := make([]*podReport, 30)
	for i := range reports {
		r := &podReport{pod: fmt.Sprint("p", i)}
		reports[i] = r
		r.warn("mind")
		r.warn("mind")
		if i < 8 {
			r.err = fmt.Errorf("in %s: %w", r.pod, fmt.Errorf("cause %d", i%7))
		}
	}
	err := combineErrors(reports)
	warnings := groupWarnings(reports)
	const want = "8 of 30 pods failed. p0, p7: cause 0. p1: cause 1. p2: cause 2. p3: cause 3. p4: cause 4. " +
		"p5, p6: see pods in the result."
	const warning = "p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17, p18, p19 " +
		"and 10 more: mind"
	if fmt.Sprint(err) != want || !slices.Equal(warnings, []string{warning}) {
		t.Errorf("got %v and the warnings %q", err, warnings)
	}
}

func TestSharedWordingsReachEachMessageOnce(t *testing.T) {
	const cause = "timed out waiting after 1 s (option wait_timeout)"
	timeoutErr := &target.WaitTimeoutError{Timeout: time.Second}
	work := func(_ context.Context, job Job) (ansible.Result, error) {
		if job.Pod == "b" { // a module may have explained the cause already
			return nil, fmt.Errorf("in b: %w", message.Explain(timeoutErr))
		}
		return nil, fmt.Errorf("in a: %w", timeoutErr)
	}
	task := &ansible.Task{Log: hclog.NewNullLogger()}
	containers := []target.Container{{Pod: "a"}, {Pod: "b"}}

	if _, err := Run(t.Context(), task, Selection{}, containers[:1], work); fmt.Sprint(err) != "in a: "+cause {
		t.Errorf("for one pod, got %v", err)
	}
	result, err := Run(t.Context(), task, Selection{AllPods: true, Parallel: 1}, containers, work)
	if fmt.Sprint(err) != "2 of 2 pods failed. a, b: "+cause+"." {
		t.Errorf("for all pods, got %v", err)
	}
	for _, entry := range result["pods"].([]ansible.Result) {
		if entry["msg"] != fmt.Sprintf("in %s: %s", entry["pod"], cause) {
			t.Errorf("got %v", entry)
		}
	}
}

func TestMaxFailures(t *testing.T) {
	const notTried = ": not tried, as more pods have failed than max_failures (%d) allows."
	for name, c := range map[string]struct {
		maxFailures         *int
		parallel            int
		failing             string
		begun, changed, msg string
	}{
		"all are tried by default": {nil, 1, "ab", "abcde", "cde", "2 of 5 pods failed. a, b: no."},
		"no failure":               {new(0), 1, "", "abcde", "abcde", "<nil>"},
		"the first failure stops": {
			new(0), 1, "b", "ab", "a", "1 of 5 pods failed. b: no. c, d, e" + fmt.Sprintf(notTried, 0),
		},
		"a tolerated failure still fails the task": {new(1), 1, "a", "abcde", "bcde", "1 of 5 pods failed. a: no."},
		"one more stops": {
			new(1), 1, "ac", "abc", "b", "2 of 5 pods failed. a, c: no. d, e" + fmt.Sprintf(notTried, 1),
		},
		"what has begun ends": {
			new(0), 3, "a", "abc", "bc", "1 of 5 pods failed. a: no. d, e" + fmt.Sprintf(notTried, 0),
		},
		"the last leaves none": {new(0), 1, "e", "abcde", "abcd", "1 of 5 pods failed. e: no."},
	} {
		synctest.Test(t, func(t *testing.T) {
			work := func(_ context.Context, job Job) (ansible.Result, error) {
				if job.Problem != nil {
					return ansible.Result{"begun": false}, job.Problem
				}
				time.Sleep(time.Duration(job.Pod[0]) * time.Second) // so that they end in their order
				if strings.Contains(c.failing, job.Pod) {
					return ansible.Result{"begun": true}, errors.New("no")
				}
				return ansible.Result{"begun": true, "changed": true}, nil
			}
			containers := []target.Container{{Pod: "a"}, {Pod: "b"}, {Pod: "c"}, {Pod: "d"}, {Pod: "e"}}
			selection := Selection{AllPods: true, Parallel: c.parallel, MaxFailures: c.maxFailures}
			result, err := Run(t.Context(), &ansible.Task{Log: hclog.NewNullLogger()}, selection, containers, work)

			var begun []string
			for _, entry := range result["pods"].([]ansible.Result) {
				if entry["begun"] == true {
					begun = append(begun, entry["pod"].(string))
				} else if entry["skipped"] != true || entry["failed"] != false || entry["changed"] != false {
					t.Errorf("%s: a pod that was not tried has %v", name, entry)
				}
			}
			changed := strings.Join(result["changed_pods"].([]string), "")
			if strings.Join(begun, "") != c.begun || changed != c.changed || fmt.Sprint(err) != c.msg {
				t.Errorf("%s: %q were begun, %q changed, and the error is %v", name, begun, changed, err)
			}
		})
	}
}
