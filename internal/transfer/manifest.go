package transfer

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ferry.kube/internal/filestamp"
	"ferry.kube/internal/pick"
	"ferry.kube/internal/scratch"
)

type kind uint8

const (
	missing kind = iota
	file
	directory
	link
	special // a device, socket or FIFO
)

func (k kind) String() string {
	return [...]string{"missing", "a file", "a directory", "a symbolic link", "a device, socket or FIFO"}[k]
}

// Mode bits as POSIX has them; fs.FileMode numbers them differently.
const (
	setUID      = 0o4000
	setGID      = 0o2000
	setIDs      = setUID | setGID
	sticky      = 0o1000
	ownerAll    = 0o700
	ownerRead   = 0o400
	ownerWrite  = 0o200
	ownerSearch = 0o100
)

// entry describes one name on either side. Paths use slashes, and any byte but NUL may be in a name.
type entry struct {
	path     string
	target   string // of a link
	size     int64
	modified int64 // in Unix seconds
	changed  int64 // the ctime, in Unix nanoseconds
	id       fileID
	owner    owner
	mode     uint32
	kind     kind
}

type fileID struct{ device, inode uint64 }

// newEntry takes the fields of a stat structure.
func newEntry(name string, rawMode uint32, size, modified, changed int64, by owner, id fileID) entry {
	e := entry{path: name, kind: special, mode: rawMode & 0o7777, modified: modified, changed: changed, owner: by, id: id}
	switch rawMode & 0o170000 {
	case 0o100000:
		e.kind, e.size = file, size
	case 0o040000:
		e.kind = directory
	case 0o120000:
		e.kind = link
	}
	return e
}

func (e entry) mayMisreport() bool { return filestamp.MayMisreport(e.size) }

// stamp is zero for anything but a file.
func (e entry) stamp() filestamp.Stamp {
	if e.kind != file {
		return filestamp.Stamp{}
	}
	return filestamp.Stamp{Size: e.size, Inode: e.id.inode, Changed: e.changed}
}

// manifest lists a source: first its root, named ".", and every directory before what it holds.
type manifest []entry

// newManifest checks a listing, which is untrusted if a container sent it. Because each name's parent must
// be a listed directory and no name comes twice, none lies outside the root or beneath a link.
func newManifest(listing []entry, root string, warn func(string)) (manifest, error) {
	m := manifest(slices.DeleteFunc(listing, func(e entry) bool { return scratch.In(e.path) })) // another task's unfinished copy
	kinds := make(map[string]kind, len(m))
	var skipped []string
	for i, e := range m {
		placed := e.path == "."
		if i > 0 {
			placed = isLocal(e.path) && kinds[path.Dir(e.path)] == directory && kinds[e.path] == missing
		}
		if !placed {
			return nil, fmt.Errorf("the listing of %s has the name %q out of place", root, e.path)
		}
		if kinds[e.path] = e.kind; e.kind == special {
			skipped = append(skipped, e.path)
		}
	}
	if len(m) == 0 || m[0].kind == special {
		return nil, fmt.Errorf("%s is not a file, directory or link, and cannot be copied", root)
	}
	if len(skipped) > 0 {
		warn(fmt.Sprintf("skipped devices, sockets or FIFOs in %s: %s", root, some(skipped)))
	}
	return m, nil
}

// some words a list of names that may be long.
func some(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return fmt.Sprintf("%q", names)
	}
	return fmt.Sprintf("%q and %d more", names[:shown], len(names)-shown)
}

func pathOf(e entry) string { return e.path }

// pathsOf lists the entries of one kind.
func pathsOf(k kind, entries []entry) []string {
	return pick.Each(pick.Where(entries, func(e entry) bool { return e.kind == k }), pathOf)
}

// isLocal is fs.ValidPath for names that need not be UTF-8.
func isLocal(name string) bool {
	return !strings.Contains(name, "\x00") && fs.ValidPath(strings.ToValidUTF8(name, "?"))
}
