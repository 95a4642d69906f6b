package transfer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/filestamp"
	"ferry.kube/internal/pick"
)

// contents reads the files of one side. A file that cannot be read has no digest and no text, which is no error.
type contents interface {
	// digests reports each file's SHA-256 in hex, as soon as it is known.
	digests(files []extent, found func(path, digest string)) error
	// stamps follows links. It also returns a time before the look, by the clock of this side.
	stamps(paths []string) ([]filestamp.Stamp, time.Time, error)
	// peek returns at most limit bytes of each file.
	peek(paths []string, limit int64) (map[string]string, error)
}

func digest(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := pour(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// extent is a file, or with prefix, its first size bytes.
type extent struct {
	path   string
	size   int64
	prefix bool
}

// digestBoth has the two sides work at the same time.
func digestBoth(from, to contents, sources, copies []extent, atSource, atDest func(path, digest string)) error {
	done := make(chan error)
	go func() {
		defer utilruntime.HandleCrash()
		done <- from.digests(sources, atSource)
	}()
	err := to.digests(copies, atDest)
	return cmp.Or(err, <-done)
}

// digestCache spares an attempt the hashing that an earlier one has done.
type digestCache map[string]digestOf

type digestOf struct {
	entry
	digest string
}

// get finds nothing for a file that has changed since.
func (c digestCache) get(e entry) string {
	if known := c[e.path]; known.entry == e {
		return known.digest
	}
	return ""
}

// wanted returns the files that have no digest yet, and the function that stores one.
func (c digestCache) wanted(files []entry) ([]extent, func(path, digest string)) {
	var extents []extent
	asked := map[string]*entry{}
	for i, e := range files {
		if c.get(e) == "" {
			extents, asked[e.path] = append(extents, extent{path: e.path, size: e.size}), &files[i]
		}
	}
	return extents, func(path, digest string) { c[path] = digestOf{*asked[path], digest} }
}

// comparer finds out which files and links at the destination are like their sources already.
type comparer struct{ sources, copies digestCache }

func newComparer() comparer { return comparer{digestCache{}, digestCache{}} }

func (c comparer) compare(from contents, dest observer, pairs []pair) error {
	var files, links []*pair
	for i := range pairs {
		switch p := &pairs[i]; {
		case p.want.kind != p.old.kind:
		case p.want.kind == link:
			links = append(links, p)
		case p.want.kind == file && (p.want.size == p.old.size || p.want.mayMisreport() && p.old.size <= smallFile):
			files = append(files, p)
		}
	}
	targets, err := dest.readLinks(pick.Each(links, func(p *pair) string { return p.want.path }))
	if err != nil {
		return err
	}
	for i, p := range links {
		p.same = targets[i] == p.want.target
	}
	originals := pick.Each(files, func(p *pair) entry { e := p.want; e.path = p.source; return e })
	sources, atSource := c.sources.wanted(originals)
	copies, atDest := c.copies.wanted(pick.Each(files, func(p *pair) entry { return p.old }))
	if err := digestBoth(from, dest, sources, copies, atSource, atDest); err != nil {
		return err
	}
	for i, p := range files {
		p.digest = c.sources.get(originals[i])
		p.same = p.digest != "" && p.digest == c.copies.get(p.old)
	}
	return nil
}
