//go:build integration

package integration

import (
	"errors"
	"os"
	"strings"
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
)

// taskTimeLimit is longer than the limits that a round's task can meet, added up.
const taskTimeLimit = 3 * time.Minute

// taskOutcome is how a task under a fault has ended. One that was killed has no result.
type taskOutcome struct {
	result
	faultHit, hasResult bool
}

func (e taskOutcome) succeeded() bool { return e.hasResult && !e.Failed }

// mayFail reports whether the fault is reason enough for a copy or a drain to fail. They must outlast the others.
func (r round) mayFail(end taskOutcome) bool {
	neverAnswered := strings.Contains(end.Msg, "no answer from") && !strings.Contains(end.Msg, "resumed")
	beforeItBegan := r.fault == silence && neverAnswered
	return end.faultHit && (r.fault == podDeleted && r.work != draining || r.fault == signalled || beforeItBegan)
}

// runWithoutFault runs a task without a fault, and returns the bytes that it took too.
func (r round) runWithoutFault(module string, options ...args) (result, int64) {
	r.t.Helper()
	connection, link := viaRelay(r.t, relay.Link{})
	return run(r.t, module, connection, merged(options...)), link.Carried()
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

// runWithFault runs a task, and injects the round's fault at some byte of its traffic.
func (r round) runWithFault(module string, options args, traffic int64, target pod) taskOutcome {
	r.t.Helper()
	at := r.faultOffset(traffic)
	if r.quick {
		at = traffic / 2
	}
	link := relay.Link{
		RoundTrip:      pick(r, 0, 10*time.Millisecond, 40*time.Millisecond),
		BytesPerSecond: pick(r, 0, max(int(traffic), 1<<20)),
	}
	inject := r.faultInjector(target)
	if inject == nil {
		link.Cut = relay.Cut(r.fault)
		link.CutAfter = at
		link.Cuts = pick[int64](r, 1, 1, 2)
	} else { // The fault takes a moment to have an effect.
		link.RoundTrip = 40 * time.Millisecond
		link.BytesPerSecond = max(int(traffic)/2, 32<<10)
	}
	r.t.Logf("%s %v at byte %d of %d, over %+v", module, options, at, traffic, link)
	connection, relayed := viaRelay(r.t, link)
	began := time.Now()
	k := start(r.t, module, merged(args{"kubeconfig": kubeconfig, "_ansible_verbosity": 3}, options, connection))
	watchdog := time.AfterFunc(taskTimeLimit, func() {
		r.checkPromise(3, false, "the task has not ended")
		_ = k.cmd.Process.Kill()
	})
	defer watchdog.Stop()
	var taskEnded, injecting, faultHit atomic.Bool
	injectorDone := make(chan struct{})
	go func() {
		defer close(injectorDone)
		for ; inject != nil && !taskEnded.Load(); time.Sleep(2 * time.Millisecond) {
			if relayed.Carried() > at {
				injecting.Store(true)
				if err := inject(k); err != nil && !errors.Is(err, os.ErrProcessDone) {
					r.t.Errorf("the fault could not be caused: %v", err)
				}
				faultHit.Store(!taskEnded.Load())
				return
			}
		}
	}()
	exit := k.cmd.Wait()
	taskEnded.Store(true)
	took := time.Since(began)
	<-injectorDone
	end := taskOutcome{hasResult: k.cmd.ProcessState.Exited() || r.fault != killed}
	end.faultHit = faultHit.Load() || relayed.Cuts() > 0 || !end.hasResult
	if end.hasResult {
		end.result = k.parseResult(exit)
		if injecting.Load() && end.Failed {
			end.faultHit = true
		}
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
func (r round) faultInjector(target pod) func(*task) error {
	signal := pick(r, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, 0)
	switch {
	case r.fault == kubeletKilled || r.fault == runtimeKilled:
		return func(*task) error {
			daemon := strings.Fields(r.fault)[0]
			signalNode(r.node(), daemon, "KILL")
			return nil
		}
	case r.fault == podDeleted:
		return func(*task) error {
			_, err := tryKubectl("", "delete", "pod", target.pod, "--namespace", target.name,
				"--now", "--wait=false", "--ignore-not-found")
			return err
		}
	case r.fault == killed:
		return func(k *task) error { return k.cmd.Process.Kill() }
	case r.fault == signalled && signal == 0: // all that a task's timeout keyword does
		return func(k *task) error { return os.Remove(k.cmd.Args[1]) }
	case r.fault == signalled:
		return func(k *task) error { return k.cmd.Process.Signal(signal) }
	default:
		return nil
	}
}
