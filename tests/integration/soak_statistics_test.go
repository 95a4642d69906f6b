//go:build integration

package integration

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// faultCounts counts rounds. A fault that came after its task had ended does not count as a hit.
type faultCounts struct {
	rounds, faultHit, succeeded, broken int
	longest                             time.Duration
}

type statistics struct {
	mu        sync.Mutex
	byFault   map[string]*faultCounts
	byFeature map[string]int
}

func newStatistics() *statistics {
	return &statistics{byFault: map[string]*faultCounts{}, byFeature: map[string]int{}}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (s *statistics) count(fault string, update func(*faultCounts)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byFault[fault] == nil {
		s.byFault[fault] = &faultCounts{}
	}
	update(s.byFault[fault])
}

// countFeature notes something that a round has used, if it has.
func (s *statistics) countFeature(feature string, used bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byFeature[feature] += oneIf(used)
}

func (s *statistics) countRound(r round) {
	s.count(r.fault, func(o *faultCounts) {
		o.rounds++
		o.broken += oneIf(r.t.Failed())
	})
	s.countFeature("work: "+r.work, true)
	s.countFeature("route: "+r.route, r.work != draining)
	s.countFeature("protocol: "+cmp.Or(r.protocol, "SPDY"), r.work != draining)
	s.countFeature("a plain user", r.plainUser)
	s.countFeature("several nodes", len(r.nodes) > 1)
}

func (s *statistics) tables() string {
	lines := []string{
		"| Fault | Rounds | It struck | The task succeeded all the same | Longest task, s | Failed rounds |",
		"|---|---|---|---|---|---|",
	}
	for _, fault := range slices.Sorted(maps.Keys(s.byFault)) {
		o := s.byFault[fault]
		lines = append(lines, fmt.Sprintf("| %s | %d | %d | %d | %.0f | %d |", fault, o.rounds,
			o.faultHit, o.succeeded, o.longest.Seconds(), o.broken))
	}
	lines = append(lines, "", "| Feature | Rounds |", "|---|---|")
	for _, feature := range slices.Sorted(maps.Keys(s.byFeature)) {
		lines = append(lines, fmt.Sprintf("| %s | %d |", feature, s.byFeature[feature]))
	}
	return strings.Join(lines, "\n")
}
