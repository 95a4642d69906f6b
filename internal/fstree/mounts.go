package fstree

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MountTable knows the mount points as seen from one directory. Device numbers would not do: a pod's volumes and
// their subPaths are often bound from one file system. The zero value knows no mounts.
type MountTable struct {
	dir      string            // absolute, and free of links
	readOnly map[string]bool   // by mount point
	links    map[string]string // where the links to directories lead that the copy follows
}

// ParseMountInfo reads the text of /proc/PID/mountinfo. dir is the working directory, or "" if that is not known.
func ParseMountInfo(dir, text string) MountTable {
	if dir == "" {
		return MountTable{}
	}
	const pointField, optionsField = 4, 5
	table := MountTable{dir: dir, readOnly: map[string]bool{}}
	for line := range strings.Lines(text) {
		fields := strings.Split(line, " ")
		if len(fields) <= optionsField {
			continue
		}
		// The last field has the file system's own options, by which an I/O error makes it read-only.
		options := fields[optionsField] + "," + strings.TrimSpace(fields[len(fields)-1])
		table.readOnly[unescapeOctal(fields[pointField])] = slices.Contains(strings.Split(options, ","), "ro")
	}
	return table
}

var octalEscape = regexp.MustCompile(`\\[0-3][0-7]{2}`)

func unescapeOctal(field string) string {
	return octalEscape.ReplaceAllStringFunc(field, func(escape string) string {
		code, _ := strconv.ParseUint(escape[1:], 8, 8) // the pattern has checked it
		return string([]byte{byte(code)})
	})
}

// WithLinks returns the table for paths that lead through links, given the answer of Inspector.RealPaths.
func (t MountTable) WithLinks(realPaths map[string]string) MountTable {
	t.links = realPaths
	return t
}

// absolute returns "" beneath a link whose target is not known.
func (t MountTable) absolute(path string) string {
	if len(t.links) == 0 {
		return Join(t.dir, path)
	}
	for _, parent := range WithParents(path) {
		target, isLink := t.links[parent]
		if !isLink {
			continue
		}
		if target == "" {
			return ""
		}
		return Join(target, Rel(parent, path))
	}
	return Join(t.dir, path)
}

// IsMountPoint reports whether something is mounted at a path.
func (t MountTable) IsMountPoint(path string) bool {
	_, listed := t.readOnly[t.absolute(path)]
	return listed
}

// ReadOnlyMount returns the mount point of a path that lies on a read-only mount, and else "".
func (t MountTable) ReadOnlyMount(path string) string {
	for _, parent := range WithParents(t.absolute(path)) {
		readOnly, listed := t.readOnly[parent]
		if readOnly {
			return parent
		}
		if listed {
			break
		}
	}
	return ""
}
