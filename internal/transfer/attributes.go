package transfer

import (
	"errors"
	"fmt"
	"slices"
)

// outfit is a name's present mode and owner, and those that it shall have.
type outfit struct{ have, want entry }

// locked groups by mode the existing directories that their owner cannot write to, such as those of an
// earlier copy of a read-only tree. They are unlocked for the time of the copy.
func (p *plan) locked(plus uint32) map[uint32][]string {
	modes := map[uint32][]string{}
	for _, s := range p.where(isLocked) {
		modes[s.old.mode|plus] = append(modes[s.old.mode|plus], s.path)
	}
	return modes
}

func isLocked(s *step) bool { return s.old.kind == directory && s.old.mode&ownerAll != ownerAll }

// outfits splits the changes of mode and owner, children first. New names get theirs in the stage, so that
// they appear complete. Existing directories wait until after the commit, and so does what would lock us out.
func (d *delivery) outfits() (early, late []outfit) {
	for _, s := range slices.Backward(d.plan.steps) {
		have, want := s.old, s.entry
		if s.staged != "" {
			have = d.staged[s.staged]
		}
		if s.kind != directory {
			if !s.stagedAway() { // that one stays private
				early = append(early, outfit{have, want})
			}
			continue
		}
		want.mode |= have.mode & setGID // it is how a shared volume hands its group on
		if s.staged != "" {
			first := want
			first.mode |= ownerAll
			if s.moves && !s.stagedBeside() { // only who may write to a directory can give it a new parent
				first.owner = have.owner
			}
			early = append(early, outfit{have, first})
			have = first
		}
		have.mode |= ownerAll
		late = append(late, outfit{have, want})
	}
	return early, late
}

// dress sets modes before owners, since a root that may chown need not be allowed to chmod what it gave
// away. A file's set-ID bits come last: chown clears them, and under the wrong owner they are a hazard.
func (d *delivery) dress(outfits []outfit) error {
	modes, setIDs, owners := map[uint32][]string{}, map[uint32][]string{}, map[owner][]string{}
	for _, o := range outfits {
		mode := o.want.mode
		if o.want.kind == file && mode&(setUID|setGID) != 0 {
			setIDs[mode] = append(setIDs[mode], o.have.path)
			mode &^= setUID | setGID
		}
		if o.want.kind != link && o.have.mode != mode {
			modes[mode] = append(modes[mode], o.have.path)
		}
		if o.want.owner != nobody && o.want.owner != o.have.owner {
			owners[o.want.owner] = append(owners[o.want.owner], o.have.path)
		}
	}
	if err := d.chmod(modes); err != nil {
		return err
	}
	declined, err := tolerate(d.dest.chown(owners))
	if declined != nil && d.wantOwners {
		d.warn(fmt.Sprintf("the copy in %s does not have the source's owner, as the container does not permit that; "+
			"set no_preserve to use the container's user without this warning", d.plan.base))
	}
	if declined != nil || err != nil {
		return err
	}
	return d.chmod(setIDs)
}

func (d *delivery) chmod(modes map[uint32][]string) error {
	declined, err := tolerate(d.dest.chmod(modes))
	if declined != nil {
		d.warn(fmt.Sprintf("not every mode could be set in %s: %v", d.plan.base, declined))
	}
	return err
}

// tolerate tells a file system's no from a failure.
func tolerate(err error) (*declinedError, error) {
	if declined, ok := errors.AsType[*declinedError](err); ok {
		return declined, nil
	}
	return nil, err
}
