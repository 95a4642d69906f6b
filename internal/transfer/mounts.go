package transfer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// mountTable knows the mount points as seen from one directory. Device numbers would not do: a pod's volumes
// and their subPaths are often bound from one file system.
type mountTable struct {
	dir      string            // absolute, and free of links
	readOnly map[string]bool   // by mount point
	links    map[string]string // where the links to directories lead that the copy follows
}

var octalEscape = regexp.MustCompile(`\\[0-3][0-7]{2}`)

// parseMounts reads the format of /proc/self/mountinfo.
func parseMounts(dir, text string) *mountTable {
	table := &mountTable{dir: dir, readOnly: map[string]bool{}}
	for line := range strings.Lines(text) {
		if fields := strings.Split(line, " "); len(fields) > 5 && dir != "" {
			point := octalEscape.ReplaceAllStringFunc(fields[4], func(escape string) string {
				code, _ := strconv.ParseUint(escape[1:], 8, 8) // the pattern has checked it
				return string([]byte{byte(code)})
			})
			// The last field has the file system's own options, by which an I/O error makes it read-only.
			options := fields[5] + "," + strings.TrimSpace(fields[len(fields)-1])
			table.readOnly[point] = slices.Contains(strings.Split(options, ","), "ro")
		}
	}
	return table
}

// absolute returns "" beneath a link whose target is not known.
func (t *mountTable) absolute(name string) string {
	if len(t.links) == 0 {
		return beneath(t.dir, name)
	}
	for _, above := range lineage(name) {
		if target, isLink := t.links[above]; isLink && target == "" {
			return ""
		} else if isLink {
			return beneath(target, below(above, name))
		}
	}
	return beneath(t.dir, name)
}

// has reports whether a name is a mount point.
func (t *mountTable) has(name string) bool {
	_, listed := t.readOnly[t.absolute(name)]
	return listed
}

// readOnlyMount returns the mount point of a name that lies on a read-only mount, and else "".
func (t *mountTable) readOnlyMount(name string) string {
	for _, above := range lineage(t.absolute(name)) {
		readOnly, listed := t.readOnly[above]
		if readOnly {
			return above
		}
		if listed {
			break
		}
	}
	return ""
}

func (t *mountTable) isReadOnly(name string) bool { return t.readOnlyMount(name) != "" }

// ReadOnlyError is a change that the copy would have to make on a read-only mount.
type ReadOnlyError struct {
	path, mountPoint string
	replaces         bool
	volume           string // as the pod names it, if that is known
}

func (e *ReadOnlyError) Error() string {
	change := "cannot be changed"
	if e.replaces {
		change = "can be neither replaced nor written"
	}
	return fmt.Sprintf("%s %s: Read-only file system: it is on %s, which is mounted read-only at %s; "+
		"copy to a writable volume, or change what this one is made from", e.path, change, cmp.Or(e.volume, "a volume"), e.mountPoint)
}
