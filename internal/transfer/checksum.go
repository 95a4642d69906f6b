package transfer

import (
	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/scan"
)

// match is how much of its source a staged file is like, by checksum.
type match uint8

const (
	matchesNothing match = iota
	matchesPrefix
	matchesWhole
)

// checksums holds the digests of some staged files and of their sources, by path.
type checksums struct {
	ofSources, ofStages map[string]string
	isOfPrefix          map[*item]bool // of the source, only as much was hashed as is staged
}

// compareChecksums compares staged files with their sources, and sets their digests.
func compareChecksums(
	source, dest fstree.Reader, files itemList, histories map[*item]fstree.FileHistory,
) (map[*item]match, error) {
	sums := checksums{ofSources: map[string]string{}, ofStages: map[string]string{}, isOfPrefix: map[*item]bool{}}
	for _, it := range files {
		sums.isOfPrefix[it] = histories[it].Last.Size > it.Want.Size
	}
	// The source of a file that was built is not hashed twice. A stage with the earlier digest is that version.
	var unknown itemList
	for _, it := range files {
		if it.isBuilt && !it.isReadAgain && it.comparedDigest != "" && histories[it].Last == it.stamp {
			sums.ofSources[it.SourcePath] = it.comparedDigest
		} else {
			unknown = append(unknown, it)
		}
	}
	if err := scan.DigestBoth(sums.requestSources(source, unknown), sums.requestStages(dest, files)); err != nil {
		return nil, err
	}

	// A source may have grown just before it was hashed.
	mayHaveGrown := files.where(func(it *item) bool { return sums.differ(it) && !sums.isOfPrefix[it] })
	for _, it := range mayHaveGrown {
		sums.isOfPrefix[it] = true
	}
	again := sums.requestSources(source, mayHaveGrown)
	if err := source.Digests(again.Files, again.Found); err != nil {
		return nil, err
	}

	matches := map[*item]match{}
	for _, it := range files {
		it.Digest = sums.ofStages[it.stagePath]
		matches[it] = sums.match(it)
	}
	return matches, nil
}

func (c checksums) requestSources(source fstree.Reader, files itemList) scan.DigestRequest {
	request := scan.DigestRequest{Tree: source, Found: func(path, digest string) { c.ofSources[path] = digest }}
	for _, it := range files {
		extent := fstree.Extent{Path: it.SourcePath, Size: it.Want.Size, IsPrefix: c.isOfPrefix[it]}
		request.Files = append(request.Files, extent)
	}
	return request
}

func (c checksums) requestStages(dest fstree.Reader, files itemList) scan.DigestRequest {
	request := scan.DigestRequest{Tree: dest, Found: func(path, digest string) { c.ofStages[path] = digest }}
	for _, it := range files {
		request.Files = append(request.Files, fstree.Extent{Path: it.stagePath, Size: it.Want.Size})
	}
	return request
}

func (c checksums) differ(it *item) bool {
	staged := c.ofStages[it.stagePath]
	return staged == "" || staged != c.ofSources[it.SourcePath]
}

func (c checksums) match(it *item) match {
	switch {
	case c.differ(it):
		return matchesNothing
	case !c.isOfPrefix[it]:
		return matchesWhole
	case it.Want.Size < it.stamp.Size: // it was read shorter than it had been
		return matchesNothing
	default:
		return matchesPrefix
	}
}
