//go:build integration

package integration

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var (
	soakRounds = flag.Int("rounds", 0, "soak for this many rounds, in place of the dozen quick ones")
	soakSeed   = flag.Int("seed", 1, "the seed of the first of those")
)

// The kinds of work.
const (
	uploading   = "upload"
	downloading = "download"
	executing   = "command"
	draining    = "drain"
)

// Rounds that cordon or crash a node take turns on the first, while the rest share the second.
const disruptedNode, stableNode = "node-a", "node-b"

// round is one piece of work under one fault. All its choices follow from the seed; only the timing does not.
type round struct {
	*rand.Rand
	seed        int
	work, fault string
	quick       bool // its fault comes halfway

	t          *testing.T
	ns         namespace
	statistics *statistics
}

func newRound(seed int) round {
	r := round{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), seed: seed}
	// A choice that is repeated is that much more likely.
	r.work = pick(r,
		uploading, uploading, uploading, uploading,
		downloading, downloading, downloading,
		executing, executing,
		draining)
	r.fault = pick(r,
		fin, fin, rst, rst, silence,
		kubeletKilled, runtimeKilled, podDeleted,
		signalled, signalled, killed)
	return r
}

func pick[T any](r round, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r round) oneIn(n int) bool { return r.IntN(n) == 0 }

// upTo makes each order of magnitude as likely as another.
func (r round) upTo(limit int) int { return int(math.Pow(float64(limit), r.Float64())) - 1 }

func (r round) node() string {
	if r.work == draining || r.fault == kubeletKilled || r.fault == runtimeKilled {
		return disruptedNode
	}
	return stableNode
}

// quickRounds has each kind of work, and each fault but silence, which takes half a minute to notice.
func quickRounds() (rounds []round) {
	for work, faults := range map[string][]string{
		uploading:   {fin, rst, runtimeKilled, podDeleted, signalled},
		downloading: {rst, kubeletKilled, killed},
		executing:   {fin, signalled},
		draining:    {rst, signalled},
	} {
		for _, fault := range faults {
			seed := 1
			for r := newRound(seed); r.work != work || r.fault != fault; r = newRound(seed) {
				seed++
			}
			r := newRound(seed)
			r.quick = true
			rounds = append(rounds, r)
		}
	}
	slices.SortFunc(rounds, func(a, b round) int { return a.seed - b.seed })
	return rounds
}

// TestSoak checks the promises of docs/reliability.md, by their numbers there.
func TestSoak(t *testing.T) {
	needsThrowaway(t)
	if signal.Ignored(syscall.SIGHUP) { // the modules would inherit that from nohup, and a hangup would be no fault
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	rounds := quickRounds()
	if *soakRounds > 0 {
		rounds = nil
		for i := range *soakRounds {
			rounds = append(rounds, newRound(*soakSeed+i))
		}
	}
	ns := newNamespace(t)
	stats := &statistics{byFault: map[string]*faultCounts{}}
	t.Cleanup(func() { t.Log("\n" + stats.table()) })
	for _, node := range []string{disruptedNode, stableNode} {
		t.Run(node, func(t *testing.T) {
			t.Parallel()
			for _, r := range rounds {
				if r.node() == node {
					t.Run(fmt.Sprintf("%d %s %s", r.seed, r.work, r.fault), func(t *testing.T) {
						r.t = t
						r.ns = namespace{t, ns.name}
						r.statistics = stats
						r.run()
					})
				}
			}
		})
	}
}

func (r round) run() {
	if r.node() == stableNode {
		r.t.Parallel()
	}
	r.t.Cleanup(func() {
		if r.t.Failed() && r.quick {
			r.t.Logf("to repeat it: make integration RUN=TestSoak//^%d_", r.seed)
		} else if r.t.Failed() {
			r.t.Logf("to repeat it: make soak SEED=%d ROUNDS=1", r.seed)
		}
		r.statistics.count(r.fault, func(o *faultCounts) {
			o.rounds++
			o.broken += oneIf(r.t.Failed())
		})
	})
	switch r.work {
	case executing:
		r.command()
	case draining:
		r.drain()
	default:
		r.copy()
	}
}

func (r round) checkPromise(number int, holds bool, format string, values ...any) {
	r.t.Helper()
	if !holds {
		r.t.Errorf("promise %d is broken: %.4000s", number, fmt.Sprintf(format, values...))
	}
}

var cryptic = regexp.MustCompile(`internal error in|context (canceled|deadline)|command=|: (unexpected )?EOF$`)

// checkMessage checks a failure's message: for the object, and for the beginning that kubernetes.core gives it.
func (r round) checkMessage(end taskOutcome, object, beginning string) {
	r.t.Helper()
	if end.Failed {
		r.checkPromise(3, !cryptic.MatchString(end.Msg),
			"the message does not give the cause in plain words: %s", end.Msg)
		r.checkPromise(3, strings.Contains(end.Msg, object), "the message does not name %s: %s", object, end.Msg)
		r.checkPromise(5, regexp.MustCompile("^("+beginning+")").MatchString(end.Msg),
			"the message does not begin with %s: %s", beginning, end.Msg)
	}
}

// faultCounts counts rounds. A fault that came after its task had ended does not count as a hit.
type faultCounts struct {
	rounds, faultHit, succeeded, broken int
	longest                             time.Duration
}

type statistics struct {
	mu      sync.Mutex
	byFault map[string]*faultCounts
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (t *statistics) count(fault string, update func(*faultCounts)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byFault[fault] == nil {
		t.byFault[fault] = &faultCounts{}
	}
	update(t.byFault[fault])
}

func (t *statistics) table() string {
	lines := []string{
		"| Fault | Rounds | It struck | The task succeeded all the same | Longest task, s | Failed rounds |",
		"|---|---|---|---|---|---|",
	}
	for _, fault := range slices.Sorted(maps.Keys(t.byFault)) {
		o := t.byFault[fault]
		lines = append(lines, fmt.Sprintf("| %s | %d | %d | %d | %.0f | %d |", fault, o.rounds,
			o.faultHit, o.succeeded, o.longest.Seconds(), o.broken))
	}
	return strings.Join(lines, "\n")
}
