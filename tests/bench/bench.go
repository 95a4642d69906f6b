// Package bench times tools that take turns at the same work, and reports on them. The work itself is in
// tests/integration, as it needs a cluster.
package bench

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

// The tools, in the order of the table's columns.
const (
	Ours    = "ferry.kube"
	Kubectl = "kubectl"
	Core    = "kubernetes.core"
	// Bare is one stream with no more than cat or tar at its end, and so the least that the way to a container costs.
	Bare = "k8s_exec alone"
	// Rsync runs over kubectl exec.
	Rsync = "rsync"
	// Without is our own tool, without the option that a race is about. Where it takes part, it is the rival.
	Without = "Without the option"
)

// Race is one piece of work, and the tools that do it.
type Race struct {
	Work string
	// Target is the least that the rival's time over ours should be, or 0.
	Target float64
	// Size is that of the file, for a race that counts the bytes on the wire. MaxPercent is the target for ours, or 0.
	Size       int64
	MaxPercent float64
	Runs       int
	// SkipWarmUp leaves the warm-up out, for work that takes so long that it would make no difference.
	SkipWarmUp bool
	Tools      []Tool
}

// Tool is one of the tools that are compared. RunOnce prepares, runs a process through Measure, and checks the outcome.
type Tool struct {
	Name    string
	RunOnce func() (Run, error)
	// MaxRuns, if set, saves time on a tool that is slow.
	MaxRuns int
}

// Row is the outcome of a race.
type Row struct {
	Race
	Entries map[string]*Entry
}

// Entry is one tool's runs, or how it failed.
type Entry struct {
	Runs    []Run
	Failure string
}

// Execute has the tools take turns, after one turn each to warm up. Only kubernetes.core may fail, and then drops out.
func (r Race) Execute(tb testing.TB) Row {
	tb.Helper()
	row := Row{Race: r, Entries: map[string]*Entry{}}
	order := slices.Clone(r.Tools)
	random := rand.New(rand.NewPCG(1, 1))
	for round := 0; round <= r.Runs; round++ {
		for _, tool := range order {
			if row.Entries[tool.Name] == nil {
				row.Entries[tool.Name] = &Entry{}
			}
			entry := row.Entries[tool.Name]
			if entry.Failure != "" || len(entry.Runs) == min(r.Runs, cmp.Or(tool.MaxRuns, r.Runs)) {
				continue
			}
			run, err := tool.RunOnce()
			switch {
			case err != nil && tool.Name != Core:
				tb.Fatalf("%s, with %s: %v", r.Work, tool.Name, err)
			case err != nil:
				tb.Logf("%s, with %s: %.300v", r.Work, tool.Name, err)
				entry.Failure = describeFailure(err)
			case round > 0 || r.SkipWarmUp:
				entry.Runs = append(entry.Runs, run)
			}
		}
		// The order changes, so that no tool always follows the same other one.
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	}
	return row
}

// spread returns the least, the median and the greatest of a metric of the runs.
func (e *Entry) spread(metric func(Run) float64) (least, median, greatest float64) {
	var values []float64
	for _, run := range e.Runs {
		values = append(values, metric(run))
	}
	slices.Sort(values)
	n := len(values)
	return values[0], (values[(n-1)/2] + values[n/2]) / 2, values[n-1]
}

func seconds(r Run) float64 { return r.Took.Seconds() }

func (e *Entry) median() float64 {
	_, median, _ := e.spread(seconds)
	return median
}

func (r Row) timed(tool string) bool { return r.Entries[tool] != nil && r.Entries[tool].Failure == "" }

func (r Row) rival() string {
	for _, tool := range []string{Without, Kubectl} {
		if r.Entries[tool] != nil {
			return tool
		}
	}
	return Core
}

// ratio is the rival's time over ours, or 0.
func (r Row) ratio() float64 {
	if !r.timed(r.rival()) {
		return 0
	}
	return r.Entries[r.rival()].median() / r.Entries[Ours].median()
}
