package transfer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/wording"
)

const (
	maxDiffSize  = 104448 // Ansible's default for max_diff_size
	maxDiffTexts = 100
	maxDiffLines = 1000
)

// Diff shows a plan.
type Diff struct {
	Texts []Text
	Lines []string // one for each change that Texts does not show
}

// Text is a small text file before and after the copy.
type Text struct{ Path, Before, After string }

func describeChanges(p *plan, from, dest contents) (Diff, error) {
	steps := slices.SortedFunc(slices.Values(p.steps), func(a, b *step) int { return cmp.Compare(a.path, b.path) })
	small := pick.Where(steps, func(s *step) bool {
		return s.arrives && s.kind == file && s.old.kind != link && max(s.size, s.old.size) <= maxDiffSize
	})
	small = small[:min(len(small), maxDiffTexts)]
	after, err := from.peek(pick.Each(small, sourceOf), maxDiffSize+1)
	if err != nil {
		return Diff{}, err
	}
	before, err := dest.peek(pathsOf(file, pick.Each(small, func(s *step) entry { return s.old })), maxDiffSize+1)
	if err != nil {
		return Diff{}, err
	}
	var diff Diff
	shown := map[*step]bool{}
	for _, s := range small {
		was, hasOld := before[s.path]
		now, hasNew := after[s.source]
		if hasNew && (hasOld || s.old.kind == missing) && was != now && isText(was) && isText(now) {
			diff.Texts, shown[s] = append(diff.Texts, Text{printable(p.display(s.path)), was, now}), true
		}
	}
	for _, name := range slices.Concat(p.obstacles, p.removals) {
		diff.Lines = append(diff.Lines, "delete "+printable(p.display(name)))
	}
	for _, s := range steps {
		if line := describeStep(s, printable(p.display(s.path)), shown[s]); line != "" {
			diff.Lines = append(diff.Lines, line)
		}
	}
	diff.Lines = wording.Capped(diff.Lines, maxDiffLines, "")
	return diff, nil
}

func describeStep(s *step, name string, textShown bool) string {
	var details []string
	if s.old.kind == s.kind && s.kind != link && s.mode != s.old.mode {
		details = append(details, fmt.Sprintf("mode %04o -> %04o", s.old.mode, s.mode))
	}
	if by := s.owner.over(s.old.owner); s.old.kind == s.kind && by != s.old.owner {
		details = append(details, fmt.Sprintf("owner %v -> %v", s.old.owner, by))
	}
	if s.kind == directory {
		name += "/"
	} else if s.kind == link && s.arrives {
		name += " -> " + printable(s.target)
	}
	verb := "replace"
	switch {
	case textShown && details == nil:
		return ""
	case textShown || !s.arrives:
		verb = "change"
	case s.old.kind == missing:
		verb = "create"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s (%s)", verb, name, strings.Join(details, ", ")), " ()")
}

func isText(data string) bool {
	return len(data) <= maxDiffSize && utf8.ValidString(data) && !strings.Contains(data, "\x00")
}

// printable keeps a name on its line, and from steering the terminal.
func printable(name string) string {
	if utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl) {
		return name
	}
	return strconv.Quote(name)
}
