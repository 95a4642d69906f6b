package bench

import (
	"fmt"
	"slices"
	"strings"
)

// Times is a Markdown table of medians, spread and ratios. A ratio short of its target is bold.
func Times(rows []Row) string {
	tools := slices.DeleteFunc([]string{Ours, Without, Kubectl, Rsync, Core, Bare}, func(tool string) bool {
		return !slices.ContainsFunc(rows, func(r Row) bool { return r.Entries[tool] != nil })
	})
	lines := [][]string{slices.Concat([]string{"Work"}, tools, []string{"Ratio", "Target", "Our peak, MiB"})}
	for _, r := range rows {
		line := []string{r.Work}
		for _, tool := range tools {
			line = append(line, r.Entries[tool].cell())
		}
		ratio := unlessZero("%.2f", r.ratio())
		if ratio != "" && r.ratio() < r.Target {
			ratio = "**" + ratio + "**"
		}
		_, _, peak := r.Entries[Ours].spread(func(run Run) float64 { return float64(run.PeakMemory) / (1 << 20) })
		lines = append(lines, append(line, ratio, unlessZero("%g", r.Target), unlessZero("%.0f", peak)))
	}
	return markdown(lines)
}

// Traffic is a Markdown table of the median bytes on the wire, in percent of the file. One over its target is bold.
func Traffic(rows []Row) string {
	lines := [][]string{{"Work", Ours, "Target", Rsync}}
	for _, r := range rows {
		if r.Size == 0 {
			continue
		}
		ours := unlessZero("%.2f%%", r.percentCarried(Ours))
		if r.MaxPercent > 0 && r.percentCarried(Ours) > r.MaxPercent {
			ours = "**" + ours + "**"
		}
		line := []string{r.Work, ours, unlessZero("%g%%", r.MaxPercent), unlessZero("%.2f%%", r.percentCarried(Rsync))}
		lines = append(lines, line)
	}
	return markdown(lines)
}

func (r Row) percentCarried(tool string) float64 {
	if !r.timed(tool) {
		return 0
	}
	_, median, _ := r.Entries[tool].spread(func(run Run) float64 { return float64(run.Carried) })
	return 100 * median / float64(r.Size)
}

// Profile is a Markdown table of the median processor time of each part while our tool ran.
func Profile(rows []Row) string {
	parts := []string{client, apiServer, kubelet, runtime, container}
	lines := [][]string{slices.Concat([]string{"Work", "Elapsed"}, parts)}
	for _, r := range rows {
		line := []string{r.Work, formatSeconds(r.Entries[Ours].median())}
		for _, part := range parts {
			_, median, _ := r.Entries[Ours].spread(func(run Run) float64 { return run.CPU[part].Seconds() })
			if median < 0 { // its processes have ended, and taken their times along
				line = append(line, "")
			} else {
				line = append(line, fmt.Sprintf("%.2f", median))
			}
		}
		lines = append(lines, line)
	}
	return markdown(lines)
}

func (e *Entry) cell() string {
	switch {
	case e == nil:
		return ""
	case e.Failure != "":
		return e.Failure
	case len(e.Runs) == 1:
		return formatSeconds(e.median())
	}
	least, median, greatest := e.spread(seconds)
	return fmt.Sprintf("%s (%s-%s)", formatSeconds(median), formatSeconds(least), formatSeconds(greatest))
}

func formatSeconds(seconds float64) string {
	switch {
	case seconds < 0.2:
		return fmt.Sprintf("%.3f", seconds)
	case seconds < 10:
		return fmt.Sprintf("%.2f", seconds)
	default:
		return fmt.Sprintf("%.1f", seconds)
	}
}

func unlessZero(format string, value float64) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func markdown(lines [][]string) string {
	var table strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&table, "| %s |\n", strings.Join(line, " | "))
		if i == 0 {
			fmt.Fprintf(&table, "|%s\n", strings.Repeat("---|", len(line)))
		}
	}
	return table.String()
}
