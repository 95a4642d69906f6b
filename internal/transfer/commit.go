package transfer

import (
	"fmt"
	"path"
)

// commit puts staged entries in place.
func (d *delivery) commit(steps []*step) error {
	if len(steps) == 1 && steps[0].stagedAway() { // mv would copy from there
		return d.overwrite(steps[0])
	}
	d.renames += len(steps)
	declined, err := tolerate(d.dest.move(steps))
	if declined != nil {
		d.declined = true
		return d.salvage(steps, declined)
	}
	d.changed = d.changed || len(steps) > 0
	return err
}

// salvage finds out which renames were declined, and takes another way where there is one.
func (d *delivery) salvage(steps []*step, declined *declinedError) error {
	var paths []string
	for _, s := range steps {
		paths = append(paths, s.staged, s.path)
	}
	found, err := d.dest.stat(paths, false)
	if err != nil {
		return err
	}
	merges := map[string]bool{}
	for i, s := range steps {
		left, there := found[2*i].kind, found[2*i+1]
		switch {
		case left == missing && there.kind != missing && there.inode != s.old.inode:
			d.changed = true
		case err != nil: // only look on for changes
		case left == directory && there.kind == directory: // another task has made it in the meantime
			merges[s.path] = true
			d.plan.holders = append(d.plan.holders, s.staged)
		case left == file && there.kind == file && declined.fixed:
			err = d.overwrite(s)
		default:
			err = fmt.Errorf("cannot put %s in place: %w", d.display(s), declined.err)
		}
	}
	if err != nil {
		return err
	}
	return d.commit(d.plan.where(func(s *step) bool { return merges[path.Dir(s.path)] }))
}

func (d *delivery) overwrite(s *step) error {
	if err := d.dest.open(s.path); err != nil {
		return fmt.Errorf("%s can be neither replaced nor written: %w", d.display(s), err)
	}
	d.changed, d.plan.holders = true, append(d.plan.holders, s.staged)
	if err := d.dest.overwrite(s); err != nil {
		// Not wrapped, so that it is not judged as a lost stream, after which every file is whole.
		return fmt.Errorf("%s had to be written in place, and may now be incomplete: %s", d.display(s), err.Error())
	}
	d.warn(d.display(s) + " cannot be replaced, as it is mounted on its own or its directory is read-only; " +
		"it was written in place, which is not atomic, and keeps its mode and owner")
	return nil
}
