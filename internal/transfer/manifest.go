package transfer

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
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
	setUID   = 0o4000
	setGID   = 0o2000
	ownerAll = 0o700
)

// owner is a numeric user and group. nobody stands for "leave as it is".
type owner struct{ uid, gid int64 }

var nobody = owner{-1, -1}

// entry describes one name on either side. Paths use slashes, and any byte but NUL may be in a name.
type entry struct {
	path   string
	kind   kind
	mode   uint32
	owner  owner
	size   int64
	inode  uint64
	target string // of a link
}

// newEntry takes the fields of a stat structure.
func newEntry(name string, rawMode uint32, size int64, by owner, inode uint64) entry {
	e := entry{path: name, kind: special, mode: rawMode & 0o7777, owner: by, inode: inode}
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

// manifest lists a source: first its root, named ".", and every directory before what it holds.
type manifest []entry

const stagePrefix = ".ferry-"

var inStage = regexp.MustCompile(`(^|/)` + regexp.QuoteMeta(stagePrefix) + `[A-Z2-7]{26}(/|$)`)

// newManifest checks a listing, which is untrusted if a container sent it. Because each name's parent must
// be a listed directory and no name comes twice, none lies outside the root or beneath a link.
func newManifest(listing []entry, root string, warn func(string)) (manifest, error) {
	m := make(manifest, 0, len(listing))
	kinds := map[string]kind{}
	var skipped []string
	for i, e := range listing {
		if inStage.MatchString(e.path) { // another task's unfinished copy
			continue
		}
		placed := e.path == "."
		if i > 0 {
			placed = isLocal(e.path) && kinds[path.Dir(e.path)] == directory && kinds[e.path] == missing
		}
		if !placed {
			return nil, fmt.Errorf("the listing of %s has the name %q out of place", root, e.path)
		}
		kinds[e.path] = e.kind
		if e.kind == special {
			skipped = append(skipped, e.path)
		} else {
			m = append(m, e)
		}
	}
	if len(m) == 0 || m[0].path != "." {
		return nil, fmt.Errorf("%s is not a file, directory or link, and cannot be copied", root)
	}
	if len(skipped) > 0 {
		warn(fmt.Sprintf("skipped %d devices, sockets or FIFOs in %s: %q", len(skipped), root, skipped[:min(len(skipped), 5)]))
	}
	return m, nil
}

// isLocal is fs.ValidPath for names that need not be UTF-8.
func isLocal(name string) bool {
	return !strings.Contains(name, "\x00") && fs.ValidPath(strings.ToValidUTF8(name, "?"))
}
