package drain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/drain/state"
)

// The tests here check what a drain does, and when. Those of modules/k8s_drain also check what it says.

// result is all that a test can see of one drain.
type result struct {
	*NodeReport
	err      error
	took     time.Duration
	podsLeft []corev1.Pod
	warnings []error
	log      string
}

// runDrain drains the cluster's node. Without edits it waits 600 s, and removes bare pods too.
func runDrain(t *testing.T, cluster *fake.Cluster, edits ...func(*Options)) result {
	t.Helper()
	options := Options{
		Options: state.Options{Force: true, Wait: true, MaxDelay: 5 * time.Second},
		Timeout: 600 * time.Second,
	}
	for _, edit := range edits {
		edit(&options)
	}
	var got result
	var log strings.Builder
	engine := Cluster{
		API:        cluster,
		Log:        hclog.New(&hclog.LoggerOptions{Output: &log, DisableTime: true}),
		Warn:       func(warning error) { got.warnings = append(got.warnings, warning) },
		OnProgress: func(Progress) {},
	}
	got.took, got.podsLeft = cluster.Run(t, func(ctx context.Context) {
		report, err := engine.Drain(ctx, Selection{Names: []string{fake.NodeName}}, options)
		got.NodeReport, got.err = report.Nodes[0], err
	})
	got.log = log.String()
	return got
}

// lists gives the sorted names of the evicted, ignored, remaining and returned pods.
func (r result) lists() string {
	var text strings.Builder
	for _, entries := range [][]state.Entry{r.Evicted, r.Ignored, r.Remaining, r.Returned} {
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Pod.Name)
		}
		slices.Sort(names)
		fmt.Fprint(&text, names)
	}
	return text.String()
}

// expect compares the printed values, separated by spaces, with want.
func expect(t *testing.T, what, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("%s:\n got %s\nwant %s", what, text, want)
	}
}
