package delta

import (
	"io"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/blockhash"
)

// findShifted looks for blocks at every offset of some ranges of the searched file.
//
// It finds only pairs of neighbours, as zsync does. One CRC has 32 bits, so among 100 blocks and 40 million offsets a
// false match would be the rule. A single block that it misses is a pair in the next round.
func findShifted(answer Answer, blocks []block, blockSize int64, ranges []fstree.Range) []Match {
	isPair := func(i int) bool {
		first, second := blocks[i], blocks[i+1]
		return first.End() == second.Offset && first.Size == blockSize && second.Size == blockSize
	}
	if answer.Content == nil || !answer.Hash.Rolls() {
		return nil
	}
	var finder *pairFinder
	for i := range len(blocks) - 1 {
		if !isPair(i) {
			continue
		}
		if finder == nil {
			finder = newPairFinder(answer, blockSize)
		}
		finder.want(blocks[i], blocks[i+1])
	}
	if finder == nil {
		return nil
	}
	for _, r := range ranges {
		if finder.search(r) != nil { // what cannot be read is sent, and the sender reports why
			break
		}
	}
	return finder.matches
}

// pair holds the states of two blocks that follow each other.
type pair struct{ first, second blockhash.State }

// filterBits makes the filter fit into a processor's cache.
const filterBits = 1 << 20

type pairFinder struct {
	content   io.ReaderAt
	blockSize int64
	summer    *blockhash.Summer
	roller    *blockhash.Roller

	wanted map[pair][]int64 // the offsets in the hashed file
	// filter has a bit set for each wanted first block. It saves a look-up in the map at nearly every byte.
	filter [filterBits / 64]uint64
	// buffers hold the bytes that leave the first block, pass from the second to the first, and enter the second.
	buffers [3][32 << 10]byte

	matches []Match
}

func newPairFinder(answer Answer, blockSize int64) *pairFinder {
	return &pairFinder{
		content: answer.Content, blockSize: blockSize, wanted: map[pair][]int64{},
		summer: answer.Hash.NewSummer(), roller: answer.Hash.NewRoller(blockSize),
	}
}

func (f *pairFinder) want(first, second block) {
	states := pair{f.roller.StateOf(first.sum), f.roller.StateOf(second.sum)}
	f.wanted[states] = append(f.wanted[states], first.Offset)
	f.filter[states.first%filterBits/64] |= 1 << (states.first % 64)
}

func (f *pairFinder) isWanted(states pair) bool {
	return f.filter[states.first%filterBits/64]&(1<<(states.first%64)) != 0 && f.wanted[states] != nil
}

// search jumps over each pair that it finds, so it rolls only through what is new.
func (f *pairFinder) search(r fstree.Range) error {
	last := r.End() - 2*f.blockSize
	for offset := r.Offset; offset <= last; offset += 2 * f.blockSize {
		states, err := f.statesAt(offset)
		for err == nil && offset < last && !f.isWanted(states) {
			var rolled int
			states, rolled, err = f.roll(states, offset, last)
			offset += int64(rolled)
		}
		if err != nil {
			return err
		}
		if f.isWanted(states) {
			f.addMatch(states, offset)
		}
	}
	return nil
}

func (f *pairFinder) statesAt(offset int64) (pair, error) {
	first, err := f.summer.Sum(io.NewSectionReader(f.content, offset, f.blockSize))
	if err != nil {
		return pair{}, err
	}
	second, err := f.summer.Sum(io.NewSectionReader(f.content, offset+f.blockSize, f.blockSize))
	return pair{f.roller.StateOf(first), f.roller.StateOf(second)}, err
}

// roll moves the pair on until it is wanted, has reached the last offset, or has used the buffers up.
func (f *pairFinder) roll(states pair, offset, last int64) (_ pair, rolled int, _ error) {
	count := int(min(int64(len(f.buffers[0])), last-offset))
	for i := range f.buffers {
		if n, err := f.content.ReadAt(f.buffers[i][:count], offset+int64(i)*f.blockSize); n < count {
			return states, 0, err
		}
	}
	roller, leaving, passing, entering := f.roller, f.buffers[0][:count], f.buffers[1][:count], f.buffers[2][:count]
	for i := range count {
		states.first = roller.Roll(states.first, leaving[i], passing[i])
		states.second = roller.Roll(states.second, passing[i], entering[i])
		if f.isWanted(states) {
			return states, i + 1, nil
		}
	}
	return states, count, nil
}

// addMatch takes the pairs that have the same content in turn. The last one stays wanted, for a file that repeats it.
func (f *pairFinder) addMatch(states pair, searchedOffset int64) {
	offsets := f.wanted[states]
	match := Match{fstree.Range{Offset: offsets[0], Size: 2 * f.blockSize}, searchedOffset - offsets[0]}
	for len(offsets) > 1 && offsets[0] < match.End() {
		offsets = offsets[1:]
	}
	f.wanted[states] = offsets
	f.matches = append(f.matches, match)
}
