package plan

import (
	"fmt"
	"strings"

	"ferry.kube/internal/fstree"
)

// Placement says where a source's root goes: to Base/Name, or without a Name, its entries go into Base.
type Placement struct{ Base, Name string }

// FullPath returns a path of the plan as the user would write it.
func (p Placement) FullPath(path string) string { return fstree.Join(p.Base, path) }

// RootPath returns the full path of the copy's root.
func (p Placement) RootPath() string { return p.FullPath(p.Name) }

// RelToRoot returns a path of the plan as it is seen from the copy's root.
func (p Placement) RelToRoot(path string) string {
	if path == p.Name {
		return "."
	}
	return strings.TrimPrefix(path, p.Name+"/")
}

// SourceRoot is what decides where a source goes.
type SourceRoot struct {
	Name         string // "" for a file that has none
	IsDir        bool
	ContentsOnly bool
}

// UnnamedSourceError means that a file without a name was to go into a directory.
type UnnamedSourceError struct {
	Dir    string
	Exists bool
}

func (e *UnnamedSourceError) Error() string {
	return fmt.Sprintf("the source has no name, and %s/ names a directory", e.Dir)
}

// DestinationKindError means that the destination is something that the source can neither replace nor go into.
type DestinationKindError struct {
	Path string
	Kind fstree.Kind
}

func (e *DestinationKindError) Error() string {
	return fmt.Sprintf("the destination %s is %v", e.Path, e.Kind)
}

// Place follows the rules of cp and rsync. found is what the destination's path leads to.
func Place(from SourceRoot, to fstree.UserPath, found fstree.Kind) (Placement, error) {
	parent, name := fstree.Split(to.Path)
	needsDir := from.IsDir || to.IsDir
	switch {
	case found == fstree.Missing && name == "..":
		return Placement{}, fmt.Errorf("%s cannot be reached", to.Path)
	case found == fstree.Special || (found == fstree.File && needsDir):
		return Placement{}, &DestinationKindError{Path: to.Path, Kind: found}
	case found == fstree.Dir && from.IsDir && from.ContentsOnly:
		return Placement{Base: to.Path}, nil
	case found != fstree.Dir && (from.IsDir || !to.IsDir):
		return Placement{Base: parent, Name: name}, nil
	case from.Name == "":
		return Placement{}, &UnnamedSourceError{Dir: to.Path, Exists: found != fstree.Missing}
	default:
		return Placement{Base: to.Path, Name: from.Name}, nil
	}
}
