package transfer

import (
	"slices"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/blockhash"
	"ferry.kube/internal/transfer/delta"
	"ferry.kube/internal/transfer/scan"
)

// commonHash returns the most useful hash of blocks that both trees have, or "".
func (c *copier) commonHash() blockhash.Hash {
	for _, hash := range c.src.Tree.BlockHashes() {
		if slices.Contains(c.destDir.BlockHashes(), hash) {
			return hash
		}
	}
	return ""
}

// findLayouts returns for each file which of its parts are holes, are in its old version, or must be sent.
func (c *copier) findLayouts(files itemList) ([]delta.Layout, error) {
	zeros, err := c.findZeros(files.where(c.mayHaveHoles))
	if err != nil {
		return nil, err
	}
	toCompare, minBlock, err := c.chooseForDelta(files.where(c.mayReuse), zeros)
	if err != nil {
		return nil, err
	}
	old, err := c.findOldBlocks(toCompare, minBlock)
	if err != nil {
		return nil, err
	}
	layouts := make([]delta.Layout, len(files))
	for i, it := range files {
		layouts[i] = delta.NewLayout(it.Want.Size, zeros[it], old[it])
	}
	return layouts, nil
}

// matchesByFile has its matches as seen from the new files.
type matchesByFile map[*item][]delta.Match

// findZeros takes no CRC for a file that is read again. A block that only passed for zeros would do so every time.
func (c *copier) findZeros(files itemList) (matchesByFile, error) {
	hash := c.commonHash()
	if slices.ContainsFunc(files, func(it *item) bool { return it.isReadAgain }) {
		hash = blockhash.SHA256
	}
	_, isLocal := c.src.Tree.(fstree.Opener)
	searches := make([]fileSearch, len(files))
	for i, it := range files {
		searches[i] = fileSearch{Search: delta.NewZeroSearch(it.Want.Size, isLocal), hashedPath: it.SourcePath}
	}
	err := c.search(searcher{hash: hash, hashed: c.src.Tree, searched: zeroFiles{}}, searches)
	found := matchesByFile{}
	for i, it := range files {
		found[it] = searches[i].Matches()
	}
	return found, err
}

// findOldBlocks searches the version that is on this machine, whether that is the old one or the new one.
func (c *copier) findOldBlocks(files itemList, minBlock int64) (matchesByFile, error) {
	trees := searcher{hash: c.commonHash(), hashed: c.src.Tree, searched: c.dst.Tree}
	_, searchesSource := c.src.Tree.(fstree.Opener)
	if searchesSource {
		trees.hashed, trees.searched = trees.searched, trees.hashed
	}
	searches := make([]fileSearch, len(files))
	for i, it := range files {
		hashed := fstree.Extent{Path: it.SourcePath, Size: it.Want.Size}
		searched := fstree.Extent{Path: it.Want.Path, Size: it.Have.Size}
		if searchesSource {
			hashed, searched = searched, hashed
		}
		searches[i] = fileSearch{delta.NewSearch(hashed.Size, searched.Size, minBlock), hashed.Path, searched.Path}
	}
	err := c.search(trees, searches)
	found := matchesByFile{}
	for i, it := range files {
		found[it] = searches[i].Matches()
		if searchesSource {
			found[it] = delta.Reverse(found[it])
		}
	}
	return found, err
}

// search takes all files through their rounds together, so that they share the round trips.
func (c *copier) search(trees searcher, searches []fileSearch) error {
	for {
		searches = slices.DeleteFunc(slices.Clone(searches), fileSearch.IsFinished)
		if len(searches) == 0 {
			return nil
		}
		c.options.OnProgress(Progress{Phase: Searching})
		if err := trees.round(searches); err != nil {
			return err
		}
	}
}

type fileSearch struct {
	*delta.Search
	hashedPath, searchedPath string
}

// blockSummer is the part of fstree.BlockHasher that a search needs.
type blockSummer interface {
	BlockSums(blockhash.Hash, []fstree.FileRanges) ([][]blockhash.Sum, error)
}

// searcher answers the rounds of searches.
type searcher struct {
	hash             blockhash.Hash
	hashed, searched blockSummer
}

func (s searcher) round(searches []fileSearch) error {
	hashed := make([]fstree.FileRanges, len(searches))
	searched := make([]fstree.FileRanges, len(searches))
	for i, search := range searches {
		round := search.Round()
		hashed[i] = fstree.FileRanges{Path: search.hashedPath, Ranges: round.Hashed}
		searched[i] = fstree.FileRanges{Path: search.searchedPath, Ranges: round.Searched}
	}
	var hashedSums, searchedSums [][]blockhash.Sum
	sumHashed := func() (err error) {
		hashedSums, err = s.hashed.BlockSums(s.hash, hashed)
		return err
	}
	sumSearched := func() (err error) {
		searchedSums, err = s.searched.BlockSums(s.hash, searched)
		return err
	}
	if err := scan.Both(sumHashed, sumSearched); err != nil {
		return err
	}
	for i, search := range searches {
		s.record(search, delta.Answer{Hash: s.hash, Hashed: hashedSums[i], Searched: searchedSums[i]})
	}
	return nil
}

// record adds the searched file's content to an answer, if that can be had.
func (s searcher) record(search fileSearch, answer delta.Answer) {
	if opener, isLocal := s.searched.(fstree.Opener); isLocal {
		if content, err := opener.Open(search.searchedPath); err == nil {
			defer content.Close()
			answer.Content = content
		}
	}
	search.Record(answer)
}

// zeroFiles stands for a tree whose files hold only zeros.
type zeroFiles struct{}

func (zeroFiles) BlockSums(hash blockhash.Hash, files []fstree.FileRanges) ([][]blockhash.Sum, error) {
	summer, bySize := hash.NewSummer(), map[int64]blockhash.Sum{}
	sums := make([][]blockhash.Sum, len(files))
	for i, file := range files {
		for _, block := range file.Ranges {
			if _, isKnown := bySize[block.Size]; !isKnown {
				bySize[block.Size] = summer.SumOfZeros(block.Size)
			}
			sums[i] = append(sums[i], bySize[block.Size])
		}
	}
	return sums, nil
}
