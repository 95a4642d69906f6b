package scan

import (
	"cmp"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// compareContents finds out which files and links at the destination are like their sources already.
func (c Comparer) compareContents(pairs []plan.Pair) error {
	var links, files []int
	for i := range pairs {
		want, have := &pairs[i].Want, &pairs[i].Have
		if want.Kind != have.Kind {
			continue
		}
		sizeSaysNothing := fstree.MayMisreportSize(want.Size) && have.Size <= fstree.SmallFileSize
		switch {
		case want.Kind == fstree.Link:
			links = append(links, i)
		case want.Kind != fstree.File:
		case c.Options.TrustTimes && want.Size == have.Size && fstree.SameTime(want.ModTime, have.ModTime):
			pairs[i].SameContent = true
		case want.Size == have.Size || sizeSaysNothing:
			files = append(files, i)
		}
	}
	targets, err := c.Dest.ReadLinks(wantedPaths(pairs, links))
	if err != nil {
		return err
	}
	for n, i := range links {
		pairs[i].SameContent = targets[n] == pairs[i].Want.Target
	}
	return c.compareFiles(pairs, files)
}

func (c Comparer) compareFiles(pairs []plan.Pair, indexes []int) error {
	sources := make([]fstree.Entry, len(indexes))
	copies := make([]fstree.Entry, len(indexes))
	for n, i := range indexes {
		sources[n] = pairs[i].Want
		sources[n].Path = pairs[i].SourcePath
		copies[n] = pairs[i].Have
	}
	cache := c.Digests
	if err := DigestBoth(cache.sources.request(c.Source, sources), cache.copies.request(c.Dest, copies)); err != nil {
		return err
	}
	for n, i := range indexes {
		digest := cache.sources.get(sources[n])
		pairs[i].Digest = digest
		pairs[i].SameContent = digest != "" && digest == cache.copies.get(copies[n])
	}
	return nil
}

// DigestRequest holds the arguments of a tree's Digests.
type DigestRequest struct {
	Tree  fstree.Reader
	Files []fstree.Extent
	Found func(path, digest string)
}

// DigestBoth has two trees hash their files at the same time.
func DigestBoth(source, dest DigestRequest) error {
	return Both(source.send, dest.send)
}

func (r DigestRequest) send() error { return r.Tree.Digests(r.Files, r.Found) }

// Both makes two calls at the same time, each to a tree of its own. If both fail, it returns the second's error.
func Both(first, second func() error) error {
	firstErr := make(chan error)
	go func() {
		defer utilruntime.HandleCrash()
		firstErr <- first()
	}()
	secondErr := second()
	return cmp.Or(secondErr, <-firstErr)
}

// DigestCache spares a copy's attempt the hashing that an earlier one has done.
type DigestCache struct{ sources, copies digestsByPath }

// NewDigestCache returns an empty cache.
func NewDigestCache() *DigestCache { return &DigestCache{digestsByPath{}, digestsByPath{}} }

// Len returns how many files have been hashed.
func (c *DigestCache) Len() int { return len(c.sources) + len(c.copies) }

type digestsByPath map[string]cachedDigest

type cachedDigest struct {
	of     fileVersion
	digest string
}

// fileVersion is the part of an entry that changes with a file's content. A large tree has two for each file.
type fileVersion struct {
	stamp   fstree.Stamp
	device  uint64
	modTime int64 // in Unix nanoseconds, for a file system whose ctime says nothing
}

func versionOf(file fstree.Entry) fileVersion {
	return fileVersion{file.Stamp(), file.ID.Device, file.ModTime.UnixNano()}
}

// get returns "" for a file that has changed since it was hashed.
func (d digestsByPath) get(file fstree.Entry) string {
	if cached := d[file.Path]; cached.of == versionOf(file) {
		return cached.digest
	}
	return ""
}

// request asks for the files that have no digest yet, and stores the answers.
func (d digestsByPath) request(tree fstree.Reader, files []fstree.Entry) DigestRequest {
	var extents []fstree.Extent
	indexes := map[string]int{}
	for i, file := range files {
		if d.get(file) == "" {
			extents = append(extents, fstree.Extent{Path: file.Path, Size: file.Size})
			indexes[file.Path] = i
		}
	}
	store := func(path, digest string) { d[path] = cachedDigest{versionOf(files[indexes[path]]), digest} }
	return DigestRequest{Tree: tree, Files: extents, Found: store}
}
