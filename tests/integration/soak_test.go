//go:build integration

package integration

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

var (
	soakRounds = flag.Int("rounds", 0, "soak for this many rounds, in place of the quick ones")
	soakSeed   = flag.Int("seed", 1, "the seed of the first of those")
)

// The kinds of work.
const (
	uploading   = "upload"
	downloading = "download"
	podToPod    = "pod to pod"
	executing   = "command"
	onHost      = "connection"
	draining    = "drain"
)

// The ways in which a copy or a command reaches its files.
const (
	inContainer = "one container"
	inAllPods   = "all_pods"
	viaHelper   = "helper_image"
	inClaim     = "a claim"
)

// roundKind is what a round does.
type roundKind struct{ work, fault, route, protocol string }

// round is one piece of work under one fault. All its choices follow from the seed; only the timing does not.
type round struct {
	*rand.Rand
	roundKind
	seed      int
	plainUser bool // the module does not run as root
	quick     bool // its fault comes halfway

	t          *testing.T
	ns         namespace
	nodes      []string // only a drain has several
	programs   string   // a directory in which every user finds the modules
	statistics *statistics
}

func newRound(seed int) round {
	r := round{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), seed: seed}
	// A choice that is repeated is that much more likely.
	r.work = pick(r,
		uploading, uploading, uploading, uploading,
		downloading, downloading, downloading,
		podToPod, podToPod, executing, executing, onHost, draining)
	r.fault = pick(r,
		fin, fin, rst, rst, silence,
		kubeletKilled, runtimeKilled, podDeleted,
		signalled, signalled, killed)
	r.route = pick(r, inContainer, inContainer, inContainer, inAllPods, viaHelper, inClaim)
	r.protocol = pick(r, spdy, spdy, webSocketV4, webSocketV5)
	r.plainUser = r.oneIn(3)
	switch r.work {
	case draining:
		r.route, r.protocol = inContainer, spdy
	case onHost:
		r.route, r.plainUser = inContainer, false
	case uploading, downloading, podToPod:
		if r.oneIn(10) {
			r.fault = oldFileChanged
		}
	}
	return r
}

func pick[T any](r round, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r round) oneIn(n int) bool { return r.IntN(n) == 0 }

// upTo makes each order of magnitude as likely as another.
func (r round) upTo(limit int) int { return int(math.Pow(float64(limit), r.Float64())) - 1 }

// quickKinds has each work, route and protocol, and each fault but silence, which takes half a minute to notice.
var quickKinds = []roundKind{
	{uploading, fin, inAllPods, spdy},
	{uploading, rst, inClaim, spdy},
	{uploading, runtimeKilled, inContainer, webSocketV5},
	{uploading, podDeleted, inContainer, spdy},
	{uploading, signalled, viaHelper, spdy},
	{uploading, oldFileChanged, inContainer, spdy},
	{downloading, kubeletKilled, inContainer, webSocketV4},
	{downloading, killed, inContainer, spdy},
	{podToPod, rst, inContainer, spdy},
	{executing, fin, inContainer, spdy},
	{executing, signalled, inContainer, webSocketV5},
	{onHost, rst, inContainer, spdy},
	{draining, rst, inContainer, spdy},
	{draining, signalled, inContainer, spdy},
}

func chosenRounds() (rounds []round) {
	for i := range *soakRounds {
		rounds = append(rounds, newRound(*soakSeed+i))
	}
	if len(rounds) > 0 {
		return rounds
	}
	for _, kind := range quickKinds {
		seed := 1
		for newRound(seed).roundKind != kind {
			seed++
		}
		r := newRound(seed)
		r.quick = true
		rounds = append(rounds, r)
	}
	return rounds
}

// TestSoak checks the promises of docs/reliability.md, by their numbers there.
func TestSoak(t *testing.T) {
	needsThrowaway(t)
	if signal.Ignored(syscall.SIGHUP) { // the modules would inherit that from nohup, and a hangup would be no fault
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	stats := newStatistics()
	t.Cleanup(func() { t.Log("\n" + stats.tables()) })
	programs := publicDir(t)
	must(exec.Command("cp", "-R", filepath.Dir(executable("k8s_cp"))+"/.", programs).Output())
	for _, r := range chosenRounds() {
		t.Run(fmt.Sprintf("%d %s %s", r.seed, r.work, r.fault), func(t *testing.T) {
			t.Parallel()
			r.t, r.programs, r.statistics = t, programs, stats
			r.run()
		})
	}
}

func (r round) run() {
	if r.route == viaHelper && kubernetesMinor(r.t) < 23 {
		r.t.Skip("ephemeral containers need Kubernetes 1.23")
	}
	if r.protocol != spdy && !slices.Contains(webSocketProtocols(r.t), r.protocol) {
		r.protocol = webSocketV4
	}
	r.t.Logf("%+v, as a plain user: %v", r.roundKind, r.plainUser)
	r.t.Cleanup(func() {
		if r.t.Failed() && r.quick {
			r.t.Logf("to repeat it: make integration RUN=TestSoak/^%d_", r.seed)
		} else if r.t.Failed() {
			r.t.Logf("to repeat it: make soak SEED=%d ROUNDS=1", r.seed)
		}
		r.statistics.countRound(r)
	})
	r.nodes = r.takeNodes()
	r.ns = newNamespace(r.t)
	switch r.work {
	case executing:
		r.command()
	case onHost:
		r.host()
	case draining:
		r.drain()
	default:
		r.copy()
	}
}

// takeNodes gives spare nodes to a round that cordons or crashes them. The other rounds share one.
func (r round) takeNodes() []string {
	switch {
	case r.work == draining && r.quick:
		return takeSpareNodes(r.t, 2)
	case r.work == draining:
		return takeSpareNodes(r.t, pick(r, 1, 2, 3))
	case r.fault == kubeletKilled || r.fault == runtimeKilled:
		return takeSpareNodes(r.t, 1)
	default:
		return []string{"node-b"}
	}
}

func (r round) checkPromise(number int, holds bool, format string, values ...any) {
	r.t.Helper()
	if !holds {
		r.t.Errorf("promise %d is broken: %.4000s", number, fmt.Sprintf(format, values...))
	}
}

var cryptic = regexp.MustCompile(`internal error in|context (canceled|deadline)|command=|: (unexpected )?EOF$`)

// checkMessage checks a failure's message: for the object, and for the beginning that kubernetes.core gives it. Work
// that kubernetes.core cannot do has no such beginning.
func (r round) checkMessage(end result, object, beginning string) {
	r.t.Helper()
	if !end.Failed {
		return
	}
	r.checkPromise(3, !cryptic.MatchString(end.Msg), "the message does not give the cause in plain words: %s", end.Msg)
	r.checkPromise(3, strings.Contains(end.Msg, object), "the message does not name %s: %s", object, end.Msg)
	if r.route == inContainer && r.work != podToPod && len(r.nodes) == 1 {
		r.checkPromise(5, regexp.MustCompile("^("+beginning+")").MatchString(end.Msg),
			"the message does not begin with %s: %s", beginning, end.Msg)
	}
}
