package scan

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// SimilarNames are two paths in one directory of the source that differ only in case or Unicode form. A file system
// such as that of macOS takes them for one.
type SimilarNames struct {
	First, Second string
	Dir           string // their nearest parent that exists at the destination
}

// NameCollisionError means that the destination takes two names of the source for one.
type NameCollisionError struct {
	Names     SimilarNames
	Placement plan.Placement
}

func (e *NameCollisionError) Error() string {
	at := e.Placement
	return fmt.Sprintf("the source has both %q and %q, which the destination %s takes for one name, "+
		"as it ignores case or Unicode form", at.RelToRoot(e.Names.First), at.RelToRoot(e.Names.Second), at.RootPath())
}

// needsSameTest reports whether one test of the file system answers for both.
func (n SimilarNames) needsSameTest(other SimilarNames) bool {
	return n.Dir == other.Dir && n.differInCase() == other.differInCase()
}

func (n SimilarNames) differInCase() bool {
	return norm.NFC.String(n.First) != norm.NFC.String(n.Second)
}

func foldName(name string) string {
	if !utf8.ValidString(name) {
		return name
	}
	return norm.NFC.String(strings.ToLower(strings.ToUpper(name)))
}

// findSimilarNames returns the indexes of such pairs. To save memory, its first pass remembers only the names that
// folding changes, and its second pass looks the others up.
func findSimilarNames(pairs []plan.Pair) (found [][2]int) {
	type foldedName struct {
		parent int
		name   string
	}
	firsts := map[foldedName]int{}
	for _, isFirstPass := range []bool{true, false} {
		for i := range pairs {
			name := path.Base(pairs[i].Want.Path)
			folded := foldedName{pairs[i].Parent, foldName(name)}
			foldingChangesIt := folded.name != name
			if pairs[i].Want.Kind == fstree.Special || foldingChangesIt != isFirstPass {
				continue
			}
			if first, known := firsts[folded]; known {
				found = append(found, [2]int{first, i})
			} else if isFirstPass {
				firsts[folded] = i
			}
		}
	}
	return found
}

// checkSimilarNames fails for names that the destination would take for one. It returns those about which the
// destination's own names tell nothing.
func checkSimilarNames(dest fstree.Lister, c plan.Comparison) (untested []SimilarNames, _ error) {
	dirs := map[string]dirNames{}
	for _, indexes := range findSimilarNames(c.Pairs) {
		first, second := c.Pairs[indexes[0]], c.Pairs[indexes[1]]
		firstExists, secondExists := first.Have.Kind != fstree.Missing, second.Have.Kind != fstree.Missing
		if firstExists != secondExists { // if they were one name, both would have been found
			continue
		}
		parent := c.Pairs[first.Parent]
		for parent.Have.Kind != fstree.Dir && parent.Want.Path != "." {
			parent = c.Pairs[parent.Parent]
		}
		names := SimilarNames{First: first.Want.Path, Second: second.Want.Path, Dir: parent.Want.Path}
		if _, wasRead := dirs[names.Dir]; !wasRead {
			dir, err := readDirNames(dest, c.Dest.User, parent.Have)
			if err != nil {
				return nil, err
			}
			dirs[names.Dir] = dir
		}
		collide, known := dirs[names.Dir].collide(names, firstExists)
		if collide {
			return nil, &NameCollisionError{Names: names, Placement: c.Placement}
		}
		if !known && !slices.ContainsFunc(untested, names.needsSameTest) {
			untested = append(untested, names)
		}
	}
	return untested, nil
}

// dirNames is what the names in a directory tell of its file system.
type dirNames struct {
	listed                 map[string]bool // empty if it may not be listed
	ignoresCase, caseKnown bool
}

// readDirNames lists a directory, and looks one of its names up in the other case.
func readDirNames(dest fstree.Lister, user fstree.User, dir fstree.Entry) (dirNames, error) {
	if !user.MayRead(dir) { // one may write to a directory that cannot be listed
		return dirNames{}, nil
	}
	entries, err := dest.ReadDirs([]string{dir.Path}, &fstree.EntryCounter{})
	if err != nil {
		return dirNames{}, err
	}
	names := dirNames{listed: map[string]bool{}}
	probe := ""
	for _, entry := range entries {
		names.listed[entry.Path] = true
		if swapped := swapCase(entry.Path); swapped != entry.Path {
			probe = swapped
		}
	}
	if probe == "" {
		return names, nil
	}
	found, err := dest.Stat([]string{probe}, false)
	if err != nil {
		return dirNames{}, err
	}
	names.ignoresCase = found[0].Kind != fstree.Missing && !names.listed[probe]
	names.caseKnown = true
	return names, nil
}

func (d dirNames) collide(names SimilarNames, bothExist bool) (collide, known bool) {
	if bothExist && len(d.listed) > 0 {
		return !d.listed[names.First] || !d.listed[names.Second], true
	}
	known = d.caseKnown && strings.EqualFold(names.First, names.Second)
	return known && d.ignoresCase, known
}

// swapCase swaps the case of the ASCII letters in a path's last name.
func swapCase(p string) string {
	dir, name := path.Split(p)
	swapped := []byte(name)
	for i, c := range swapped {
		if c < utf8.RuneSelf && unicode.IsLetter(rune(c)) {
			swapped[i] = c ^ ('a' - 'A')
		}
	}
	return dir + string(swapped)
}
