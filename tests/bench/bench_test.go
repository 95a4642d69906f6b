package bench

import (
	"encoding/xml"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestARaceIsReported(t *testing.T) {
	tool := func(name string, milliseconds ...time.Duration) Tool {
		return Tool{Name: name, RunOnce: func() (run Run, _ error) {
			if len(milliseconds) == 0 {
				return run, errors.New("wrong outcome")
			}
			run.Took = milliseconds[0] * time.Millisecond
			milliseconds = milliseconds[1:]
			return run, nil
		}}
	}
	rows := []Row{Race{Work: "a < b", Target: 2, Runs: 3, Tools: []Tool{
		tool(Ours, 999, 300, 500, 400), tool(Kubectl, 1, 600, 700, 900), tool(Core),
	}}.Execute(t)}
	want := `| Work | ferry.kube | kubectl | kubernetes.core | Ratio | Target | Our peak, MiB |
|---|---|---|---|---|---|---|
| a < b | 0.40 (0.30-0.50) | 0.70 (0.60-0.90) | fails | **1.75** | 2 |  |
`
	if diff := cmp.Diff(want, Times(rows)); diff != "" {
		t.Error(diff)
	}
	var chart struct {
		Text []string `xml:"text"`
	}
	err := xml.Unmarshal([]byte(Chart(rows)), &chart)
	got := strings.Join(chart.Text, "|")
	if err != nil || !strings.HasSuffix(got, "a < b|0.40 ferry.kube|0.70 kubectl|1.7×") {
		t.Errorf("the chart says %q; %v", got, err)
	}
}

func TestTrafficIsReportedInPercentOfTheFile(t *testing.T) {
	tool := func(name string, carried int64) Tool {
		return Tool{Name: name, RunOnce: func() (Run, error) { return Run{Carried: carried}, nil }}
	}
	race := Race{Work: "a", Size: 1000, MaxPercent: 5, Runs: 1, Tools: []Tool{tool(Ours, 51), tool(Rsync, 7)}}
	want := "| Work | ferry.kube | Target | rsync |\n|---|---|---|---|\n| a | **5.10%** | 5% | 0.70% |\n"
	if diff := cmp.Diff(want, Traffic([]Row{race.Execute(t)})); diff != "" {
		t.Error(diff)
	}
}

func TestAProcessThatFailsOrHangsHasNoTime(t *testing.T) {
	for script, want := range map[string]string{"exit 1": "fails", "exec sleep 60": "over 1"} {
		_, err := Measure(exec.Command("sh", "-c", script), time.Second)
		if err == nil || describeFailure(err) != want {
			t.Errorf("%s: got %v, want %s", script, err, want)
		}
	}
}
