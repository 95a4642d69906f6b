package plan

import (
	"path"
	"slices"

	"ferry.kube/internal/fstree"
)

// Build plans a copy. It leaves the comparison as it is.
func Build(comparison Comparison, options Options) (Plan, error) {
	toDelete := deletable(comparison.Extras)
	b := &builder{
		Comparison: comparison, options: options, setGIDBits: setGIDBits(comparison.Pairs),
		toDelete: map[string]bool{}, dirUses: map[string]dirUse{},
		plan: Plan{placement: comparison.Placement},
	}
	for _, entry := range toDelete {
		b.toDelete[entry.Path] = true
	}
	if err := b.addSteps(); err != nil {
		return Plan{}, err
	}
	b.addDeletions(toDelete)
	b.restoreDirTimes()
	b.addExistingDirs()
	b.addLockedDirs()
	if err := b.checkMounts(); err != nil {
		return Plan{}, err
	}
	if err := b.checkSearchable(); err != nil {
		return Plan{}, err
	}
	return b.plan, nil
}

// builder holds a plan while it is made.
type builder struct {
	Comparison
	options    Options
	setGIDBits []uint32 // by pair
	toDelete   map[string]bool
	dirUses    map[string]dirUse
	plan       Plan
}

// dirUse is how much a plan depends on a directory's write permission.
type dirUse uint8

const (
	unchanged    dirUse = iota
	prefersWrite        // its files could be written in place instead
	needsWrite
)

func (b *builder) useDirOf(entryPath string, use dirUse) {
	dir := path.Dir(entryPath)
	b.dirUses[dir] = max(b.dirUses[dir], use)
}

func (b *builder) addSteps() error {
	for i := range b.Pairs {
		step, err := b.stepFor(i)
		if err != nil {
			return err
		}
		step.Want.ModTime = b.timeFor(step, i)
		if step.Action == Keep && AttrsDiffer(step.Want, step.Have) {
			step.Action = SetAttrs
		}
		if i == b.Root {
			b.plan.root = step
		}
		if step.Action != Keep || hasDirTime(step) {
			b.plan.steps = append(b.plan.steps, step)
		}
	}
	slices.Sort(b.plan.obstacles)
	return nil
}

// stepFor returns a step whose action is Transfer, or else Keep with the mode and owner that the entry shall have.
func (b *builder) stepFor(index int) (Step, error) {
	pair := &b.Pairs[index]
	step := Step{
		Want: pair.Want, Have: pair.Have, SourcePath: pair.SourcePath, Digest: pair.Digest, ViaLink: pair.ViaLink,
	}
	if Conflicts(step.Want.Kind, step.Have.Kind) {
		if b.options.IgnoreExisting || !b.toDelete[step.Want.Path] {
			return Step{}, b.conflictAt(pair)
		}
		b.plan.obstacles = append(b.plan.obstacles, step.Want.Path)
		step.Have = fstree.Entry{}
	}

	if b.isUnfinished(step) {
		meant := b.UnfinishedDirs[step.Want.Path]
		step.Want.Mode = meant.Mode
		step.Want.Owner = meant.Owner
		return step, nil
	}

	// The base keeps its own mode and owner, and so do the directories on the way from there to the root.
	isOutsideCopy := index == 0 || index < b.Root
	isLeftAlone := step.Have.Kind != fstree.Missing && (b.options.IgnoreExisting || isOutsideCopy)
	if isLeftAlone || step.Want.Kind == fstree.Special {
		step.Want = step.Have
		step.Want.Path = pair.Want.Path
		return step, nil
	}

	if pair.SameContent || step.Have.Kind == fstree.Dir {
		if want, canStay := b.attrsForExisting(index); canStay {
			step.Want = want
			return step, nil
		}
	}
	return b.asTransfer(step, index), nil
}

// isUnfinished reports whether a step is for a directory that an interrupted commit has made.
func (b *builder) isUnfinished(step Step) bool {
	_, isListed := b.UnfinishedDirs[step.Want.Path]
	return isListed && step.Want.Kind == fstree.Dir && step.Have.Kind == fstree.Dir
}

// attrsForExisting is for an entry whose content is right. canStay is false if only a new file can get the mode or
// the owner.
func (b *builder) attrsForExisting(index int) (want fstree.Entry, canStay bool) {
	have, user := b.Pairs[index].Have, b.Dest.User
	want, _ = b.withAttrs(index, true)
	want.Size = have.Size
	if !AttrsDiffer(want, have) {
		return want, true
	}
	if b.Dest.Mounts.ReadOnlyMount(want.Path) == "" {
		mayChmod := want.Mode == have.Mode || user.MayChmod(have)
		if want.Kind == fstree.Link || (want.Kind == fstree.Dir && mayChmod) {
			return want, true
		}
		if want.Kind == fstree.File && b.canReplace(index) {
			return want, mayChmod && user.MayChown(have.Owner, want.Owner)
		}
	}
	inPlace := b.options.InPlace(want, have)
	if inPlace.Mode != want.Mode {
		b.plan.unchangeableModes = append(b.plan.unchangeableModes, want.Path)
	}
	return inPlace, true
}

func (b *builder) asTransfer(step Step, index int) Step {
	want, losesOwner := b.withAttrs(index, false)
	if losesOwner {
		b.plan.losesOwner = true
	}
	step.Action = Transfer
	step.Want = want
	step.NeedsOwnRename = b.Pairs[b.Pairs[index].Parent].Have.Kind == fstree.Dir

	use := needsWrite
	if want.Kind == fstree.File && step.Have.Kind == fstree.File && b.Dest.User.MayWrite(step.Have) {
		use = prefersWrite
	}
	b.useDirOf(want.Path, use)
	return step
}

func (b *builder) addDeletions(toDelete []fstree.Entry) {
	for _, entry := range toDelete {
		_, isObstacle := slices.BinarySearch(b.plan.obstacles, entry.Path)
		goesWithParent := b.toDelete[path.Dir(entry.Path)]
		if !isObstacle && !goesWithParent {
			b.plan.deletions = append(b.plan.deletions, entry.Path)
		}
		b.useDirOf(entry.Path, needsWrite)
	}
}

func (b *builder) addExistingDirs() {
	if b.plan.IsEmpty() {
		return
	}
	for _, pair := range b.Pairs[1:] {
		if pair.Want.Kind != fstree.Dir || pair.Have.Kind != fstree.Dir {
			continue
		}
		dir := pair.Have
		if pair.IsFollowedLink {
			dir.Path += "/."
		}
		b.plan.existingDirs = append(b.plan.existingDirs, dir)
	}
}
