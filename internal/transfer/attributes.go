package transfer

import (
	"cmp"
	"fmt"
	"slices"

	"ferry.kube/internal/pick"
)

// outfit is a name's present mode and owner, and those that it shall have.
type outfit struct {
	step       *step
	have, want entry
	final      bool // no other follows for this step
}

func (o outfit) modeDiffers() bool  { return o.want.kind != link && o.have.mode != o.want.mode }
func (o outfit) ownerDiffers() bool { return o.want.owner.over(o.have.owner) != o.have.owner }
func (o outfit) differs() bool      { return o.modeDiffers() || o.ownerDiffers() }

func byMode(entries []entry, plus uint32) map[uint32][]string {
	modes := map[uint32][]string{}
	for _, e := range entries {
		modes[e.mode|plus] = append(modes[e.mode|plus], e.path)
	}
	return modes
}

// outfits splits the changes of mode and owner, children first. New names get theirs early, in the stage, so that
// they appear complete. Existing directories wait until after the commit, and so does what would lock us out.
func (d *delivery) outfits(staged map[string]entry) (early, existing, late []outfit) {
	unlocked := map[string]bool{}
	for _, e := range d.unlocked {
		unlocked[e.path] = true
	}
	add := func(to *[]outfit, o outfit) {
		if o.differs() {
			*to = append(*to, o)
		}
	}
	for _, s := range slices.Backward(d.plan.steps) {
		o := outfit{step: s, have: s.old, want: s.entry, final: true}
		switch {
		case s.stagedAway(): // that one stays private
		case s.arrives && s.kind == directory:
			first := outfit{step: s, have: staged[s.staged], want: s.entry}
			first.want.mode |= ownerAll
			// Only who may write to a directory can give it a new parent.
			if s.moves && !s.stagedBeside() && d.policy.user.capabilities&capDACOverride == 0 {
				first.want.owner = nobody
			}
			o.have, o.have.owner = first.want, first.want.owner.over(first.have.owner)
			first.final = !o.differs()
			add(&early, first)
			add(&late, o)
		case s.arrives:
			o.have = staged[s.staged]
			add(&early, o)
		case s.kind == directory:
			if unlocked[s.path] {
				o.have.mode |= ownerAll
			}
			if s.linked { // chown would take the link
				o.have.path += "/."
			}
			late = append(late, o)
		default:
			add(&existing, o)
		}
	}
	return early, existing, late
}

// dress sets modes before owners, since a root that may chown need not be allowed to chmod what it gave
// away. A file's set-ID bits come last: chown clears them, and under the wrong owner they are a hazard.
func (d *delivery) dress(outfits []outfit) error {
	modes, lastModes, owners, asked := map[uint32][]string{}, map[uint32][]string{}, map[owner][]string{}, map[owner][]string{}
	for _, o := range outfits {
		if o.want.kind == file && o.want.mode&setIDs != 0 {
			lastModes[o.want.mode] = append(lastModes[o.want.mode], o.have.path)
			o.want.mode &^= setIDs
		}
		if o.modeDiffers() {
			modes[o.want.mode] = append(modes[o.want.mode], o.have.path)
		}
		if o.ownerDiffers() {
			owners[o.want.owner] = append(owners[o.want.owner], o.have.path)
			asked[d.policy.asked] = append(asked[d.policy.asked], o.have.path)
		}
	}
	delete(asked, nobody)
	noMode, err := tolerate(d.dest.chmod(modes))
	if err != nil {
		return err
	}
	noOwner, err := tolerate(d.dest.chown(owners))
	if noOwner != nil {
		if d.plan.lostOwner = d.plan.lostOwner || d.policy.keepsOwners(); !d.policy.insists(file) {
			clear(lastModes)
		}
		_, err = tolerate(d.dest.chown(asked)) // that part may be permitted
	}
	if err != nil {
		return err
	}
	noLastMode, err := tolerate(d.dest.chmod(lastModes))
	if err != nil {
		return err
	}
	noMode = cmp.Or(noMode, noLastMode)
	if err := d.confirm(outfits, noMode, noOwner); err != nil || noMode == nil {
		return err
	}
	d.warn(fmt.Sprintf("not every mode could be set in %s: %v", d.plan.base, noMode))
	return nil
}

// confirm looks again at what was asked for, at what was there before, and at a source that is reported by
// itself. Some file systems ignore chmod and chown without a word.
func (d *delivery) confirm(outfits []outfit, noMode, noOwner *declinedError) error {
	outfits = pick.Where(outfits, func(o outfit) bool {
		return o.final && (d.policy.asked != nobody || d.policy.insists(o.want.kind) || !o.step.arrives || o.step == d.plan.root && noMode != nil)
	})
	found, err := d.dest.stat(pick.Each(outfits, func(o outfit) string { return o.have.path }), false)
	if err != nil {
		return err
	}
	for i, o := range outfits {
		s, got := o.step, found[i]
		d.changed = d.changed || !s.arrives && (got.mode != s.old.mode || got.owner != s.old.owner)
		switch {
		case err != nil: // only look on for changes
		case got.kind != s.kind:
			err = fmt.Errorf("%s was removed or replaced during the copy", d.plan.display(s.path))
		case d.policy.asked.over(got.owner) != got.owner:
			err = notSet(d.plan.display(s.path), "owner or group "+d.policy.asked.String(), noOwner)
		case d.policy.insists(s.kind) && got.mode != s.mode:
			err = notSet(d.plan.display(s.path), fmt.Sprintf("mode %04o", s.mode), noMode)
		}
		s.mode = got.mode
	}
	return err
}

func notSet(name, what string, why *declinedError) error {
	if why == nil {
		return fmt.Errorf("cannot give %s the %s: its file system ignores that; leave the option out", name, what)
	}
	return fmt.Errorf("cannot give %s the %s: %w", name, what, why.err)
}
