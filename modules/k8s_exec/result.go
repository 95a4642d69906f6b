package main

import (
	"fmt"
	"strings"
	"time"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/command"
)

const timeLayout = "2006-01-02 15:04:05.000000"

// newResult has the same keys whatever happened, as ansible.builtin.command's result does, so that conditions on
// a registered result evaluate.
func newResult(argv []string, ran command.Result) ansible.Result {
	result := ansible.Result{
		"changed": ran.Started,
		"cmd":     argv,
		"stdout":  ran.Stdout,
		"stderr":  ran.Stderr,
		"start":   nil,
		"end":     nil,
		"delta":   nil,
	}
	if ran.Started {
		start := ran.Start.Truncate(time.Microsecond)
		end := ran.End.Truncate(time.Microsecond)
		result["start"] = start.Format(timeLayout)
		result["end"] = end.Format(timeLayout)
		result["delta"] = formatDelta(end.Sub(start))
	}
	return result
}

// skippedResult is for a command that creates or removes has made unnecessary.
func skippedResult(argv []string, reason string) ansible.Result {
	result := newResult(argv, command.Result{Stdout: "skipped, since " + reason})
	result["msg"] = "Did not run command since " + reason
	setExitCode(result, 0)
	return result
}

func checkModeResult(argv []string, changed bool) ansible.Result {
	result := newResult(argv, command.Result{})
	result["changed"] = changed
	result["msg"] = "Command would have run if not in check mode"
	setExitCode(result, 0)
	return result
}

func setExitCode(result ansible.Result, code int) {
	result["rc"] = code
	result["return_code"] = code
}

func stripEmptyEnds(ran command.Result) command.Result {
	ran.Stdout = strings.TrimRight(ran.Stdout, "\r\n")
	ran.Stderr = strings.TrimRight(ran.Stderr, "\r\n")
	return ran
}

// formatDelta prints a duration as Python does a timedelta of less than a day.
func formatDelta(d time.Duration) string {
	d = max(d, 0) // The clock may have been set back.
	return fmt.Sprintf("%d:%02d:%02d.%06d", d/time.Hour, d/time.Minute%60, d/time.Second%60, d/time.Microsecond%1e6)
}
