package transfer

import (
	"ferry.kube/internal/filestamp"
	"ferry.kube/internal/pick"
)

// match is how much of its source a staged file is like, by checksum.
type match uint8

const (
	matchesNothing match = iota
	matchesBeginning
	matchesWhole
)

// verify also sets the digest of each file.
func (d *delivery) verify(files []*step, histories map[*step]filestamp.History) (map[*step]match, error) {
	sources, copies, prefixes := map[string]string{}, map[string]string{}, map[string]bool{}
	atSource := func(path, digest string) { sources[path] = digest }
	differs := func(s *step) bool { return copies[s.staged] == "" || copies[s.staged] != sources[s.source] }
	asSource := func(s *step) extent { return extent{path: s.source, size: s.size, prefix: prefixes[s.source]} }
	for _, s := range files {
		prefixes[s.source] = histories[s].Last.Size > s.size
	}
	err := digestBoth(d.source, d.dest, pick.Each(files, asSource),
		pick.Each(files, func(s *step) extent { return extent{path: s.staged, size: s.size} }),
		atSource, func(path, digest string) { copies[path] = digest })
	if err != nil {
		return nil, err
	}
	mayHaveGrown := pick.Where(files, func(s *step) bool { return differs(s) && !prefixes[s.source] })
	for _, s := range mayHaveGrown {
		prefixes[s.source] = true
	}
	if err := d.source.digests(pick.Each(mayHaveGrown, asSource), atSource); err != nil {
		return nil, err
	}
	matches := map[*step]match{}
	for _, s := range files {
		s.digest = copies[s.staged]
		switch {
		case differs(s):
		case !prefixes[s.source]:
			matches[s] = matchesWhole
		case s.size >= s.before.Size: // else it was read shorter than it had been
			matches[s] = matchesBeginning
		}
	}
	return matches, nil
}
