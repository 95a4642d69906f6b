package transfer

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// RefusedError is a reason not to copy whose text playbooks compare, so nothing may be added to it.
type RefusedError string

func (e RefusedError) Error() string { return string(e) }

const errContentOntoDirectory RefusedError = "When content is specified, remote path should not be an existing directory"

// userPath is a path as the user wrote it. It is not cleaned lexically, as "link/.." is not ".".
type userPath struct {
	path      string // without a trailing slash
	directory bool   // written in a way that only a directory can be: "d/", "d/." or ".."
}

var repeatedSlashes = regexp.MustCompile(`//+`)

func parsePath(written string) userPath {
	p := repeatedSlashes.ReplaceAllString(written, "/")
	_, last := path.Split(p)
	for trimmed := ""; trimmed != p; {
		trimmed, p = p, strings.TrimSuffix(strings.TrimSuffix(p, "/"), "/.")
	}
	if p == "" {
		p = "/"
	}
	return userPath{path: p, directory: last == "" || last == "." || last == ".."}
}

// split returns the parent and the last name. The parent of "/" and of "." is the path itself.
func split(p string) (parent, name string) {
	parent, name = path.Split(p)
	if parent == "" {
		return ".", name
	}
	return parsePath(parent).path, name
}

// lineage lists p and each of its parents.
func lineage(p string) []string {
	paths := []string{p}
	for parent, _ := split(p); parent != p; parent, _ = split(p) {
		p = parent
		paths = append(paths, p)
	}
	return paths
}

// beneath joins without cleaning, which would change where a ".." after a link leads.
func beneath(dir, name string) string {
	switch {
	case name == "." || name == "":
		return dir
	case dir == ".":
		return name
	default:
		return strings.TrimSuffix(dir, "/") + "/" + name
	}
}

// origin is what the path table asks about a source.
type origin struct {
	name         string // "" for content
	isDirectory  bool
	contentsOnly bool
}

// placement says where a source's root goes: to base/name, or with no name, its entries go into base.
type placement struct{ base, name string }

// inRoot returns a path as it is seen from the copy's root.
func (p placement) inRoot(name string) string {
	if name == p.name {
		return "."
	}
	return strings.TrimPrefix(name, p.name+"/")
}

// locate applies the path table to the destination as it is. The base that it returns exists, and the name
// begins with any parents that are missing.
func locate(dest observer, from origin, to userPath, deleting bool) (placement, error) {
	found, err := dest.stat(append(lineage(to.path), "/"), true)
	if err != nil {
		return placement{}, err
	}
	line, top := found[:len(found)-1], found[len(found)-1]
	nearest := slices.IndexFunc(line, func(e entry) bool { return e.kind == directory })
	if i := slices.IndexFunc(line[1:], func(e entry) bool { return e.kind != missing && e.kind != directory }); i >= 0 {
		return placement{}, fmt.Errorf("cannot create %s, because %s is not a directory", to.path, line[i+1].path)
	} else if nearest < 0 {
		return placement{}, fmt.Errorf("cannot create %s, because the working directory cannot be read", to.path)
	}
	base := line[nearest].path
	// What does not exist is no link, so there ".." can be taken at its word.
	if tidied := beneath(base, below(base, to.path)); nearest > 0 && len(tidied) < len(to.path) {
		return locate(dest, from, userPath{tidied, to.directory}, deleting)
	}
	if deleting && nearest == 0 && line[0].id == top.id {
		return placement{}, fmt.Errorf("delete refuses the destination %s, which is the root directory", to.path)
	}
	at, err := place(from, to, line[0].kind)
	if err != nil || at.base == base {
		return at, err
	}
	return placement{base, path.Join(below(base, at.base), at.name)}, nil
}

// below returns the rest of a path, cleaned, after a parent in its lineage.
func below(parent, p string) string {
	if parent != "." {
		p = strings.TrimPrefix(p, parent)
	}
	return path.Clean("./" + p)
}

// place is the path table. found is what is at the destination, following links.
func place(from origin, to userPath, found kind) (placement, error) {
	parent, name := split(to.path)
	switch {
	case found == missing && name == "..":
		return placement{}, fmt.Errorf("%s cannot be reached", to.path)
	case found == special || (found == file && (from.isDirectory || to.directory)):
		return placement{}, fmt.Errorf("%s is %v; remove it, or choose another destination", to.path, found)
	case from.isDirectory && found == directory && from.contentsOnly:
		return placement{base: to.path}, nil
	case found != directory && (from.isDirectory || !to.directory):
		return placement{parent, name}, nil
	case from.name == "" && found == missing:
		return placement{}, fmt.Errorf("content needs a file's name, and %s/ names a directory", to.path)
	case from.name == "":
		return placement{}, errContentOntoDirectory
	default:
		return placement{to.path, from.name}, nil
	}
}
