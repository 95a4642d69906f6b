//go:build integration

package integration

import (
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"ferry.kube/tests/relay"
)

// The kinds of fault.
const (
	fin           = string(relay.FIN)
	rst           = string(relay.RST)
	silence       = string(relay.Silence)
	kubeletKilled = "kubelet killed"
	runtimeKilled = "containerd killed"
	podDeleted    = "pod deleted"
	signalled     = "task stopped"
	killed        = "task killed"
	// oldFileChanged writes into the file that a delta takes its blocks from.
	oldFileChanged = "old file changed"
)

// taskTimeLimit is longer than the limits that a round's task can meet, added up.
const taskTimeLimit = 3 * time.Minute

// taskOutcome is how a task under a fault has ended. One that was killed has no result.
type taskOutcome struct {
	result
	faultHit, hasResult bool
}

func (e taskOutcome) succeeded() bool { return e.hasResult && !e.Failed }

// byPod returns the result of each pod, which in a task for one pod is that of the task.
func (e taskOutcome) byPod() []result {
	if len(e.Pods) > 0 {
		return e.Pods
	}
	return []result{e.result}
}

// mayFail reports whether the fault is reason enough for a copy or a drain to fail. They must outlast the others.
func (r round) mayFail(end taskOutcome) bool {
	neverAnswered := strings.Contains(end.Msg, "no answer from") && !strings.Contains(end.Msg, "resumed")
	beforeItBegan := r.fault == silence && neverAnswered
	return end.faultHit && (r.fault == podDeleted && r.work != draining || r.fault == signalled || beforeItBegan)
}

// faultOffset favours the beginning and the end, where a few bytes hold most of a task's steps.
func (r round) faultOffset(traffic int64) int64 {
	share := r.Float64()
	edge := min(traffic, 16<<10)
	early := int64(share * float64(edge))
	anywhere := int64(share * float64(traffic))
	late := traffic - int64(share*share*float64(edge)/4)
	return pick(r, early, anywhere, anywhere, late)
}

// subject is what a round runs under its fault.
type subject struct {
	traffic int64 // its bytes without a fault
	start   func(connection args) *task
	// finish reads the result, once the process has exited.
	finish func(k *task, exit error) result

	// These cause the faults that depend on the work.
	deletePod, changeOldFile func() error
	signal                   func(*task, syscall.Signal) error
}

func (r round) moduleSubject(module string, options args, traffic int64) subject {
	r.t.Logf("%s %.2000v", module, options)
	return subject{
		traffic: traffic,
		start: func(connection args) *task {
			return r.start(module, args{"_ansible_verbosity": 3}, options, connection)
		},
		finish: (*task).parseResult,
		signal: func(k *task, signal syscall.Signal) error {
			if signal == 0 { // all that a task's timeout keyword does
				return os.Remove(k.cmd.Args[len(k.cmd.Args)-1])
			}
			return k.cmd.Process.Signal(signal)
		},
	}
}

// faultyLink returns the link, and the byte of its traffic at which the fault comes.
func (r round) faultyLink(traffic int64) (link relay.Link, at int64) {
	at = r.faultOffset(traffic)
	if r.quick {
		at = traffic / 2
	}
	link = relay.Link{
		RoundTrip:      pick(r, 0, 10*time.Millisecond, 40*time.Millisecond),
		BytesPerSecond: pick(r, 0, max(int(traffic), 1<<20)),
	}
	if r.fault == fin || r.fault == rst || r.fault == silence {
		link.Cut = relay.Cut(r.fault)
		link.CutAfter = at
		link.Cuts = pick[int64](r, 1, 1, 2)
	} else { // The fault takes a moment to have an effect.
		link.RoundTrip = 40 * time.Millisecond
		link.BytesPerSecond = max(int(traffic)/2, 32<<10)
	}
	if r.fault == oldFileChanged { // It goes on for a while, and the file may then have to travel whole.
		at, link.BytesPerSecond = 0, 0
	}
	r.t.Logf("the fault comes at byte %d of %d, over %+v", at, traffic, link)
	return link, at
}

// runWithFault runs a task, and injects the round's fault at some byte of its traffic.
func (r round) runWithFault(s subject) taskOutcome {
	r.t.Helper()
	link, at := r.faultyLink(s.traffic)
	inject := r.faultInjector(s)
	connection, relayed := r.connect(link)
	began := time.Now()
	k := s.start(connection)
	watchdog := time.AfterFunc(taskTimeLimit, func() {
		r.checkPromise(3, false, "the task has not ended")
		_ = k.cmd.Process.Kill()
	})
	defer watchdog.Stop()
	var taskEnded, injecting, faultHit atomic.Bool
	var injector sync.WaitGroup
	injector.Go(func() {
		for ; inject != nil && !taskEnded.Load(); time.Sleep(2 * time.Millisecond) {
			if relayed.Carried() > at {
				injecting.Store(true)
				err := inject(k)
				if err != nil && !errors.Is(err, os.ErrProcessDone) {
					r.t.Errorf("the fault could not be caused: %v", err)
				}
				faultHit.Store(err == nil && !taskEnded.Load() || r.fault == oldFileChanged)
				return
			}
		}
	})
	exit := k.cmd.Wait()
	taskEnded.Store(true)
	took := time.Since(began)
	injector.Wait()
	end := taskOutcome{hasResult: k.cmd.ProcessState.Exited() || r.fault != killed}
	end.faultHit = faultHit.Load() || relayed.Cuts() > 0 || !end.hasResult
	if end.hasResult {
		end.result = s.finish(k, exit)
		end.faultHit = end.faultHit || injecting.Load() && end.Failed
		r.t.Logf("after %.1f s: changed %v, msg %q, warnings %q", took.Seconds(), end.Changed, end.Msg, end.Warnings)
	}
	if r.quick && inject == nil && !end.faultHit {
		r.t.Error("the link was not cut, so the round shows nothing")
	}
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Logf("the result: %.20000s", end.raw)
		}
	})
	r.statistics.count(r.fault, func(o *faultCounts) {
		o.faultHit += oneIf(end.faultHit)
		o.succeeded += oneIf(end.faultHit && end.succeeded())
		o.longest = max(o.longest, took)
	})
	return end
}

// faultInjector returns the function that causes the round's fault, or nil for a fault that the relay causes.
func (r round) faultInjector(s subject) func(*task) error {
	signal := pick(r, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, 0)
	switch r.fault {
	case kubeletKilled, runtimeKilled:
		return func(*task) error {
			daemon := strings.Fields(r.fault)[0]
			signalNode(r.nodes[0], daemon, "KILL")
			return nil
		}
	case podDeleted:
		return func(*task) error { return s.deletePod() }
	case oldFileChanged:
		return func(*task) error { return s.changeOldFile() }
	case killed:
		return func(k *task) error { return s.signal(k, syscall.SIGKILL) }
	case signalled:
		return func(k *task) error { return s.signal(k, signal) }
	default:
		return nil
	}
}

// podDeleter takes a pod's name, or a selector with its flag.
func (r round) podDeleter(which string) func() error {
	return func() error {
		_, err := tryKubectl("", "delete", "pod", which, "--namespace", r.ns.name,
			"--now", "--wait=false", "--ignore-not-found")
		return err
	}
}
