package transfer

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// lookalikes are two names in one directory of the source that differ only in case or Unicode form. A file system
// such as that of macOS takes them for one.
type lookalikes struct {
	first, second string
	dir           string // the nearest that exists at the destination
}

func (l lookalikes) refuse(at placement) error {
	return fmt.Errorf("the source has both %q and %q, which the destination %s takes for one name, as it ignores case or Unicode form; "+
		"rename or exclude one, or copy to another file system", at.inRoot(l.first), at.inRoot(l.second), beneath(at.base, at.name))
}

func (l lookalikes) differInCase() bool { return norm.NFC.String(l.first) != norm.NFC.String(l.second) }

func fold(name string) string {
	if !utf8.ValidString(name) {
		return name
	}
	return norm.NFC.String(strings.ToLower(strings.ToUpper(name)))
}

// findLookalikes returns the indexes of such pairs. It remembers only the names that folding changes.
func findLookalikes(pairs []pair) (found [][2]int) {
	type key struct {
		parent int
		folded string
	}
	firsts := map[key]int{}
	for _, wasFolded := range []bool{false, true} {
		for i, p := range pairs {
			name := path.Base(p.want.path)
			k := key{p.parent, fold(name)}
			if p.want.kind == special || (k.folded == name) != wasFolded {
				continue
			}
			if first, known := firsts[k]; known {
				found = append(found, [2]int{first, i})
			} else if !wasFolded {
				firsts[k] = i
			}
		}
	}
	return found
}

// checkSpellings refuses names that the destination would take for one. It writes nothing, and so leaves those
// in o.lookalikes of which the names at the destination tell nothing.
func (o *observation) checkSpellings(dest observer, user identity) error {
	dirs := map[string]*spellings{}
	for _, indexes := range findLookalikes(o.pairs) {
		first, second := o.pairs[indexes[0]], o.pairs[indexes[1]]
		if (first.old.kind == missing) != (second.old.kind == missing) { // one name would have been found by both
			continue
		}
		dir := o.pairs[first.parent]
		for dir.old.kind != directory && dir.want.path != "." {
			dir = o.pairs[dir.parent]
		}
		names := lookalikes{first.want.path, second.want.path, dir.want.path}
		if dirs[names.dir] == nil {
			found, err := spellingsIn(dest, user, dir.old)
			if err != nil {
				return err
			}
			dirs[names.dir] = found
		}
		folds, known := dirs[names.dir].folds(names, first.old.kind != missing)
		isAlike := func(l lookalikes) bool { return l.dir == names.dir && l.differInCase() == names.differInCase() }
		if folds {
			return names.refuse(o.placement)
		}
		if !known && !slices.ContainsFunc(o.lookalikes, isAlike) {
			o.lookalikes = append(o.lookalikes, names)
		}
	}
	return nil
}

// spellings is what the names in a directory tell of its file system.
type spellings struct {
	listed               map[string]bool // empty if it may not be listed
	foldsCase, caseKnown bool
}

// spellingsIn looks up one of a directory's names in the other case.
func spellingsIn(dest observer, user identity, dir entry) (*spellings, error) {
	if !user.mayRead(dir) { // one may write to a directory that cannot be listed
		return &spellings{}, nil
	}
	listing, err := dest.children([]string{dir.path}, &census{})
	s := &spellings{listed: map[string]bool{}}
	other := ""
	for _, e := range listing {
		s.listed[e.path] = true
		if swapped := otherCase(e.path); swapped != e.path {
			other = swapped
		}
	}
	if err != nil || other == "" {
		return s, err
	}
	found, err := dest.stat([]string{other}, false)
	if err != nil {
		return nil, err
	}
	s.foldsCase, s.caseKnown = found[0].kind != missing && !s.listed[other], true
	return s, nil
}

func (s *spellings) folds(names lookalikes, bothFound bool) (folds, known bool) {
	if bothFound && len(s.listed) > 0 {
		return !s.listed[names.first] || !s.listed[names.second], true
	}
	known = s.caseKnown && strings.EqualFold(names.first, names.second)
	return known && s.foldsCase, known
}

// otherCase swaps the case of the ASCII letters in a path's last name.
func otherCase(p string) string {
	dir, name := path.Split(p)
	swapped := []byte(name)
	for i, c := range swapped {
		if c < utf8.RuneSelf && unicode.IsLetter(rune(c)) {
			swapped[i] = c ^ ('a' - 'A')
		}
	}
	return dir + string(swapped)
}

// trySpellings settles what checkSpellings could not. It creates one name in a hidden directory, and looks up the other.
func (d *delivery) trySpellings() error {
	for _, names := range d.plan.lookalikes {
		probe := newStage(names.dir)
		d.staging.own[probe] = probe
		d.claim()
		if err := d.dest.mkdir([]string{probe, beneath(probe, path.Base(names.first))}, false); err != nil {
			return err
		}
		found, err := d.dest.stat([]string{beneath(probe, path.Base(names.second))}, false)
		if err != nil {
			return err
		}
		if err := d.dest.remove([]string{probe}); err != nil {
			return err
		}
		delete(d.staging.own, probe)
		if found[0].kind != missing {
			return names.refuse(d.plan.placement)
		}
	}
	return nil
}
