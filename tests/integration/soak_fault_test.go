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

// endless is longer than the limits that a round's task can meet, added up.
const endless = 3 * time.Minute

// ending is how a task under a fault has ended. One that was killed has no result.
type ending struct {
	result
	struck, reported bool
}

func (e ending) succeeded() bool { return e.reported && !e.Failed }

// excuses reports whether the fault is reason enough for a copy or a drain to fail. They must outlast the others.
func (r round) excuses(end ending) bool {
	beforeItBegan := r.fault == silence && strings.Contains(end.Msg, "no answer from") && !strings.Contains(end.Msg, "resumed")
	return end.struck && (r.fault == podDeleted && r.work != draining || r.fault == signalled || beforeItBegan)
}

// rehearse runs a task without a fault, and returns the bytes that it took too.
func (r round) rehearse(module string, options ...args) (result, int64) {
	r.t.Helper()
	connection, link := through(r.t, relay.Link{})
	return run(r.t, module, connection, merged(options...)), link.Carried()
}

// moment favours the beginning and the end, where a few bytes hold most of a task's steps.
func (r round) moment(traffic int64) int64 {
	share, edge := r.Float64(), min(traffic, 16<<10)
	return pick(r, int64(share*float64(edge)), int64(share*float64(traffic)), int64(share*float64(traffic)), traffic-int64(share*share*float64(edge)/4))
}

// suffer runs a task, and has the round's fault strike at some byte of its traffic.
func (r round) suffer(module string, options args, traffic int64, victim pod) ending {
	r.t.Helper()
	at := r.moment(traffic)
	if r.quick {
		at = traffic / 2
	}
	link := relay.Link{RoundTrip: pick(r, 0, 10*time.Millisecond, 40*time.Millisecond), BytesPerSecond: pick(r, 0, max(int(traffic), 1<<20))}
	strike := r.blow(victim)
	if strike == nil {
		link.Cut, link.CutAfter, link.Cuts = relay.Cut(r.fault), at, pick[int64](r, 1, 1, 2)
	} else { // it takes a moment to land
		link.RoundTrip, link.BytesPerSecond = 40*time.Millisecond, max(int(traffic)/2, 32<<10)
	}
	r.t.Logf("%s %v at byte %d of %d, over %+v", module, options, at, traffic, link)
	connection, way := through(r.t, link)
	began, k := time.Now(), start(r.t, module, merged(args{"kubeconfig": kubeconfig, "_ansible_verbosity": 3}, options, connection))
	defer time.AfterFunc(endless, func() { r.promise(3, false, "the task has not ended"); _ = k.cmd.Process.Kill() }).Stop()
	var over, begun, struck atomic.Bool
	landed := make(chan struct{})
	go func() {
		defer close(landed)
		for ; strike != nil && !over.Load(); time.Sleep(2 * time.Millisecond) {
			if way.Carried() > at {
				begun.Store(true)
				if err := strike(k); err != nil && !errors.Is(err, os.ErrProcessDone) {
					r.t.Errorf("the fault could not be caused: %v", err)
				}
				struck.Store(!over.Load())
				return
			}
		}
	}()
	exit := k.cmd.Wait()
	over.Store(true)
	took := time.Since(began)
	<-landed
	end := ending{struck: struck.Load() || way.Cuts() > 0, reported: k.cmd.ProcessState.Exited() || r.fault != killed}
	if end.struck = end.struck || !end.reported; end.reported {
		end.result = k.read(exit)
		end.struck = end.struck || begun.Load() && end.Failed
		r.t.Logf("after %.1f s: changed %v, msg %q, warnings %q", took.Seconds(), end.Changed, end.Msg, end.Warnings)
	}
	if r.quick && strike == nil && !end.struck {
		r.t.Error("the link was not cut, so the round shows nothing")
	}
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Logf("the result: %.20000s", end.raw)
		}
	})
	r.tally.count(r.fault, func(o *outcomes) {
		o.struck, o.succeeded, o.longest = o.struck+oneIf(end.struck), o.succeeded+oneIf(end.struck && end.succeeded()), max(o.longest, took)
	})
	return end
}

// blow returns nil for a fault of the link.
func (r round) blow(victim pod) func(*task) error {
	switch signal := pick(r, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, 0); {
	case r.fault == kubeletKilled || r.fault == runtimeKilled:
		return func(*task) error { signalNode(r.node(), strings.Fields(r.fault)[0], "KILL"); return nil }
	case r.fault == podDeleted:
		return func(*task) error {
			_, err := tryKubectl("", "delete", "pod", victim.pod, "--namespace", victim.name, "--now", "--wait=false", "--ignore-not-found")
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
