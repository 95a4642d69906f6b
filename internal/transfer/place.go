package transfer

import (
	"fmt"
	"path"
	"regexp"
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

// origin is what the path table asks about a source.
type origin struct {
	name         string // "" for content
	isDirectory  bool
	contentsOnly bool
}

// placement says where a source's root goes: to base/name, or with no name, its entries go into base.
type placement struct{ base, name string }

// place is the path table. found is what is at the destination, following links.
func place(from origin, to userPath, found kind) (placement, error) {
	parent, name := split(to.path)
	switch {
	case found == special || (found == file && (from.isDirectory || to.directory)):
		return placement{}, fmt.Errorf("%s is %v; remove it, or choose another destination", to.path, found)
	case from.isDirectory && (name == ".." || found == directory) && from.contentsOnly:
		return placement{base: to.path}, nil
	case found != directory && name != ".." && (from.isDirectory || !to.directory):
		return placement{parent, name}, nil
	case from.name == "" && found == missing:
		return placement{}, fmt.Errorf("content needs a file's name, and %s/ names a directory", to.path)
	case from.name == "":
		return placement{}, errContentOntoDirectory
	default:
		return placement{to.path, from.name}, nil
	}
}
