package transfer

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"time"

	"ferry.kube/internal/pick"
)

// commit puts a proved plan into effect. What the source lacks goes only after all else has arrived.
func (d *delivery) commit(existing, late []outfit) error {
	moves := pick.Where(d.plan.steps, func(s *step) bool { return s.moves })
	endsWithMoves := len(d.plan.removals)+len(late)+len(d.unlocked) == 0
	d.ordered = true
	d.meter.Say("putting the copy in place")
	d.log.Info("committing", "renames", len(moves))
	if err := d.dressInPlace(existing); err != nil {
		return err
	}
	if err := d.removeExtras(d.plan.obstacles); err != nil {
		return err
	}
	d.lastOrder = endsWithMoves && len(moves) == 1
	if err := d.move(moves); err != nil {
		return err
	}
	d.lastOrder, d.torn = endsWithMoves, ""
	if err := d.dest.remove(d.leftovers); err != nil {
		return err
	}
	if err := d.removeExtras(d.plan.removals); err != nil {
		return err
	}
	dressed := map[string]bool{}
	for _, o := range late {
		dressed[o.step.path] = true
	}
	if _, err := tolerate(d.dest.chmod(byMode(pick.Where(d.unlocked, func(e entry) bool { return !dressed[e.path] }), 0))); err != nil {
		return err
	}
	return d.dressInPlace(late)
}

// dressInPlace is dress for names that are in view, so that a cut may hide a change.
func (d *delivery) dressInPlace(outfits []outfit) error {
	err := d.dress(outfits)
	d.changed = d.changed || isCut(err)
	return err
}

func (d *delivery) removeExtras(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	d.changed = true
	if _, err := tolerate(d.dest.chmod(byMode(d.plan.condemned, ownerAll))); err != nil { // if a no matters, the removal fails
		return err
	}
	d.plan.condemned = nil // something else may take their names
	return d.dest.remove(paths)
}

// move puts staged entries in place.
func (d *delivery) move(steps []*step) error {
	renamed := pick.Where(steps, func(s *step) bool { return !s.stagedAway() }) // from there, mv would copy
	declined, err := tolerate(d.dest.move(renamed, d.policy.Force))
	if declined != nil {
		d.lastOrder = false
		err = d.salvage(renamed, declined)
	} else {
		d.changed = d.changed || len(renamed) > 0
	}
	for _, s := range pick.Where(steps, (*step).stagedAway) {
		if err == nil {
			err = d.overwrite(s)
		}
	}
	return err
}

// salvage finds out which renames were declined, and takes another way where there is one.
func (d *delivery) salvage(steps []*step, declined *declinedError) error {
	found, err := d.dest.stat(slices.Concat(pick.Each(steps, stagedPath), pick.Each(steps, func(s *step) string { return s.path })), false)
	if err != nil {
		d.changed = true // some may have been made
		return err
	}
	merges := map[string]bool{}
	for i, s := range steps {
		left, there := found[i].kind, found[len(steps)+i]
		switch {
		case left == missing && there.kind != missing && there.id != s.old.id:
			d.changed = true
		case err != nil: // only look on for changes
		case left == directory && there.kind == directory: // another task has made it in the meantime
			merges[s.path] = true
			d.leftovers = append(d.leftovers, s.staged)
		case !d.policy.Force && there.kind != missing: // it has appeared since the plan, and stays
			err = destinationChangedError(d.plan.display(s.path))
		case left == file && there.kind == file && declined.fixed:
			s.old = there
			err = d.overwrite(s)
		default:
			err = fmt.Errorf("cannot put %s in place: %w", d.plan.display(s.path), declined.err)
		}
	}
	if err != nil || len(merges) == 0 {
		return err
	}
	return d.move(pick.Where(d.plan.steps, func(s *step) bool { return merges[path.Dir(s.path)] }))
}

func (d *delivery) overwrite(s *step) error {
	name := d.plan.display(s.path)
	d.lastOrder = false
	if err := d.dest.open([]string{s.path}); err != nil {
		return fmt.Errorf("%s can be neither replaced nor written: %w", name, err)
	}
	// A mode that is meant to hide the new content must be there before it.
	d.policy.settle(s)
	if err := d.dressInPlace(pick.Where([]outfit{{step: &step{entry: s.entry, old: s.old}, have: s.old, want: s.entry, final: true}}, outfit.differs)); err != nil {
		return err
	}
	d.changed, d.torn, d.leftovers = true, name, append(d.leftovers, s.staged)
	if err := d.writeInPlace(s); err != nil {
		return err
	}
	d.torn = ""
	d.warn(name + " cannot be replaced, as it is mounted on its own or its directory is read-only; " +
		"it was written in place, which is not atomic, and keeps its mode and owner unless they are asked for")
	return nil
}

// writeInPlace reads the file back, as two tasks that write it at once leave a mix. The one that ends last sees that,
// and writes it again.
func (d *delivery) writeInPlace(s *step) error {
	const writes = 5
	for try := 1; ; try++ {
		began := time.Now()
		if err := d.dest.overwrite(s); err != nil {
			return err
		}
		mixed, err := d.isMixed(s)
		if err != nil || !mixed {
			return err
		}
		if try == writes {
			return errors.New("something else writes it at the same time; stop that, and run the task again")
		}
		time.Sleep(rand.N(min(time.Duration(try)*time.Since(began), 2*time.Second) + 1)) // or the two would meet again
	}
}

// isMixed holds only for a file that keeps what is written to it, and can be read. One in /proc or /sys does not.
func (d *delivery) isMixed(s *step) (bool, error) {
	digests := map[string]string{}
	err := d.dest.digests([]extent{{path: s.staged, size: s.size}, {path: s.path, size: s.size}}, func(path, digest string) { digests[path] = digest })
	if err != nil || digests[s.path] == "" || digests[s.path] == digests[s.staged] {
		return false, err
	}
	now, err := d.dest.stat([]string{s.path}, false)
	if err != nil {
		return false, err
	}
	isSetting := s.old.mayMisreport() && now[0].size == s.old.size && now[0].size != s.size
	return !isSetting, nil
}
