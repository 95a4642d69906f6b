package transfer

import "ferry.kube/internal/filestamp"

// policy decides what a name at the destination shall be like.
type policy struct {
	rules
	upload bool
	umask  uint32
	user   identity
	asked  owner

	stampRules filestamp.Rules
}

// keepsOwners is tar's way. A download never takes an owner from a container.
func (p policy) keepsOwners() bool { return p.upload && !p.NoPreserve }

// owner returns the owner to set, and whether that falls short of the source's.
func (p policy) owner(at *pair, stays bool) (by owner, lost bool) {
	present := p.user.owner
	if stays {
		present = at.old.owner
	}
	if p.keepsOwners() && at.source != "" {
		by = p.asked.over(at.want.owner)
		if p.user.mayChown(present, by) {
			return by, false
		}
		lost = p.asked.uid == unset
	}
	if !stays && at.old.kind == file && at.want.kind == file { // the new inode would change hands otherwise
		for _, inherited := range []owner{at.old.owner, {unset, at.old.owner.gid}} {
			if by = p.asked.over(inherited); p.user.mayChown(present, by) {
				return by, lost
			}
		}
	}
	return p.asked, lost
}

// mode returns the mode to set. The option, if symbolic, changes the one that would be set without it.
// groupBit is the setgid bit that a directory has or inherits, by which a shared volume hands its group on.
func (p policy) mode(at *pair, stays, lostOwner bool, groupBit uint32) uint32 {
	want, old, asked := at.want, at.old, p.modes[at.want.kind]
	isDirectory := want.kind == directory
	mode := want.mode
	switch {
	case at.source == "":
		mode = 0o777 &^ p.umask
	case !p.NoPreserve || asked.preserve:
		// Under another owner than the source's, or from a container, a set-ID bit is a hazard.
		if !p.upload || !isDirectory && (lostOwner || p.NoPreserve) {
			mode &^= setIDs
		}
	case stays && (isDirectory || !p.upload):
		mode = old.mode
	case p.upload:
		mode &= 0o777 &^ p.umask
	case old.kind == want.kind:
		mode = old.mode &^ setIDs
	case isDirectory:
		mode = 0o777 &^ p.umask
	default:
		mode = 0o666 &^ p.umask
	}
	if isDirectory {
		mode |= groupBit
	}
	return asked.Apply(mode, isDirectory, p.umask)
}

// insists reports whether a mode was asked for, so that the task fails without it.
func (p policy) insists(k kind) bool { return p.modes[k].IsSet() || p.modes[k].preserve }
