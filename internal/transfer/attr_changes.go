package transfer

import (
	"slices"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// attrChange is an entry's present mode, owner and time, and those that it shall have. have.Path is where it is now.
type attrChange struct {
	item       *item
	have, want fstree.Entry
	isLast     bool // no other change follows for this item
}

func (c attrChange) isNeeded() bool { return plan.AttrsDiffer(c.want, c.have) }

// attrChanges are a plan's changes of mode, owner and time, by when they are made. Each list has a directory after
// its entries.
type attrChanges struct {
	// inStage is for new entries, so that they appear complete.
	inStage []attrChange
	// beforeRenames is for the files and links that stay.
	beforeRenames []attrChange
	// afterRenames is for the directories that stay, and for what would lock the copy out of a new one.
	afterRenames []attrChange
}

// splitAttrChanges takes the listing of the stages, and the directories that the copy has unlocked.
func splitAttrChanges(
	items itemList, staged map[string]fstree.Entry, unlocked []fstree.Entry, user fstree.User,
) attrChanges {
	isUnlocked := map[string]bool{}
	for _, dir := range unlocked {
		isUnlocked[dir.Path] = true
	}
	var changes attrChanges
	for _, it := range slices.Backward(items) {
		if it.isStagedElsewhere() { // that file stays private
			continue
		}
		change := attrChange{item: it, have: it.Have, want: it.Want, isLast: true}
		switch {
		case it.Transfers(fstree.Dir):
			first, second := changesForNewDir(it, staged[it.stagePath], user)
			changes.inStage = appendIfNeeded(changes.inStage, first)
			changes.afterRenames = appendIfNeeded(changes.afterRenames, second)
		case it.Action == plan.Transfer:
			change.have = staged[it.stagePath]
			changes.inStage = appendIfNeeded(changes.inStage, change)
		case it.Want.Kind == fstree.Dir:
			if isUnlocked[it.Want.Path] {
				change.have.Mode |= fstree.OwnerAll
			}
			// The commit may change its time, which is therefore always set.
			change.have.ModTime = time.Time{}
			if it.ViaLink { // chown would change the link
				change.have.Path += "/."
			}
			changes.afterRenames = append(changes.afterRenames, change)
		default:
			changes.beforeRenames = appendIfNeeded(changes.beforeRenames, change)
		}
	}
	return changes
}

// changesForNewDir keeps a new directory open to the copy until it is in place.
func changesForNewDir(dir *item, staged fstree.Entry, user fstree.User) (inStage, afterRenames attrChange) {
	open := dir.Want
	open.Mode |= fstree.OwnerAll
	// Only who may write to a directory can give it a new parent.
	getsNewParent := dir.NeedsOwnRename && !dir.isOwnStage()
	if getsNewParent && !user.IgnoresModes() {
		open.Owner = fstree.NoOwner
	}
	inPlace := open
	inPlace.Owner = open.Owner.Or(staged.Owner)
	if getsNewParent { // on some file systems, that changes its time
		inPlace.ModTime = time.Time{}
	}

	afterRenames = attrChange{item: dir, have: inPlace, want: dir.Want, isLast: true}
	inStage = attrChange{item: dir, have: staged, want: open, isLast: !afterRenames.isNeeded()}
	return inStage, afterRenames
}

func appendIfNeeded(changes []attrChange, change attrChange) []attrChange {
	if change.isNeeded() {
		return append(changes, change)
	}
	return changes
}
