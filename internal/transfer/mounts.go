package transfer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// mountTable knows the mount points as seen from one directory. Device numbers would not do: a pod's volumes
// and their subPaths are often bound from one file system.
type mountTable struct {
	dir      string          // absolute, and free of links
	readOnly map[string]bool // by mount point
}

var octalEscape = regexp.MustCompile(`\\[0-3][0-7]{2}`)

// parseMounts reads the format of /proc/self/mountinfo.
func parseMounts(dir, text string) *mountTable {
	table := &mountTable{dir: dir, readOnly: map[string]bool{}}
	for line := range strings.Lines(text) {
		if fields := strings.Split(line, " "); len(fields) > 5 {
			point := octalEscape.ReplaceAllStringFunc(fields[4], func(escape string) string {
				code, _ := strconv.ParseUint(escape[1:], 8, 8) // the pattern has checked it
				return string([]byte{byte(code)})
			})
			table.readOnly[point] = slices.Contains(strings.Split(fields[5], ","), "ro")
		}
	}
	return table
}

// has reports whether a name is a mount point.
func (t *mountTable) has(name string) bool {
	_, listed := t.readOnly[beneath(t.dir, name)]
	return listed
}

// isReadOnly reports whether a name lies on a read-only mount.
func (t *mountTable) isReadOnly(name string) bool {
	for _, above := range lineage(beneath(t.dir, name)) {
		if readOnly, listed := t.readOnly[above]; listed {
			return readOnly
		}
	}
	return false
}
