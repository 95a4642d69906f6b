// Command gotest runs "go test" with the given arguments. It prints what that would, and also each skipped test with
// its reason, which "go test" shows only among all the output of -v.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run(arguments []string) error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, arguments...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	reportErr := report(os.Stdout, events)
	return errors.Join(reportErr, cmd.Wait())
}

// event is a line of "go test -json". See "go doc test2json".
type event struct{ Action, Package, Test, Output string }

// report copies the output of builds, packages, failed tests and skipped tests, and drops that of passed tests.
func report(out io.Writer, events io.Reader) error {
	running := map[string]map[string]string{} // the output so far, by package and test
	lines := bufio.NewScanner(events)
	for lines.Scan() {
		var e event
		if err := json.Unmarshal(lines.Bytes(), &e); err != nil {
			fmt.Fprintln(out, lines.Text())
			continue
		}
		if running[e.Package] == nil {
			running[e.Package] = map[string]string{}
		}
		if e.Test == "" {
			reportPackageEvent(out, e, running[e.Package])
		} else {
			reportTestEvent(out, e, running[e.Package])
		}
	}
	return lines.Err()
}

func reportPackageEvent(out io.Writer, e event, running map[string]string) {
	if e.Output != "PASS\n" {
		fmt.Fprint(out, e.Output)
	}
	if e.Action == "fail" {
		// A timeout or a crash leaves tests without an end.
		for _, test := range slices.Sorted(maps.Keys(running)) {
			fmt.Fprint(out, running[test])
		}
	}
}

func reportTestEvent(out io.Writer, e event, running map[string]string) {
	switch e.Action {
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") && !strings.HasPrefix(e.Output, "--- SKIP: ") {
			running[e.Test] += e.Output
		}
	case "pass":
		delete(running, e.Test)
	case "skip":
		reason := strings.Join(strings.Fields(running[e.Test]), " ")
		fmt.Fprintf(out, "--- SKIP: %s %s: %s\n", e.Package, e.Test, reason)
		delete(running, e.Test)
	case "fail":
		fmt.Fprint(out, running[e.Test])
		delete(running, e.Test)
	}
}
