package transfer

import (
	"fmt"

	"ferry.kube/internal/pick"
)

// changedError names sources that are not like what was read of them.
type changedError []string

func (e changedError) Error() string {
	return fmt.Sprintf("each try found the copy of %s unlike its source, which changes while it is read or misreports its size; "+
		"stop what writes it, copy a snapshot, or exclude it", some(e))
}

// prove compares the destination's own account of the stages with the plan, and returns that account.
func (d *delivery) prove() (map[string]entry, error) {
	listing, err := d.dest.list(d.staging.all())
	if err != nil {
		return nil, err
	}
	staged := make(map[string]entry, len(listing))
	for _, e := range listing {
		staged[e.path] = e
	}
	for _, s := range d.plan.steps {
		if got := staged[s.staged]; s.arrives && (got.kind != s.kind || got.size != s.size) {
			return nil, fmt.Errorf("%s did not fully arrive: it is %v of %d bytes, not %v of %d",
				d.plan.display(s.path), got.kind, got.size, s.kind, s.size)
		}
	}
	return staged, d.verify(pick.Where(d.plan.arriving(file), func(s *step) bool { return s.suspect || d.policy.Verify == "checksum" }))
}

// verify compares by checksum. A source that has only grown, as a log does, passes.
func (d *delivery) verify(files []*step) error {
	sources, copies := map[string]string{}, map[string]string{}
	atSource := func(path, digest string) { sources[path] = digest }
	differs := func(s *step) bool { return copies[s.staged] == "" || copies[s.staged] != sources[s.source] }
	err := digestBoth(d.source, d.dest,
		pick.Each(files, func(s *step) extent { return extent{path: s.source, size: s.size} }),
		pick.Each(files, func(s *step) extent { return extent{path: s.staged, size: s.size} }),
		atSource, func(path, digest string) { copies[path] = digest })
	if err != nil {
		return err
	}
	// What an earlier attempt has left of a file that misreports its size may be no more than its beginning.
	mayHaveGrown := pick.Where(files, func(s *step) bool { return differs(s) && (!s.whole || !s.mayMisreport()) })
	prefixes := pick.Each(mayHaveGrown, func(s *step) extent { return extent{path: s.source, size: s.size, prefix: true} })
	if err := d.source.digests(prefixes, atSource); err != nil {
		return err
	}
	if unlike := pick.Where(files, differs); len(unlike) > 0 {
		return changedError(pick.Each(unlike, sourceOf))
	}
	for _, s := range files {
		s.digest = copies[s.staged]
	}
	return nil
}
