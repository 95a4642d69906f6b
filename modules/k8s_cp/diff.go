package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer"
	"ferry.kube/modules/internal/message"
)

// diffLimits has Ansible's default for max_diff_size.
var diffLimits = transfer.DiffLimits{MaxSize: 104448, MaxFiles: 100}

const maxDiffLines = 1000

// diffOf returns the texts of small files, and then a line for each change that those do not show.
func diffOf(changes []transfer.Change) []map[string]string {
	var diff []map[string]string
	var lines []string
	for _, change := range changes {
		path := printable(change.Path)
		if text := change.Text; text != nil {
			diff = append(diff, map[string]string{
				"before_header": path, "before": text.Before, "after_header": path, "after": text.After,
			})
		}
		if line := describeChange(change, path); line != "" {
			lines = append(lines, line)
		}
	}
	if lines != nil {
		prepared := strings.Join(message.Capped(lines, maxDiffLines, ""), "\n") + "\n"
		diff = append(diff, map[string]string{"prepared": prepared})
	}
	return diff
}

// describeChange returns "" if the change's text shows all of it.
func describeChange(change transfer.Change, path string) string {
	if change.IsDeletion() {
		return "delete " + path
	}
	attrs := describeAttrs(change.Before, change.After)
	if change.Text != nil && attrs == "" {
		return ""
	}
	if change.After.Kind == fstree.Dir {
		path += "/"
	} else if change.After.Kind == fstree.Link && change.IsTransferred {
		path += " -> " + printable(change.After.Target)
	}
	switch {
	case change.Text != nil || !change.IsTransferred:
		return "change " + path + attrs
	case change.Before.Kind == fstree.Missing:
		return "create " + path + attrs
	default:
		return "replace " + path + attrs
	}
}

// describeAttrs returns a text like " (mode 0644 -> 0600)", or "".
func describeAttrs(before, after transfer.Attrs) string {
	var details []string
	if after.Kind != fstree.Link && after.Mode != before.Mode {
		details = append(details, fmt.Sprintf("mode %04o -> %04o", before.Mode, after.Mode))
	}
	if after.Owner != before.Owner {
		details = append(details, fmt.Sprintf("owner %v -> %v", before.Owner, after.Owner))
	}
	if !after.ModTime.IsZero() {
		details = append(details, fmt.Sprintf("time %s -> %s",
			before.ModTime.Format(time.RFC3339Nano), after.ModTime.Format(time.RFC3339Nano)))
	}
	if after.Kind != before.Kind || details == nil {
		return ""
	}
	return " (" + strings.Join(details, ", ") + ")"
}

// printable keeps a name on its line, and from steering the terminal.
func printable(name string) string {
	if utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl) {
		return name
	}
	return strconv.Quote(name)
}
