package transfer

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// DiffLimits bound the files whose texts are read for Result.Changes.
type DiffLimits struct {
	MaxSize  int64
	MaxFiles int
}

// Change is what a copy does to one path. The deletions come first, and then the rest, sorted by path.
type Change struct {
	Path string // as the user would write it
	// Before and After are zero for a deletion, which stands for all that the path holds.
	Before, After Attrs
	// IsTransferred says that a new entry arrives. Otherwise only a mode, an owner or a time is set.
	IsTransferred bool
	// Text is set for a small text file whose content changes.
	Text *TextChange
}

// Attrs describe an entry for a Change.
type Attrs struct {
	Target string // of a new link
	// ModTime is set only for an entry that stays, and gets another one.
	ModTime time.Time
	Owner   fstree.Owner
	Mode    uint32
	Kind    fstree.Kind
}

// TextChange is a file's content before and after the copy.
type TextChange struct{ Before, After string }

// IsDeletion reports whether the path is removed.
func (c Change) IsDeletion() bool { return c.After.Kind == fstree.Missing }

func listChanges(todo plan.Plan, deleted []string, source, dest fstree.Reader, limits DiffLimits) ([]Change, error) {
	texts, err := readTexts(smallFiles(todo, limits), source, dest, limits.MaxSize)
	if err != nil {
		return nil, err
	}
	at := todo.Placement()
	changes := make([]Change, 0, len(deleted)+todo.StepCount())
	for _, path := range deleted {
		changes = append(changes, Change{Path: at.FullPath(path)})
	}
	for step := range todo.Steps() {
		want, have := step.Want, step.Have
		if step.Action == plan.SetAttrs && !plan.AttrsDiffer(want, have) { // a directory only gets its time back
			continue
		}
		owner := want.Owner.Or(have.Owner)
		change := Change{
			Path:          at.FullPath(want.Path),
			Before:        Attrs{Kind: have.Kind, Mode: have.Mode, Owner: have.Owner},
			After:         Attrs{Kind: want.Kind, Mode: want.Mode, Owner: owner, Target: want.Target},
			IsTransferred: step.Action == plan.Transfer,
			Text:          texts[want.Path],
		}
		if step.Action == plan.SetAttrs && plan.TimeDiffers(want, have) {
			change.Before.ModTime = have.ModTime
			change.After.ModTime = want.ModTime
		}
		changes = append(changes, change)
	}
	slices.SortFunc(changes[len(deleted):], func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes, nil
}

// smallFile is a file whose text may be shown.
type smallFile struct {
	destPath, sourcePath string
	have                 fstree.Kind
}

// smallFiles returns the first ones by path.
func smallFiles(todo plan.Plan, limits DiffLimits) []smallFile {
	var files []smallFile
	for step := range todo.Steps() {
		isSmall := max(step.Want.Size, step.Have.Size) <= limits.MaxSize
		if step.Transfers(fstree.File) && step.Have.Kind != fstree.Link && isSmall {
			files = append(files, smallFile{step.Want.Path, step.SourcePath, step.Have.Kind})
		}
	}
	slices.SortFunc(files, func(a, b smallFile) int { return cmp.Compare(a.destPath, b.destPath) })
	return files[:min(len(files), limits.MaxFiles)]
}

// readTexts returns, by path at the destination, the files that are text on both sides, and differ.
func readTexts(files []smallFile, source, dest fstree.Reader, maxSize int64) (map[string]*TextChange, error) {
	var sourcePaths, destPaths []string
	for _, file := range files {
		sourcePaths = append(sourcePaths, file.sourcePath)
		if file.have == fstree.File {
			destPaths = append(destPaths, file.destPath)
		}
	}
	newTexts, err := source.ReadHeads(sourcePaths, maxSize+1)
	if err != nil {
		return nil, err
	}
	oldTexts, err := dest.ReadHeads(destPaths, maxSize+1)
	if err != nil {
		return nil, err
	}

	texts := map[string]*TextChange{}
	for _, file := range files {
		before, hasBefore := oldTexts[file.destPath]
		after, hasAfter := newTexts[file.sourcePath]
		bothKnown := hasAfter && (hasBefore || file.have == fstree.Missing)
		if bothKnown && before != after && isText(before, maxSize) && isText(after, maxSize) {
			texts[file.destPath] = &TextChange{Before: before, After: after}
		}
	}
	return texts, nil
}

func isText(data string, maxSize int64) bool {
	return int64(len(data)) <= maxSize && utf8.ValidString(data) && !strings.Contains(data, "\x00")
}
