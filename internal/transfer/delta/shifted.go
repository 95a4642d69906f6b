package delta

import (
	"io"
	"slices"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/blockhash"
)

const (
	// maxRepeats is how often in a round the pairs that were found may be found again. Each match costs memory and a
	// request, and a few zeros of an old file would otherwise match all through a new one.
	maxRepeats = 256
	// maxRolledPerByte is how many bytes it is worth rolling through to save one from being sent.
	maxRolledPerByte = 64
)

// findShifted looks for blocks at every offset of what is not yet matched in the searched file.
//
// It finds only pairs of neighbours, as zsync does. One CRC has 32 bits, so among 100 blocks and 40 million offsets a
// false match would be the rule. A single block that it misses is a pair in the next round.
func (s *Search) findShifted(answer Answer, blocks []block) []Match {
	ranges := s.searchedGaps()
	if answer.Content == nil || !answer.Hash.Rolls() || sizeOf(ranges)/maxRolledPerByte > sizeOf(s.hashedGaps()) {
		return nil
	}
	var pairs [][2]block
	for i := range len(blocks) - 1 {
		first, second := blocks[i], blocks[i+1]
		if first.End() == second.Offset && first.Size == s.blockSize && second.Size == s.blockSize {
			pairs = append(pairs, [2]block{first, second})
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	finder := newPairFinder(answer, pairs)
	if s.step == cutting {
		finder.repeatsLeft = maxRepeats
	}
	for _, r := range ranges {
		if finder.search(r) != nil { // what cannot be read is sent, and the sender reports why
			break
		}
	}
	return finder.matches
}

func sizeOf(ranges []fstree.Range) (size int64) {
	for _, r := range ranges {
		size += r.Size
	}
	return size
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
	// filter has a bit set for each wanted pair. It saves a look-up in the map at nearly every byte.
	filter [filterBits / 64]uint64
	// buffers hold the bytes that leave the first block, pass from the second to the first, and enter the second.
	buffers [3][32 << 10]byte

	repeatsLeft int
	matches     []Match
}

func newPairFinder(answer Answer, pairs [][2]block) *pairFinder {
	blockSize := pairs[0][0].Size
	f := &pairFinder{
		content: answer.Content, blockSize: blockSize, wanted: map[pair][]int64{},
		summer: answer.Hash.NewSummer(), roller: answer.Hash.NewRoller(blockSize),
	}
	for _, blocks := range pairs {
		states := pair{f.roller.StateOf(blocks[0].sum), f.roller.StateOf(blocks[1].sum)}
		f.wanted[states] = append(f.wanted[states], blocks[0].Offset)
		word, bit := states.placeInFilter()
		f.filter[word] |= bit
	}
	return f
}

func (p pair) placeInFilter() (word blockhash.State, bit uint64) {
	mixed := (p.first + 3*p.second) % filterBits
	return mixed / 64, 1 << (mixed % 64)
}

func (f *pairFinder) isWanted(states pair) bool {
	word, bit := states.placeInFilter()
	return f.filter[word]&bit != 0 && f.wanted[states] != nil
}

// search jumps over each pair that it finds, so it rolls only through what is new.
func (f *pairFinder) search(r fstree.Range) error {
	last := r.End() - 2*f.blockSize
	for offset := r.Offset; offset <= last && len(f.wanted) > 0; offset += 2 * f.blockSize {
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
	f.matches = append(f.matches, match)
	isUnused := func(offset int64) bool { return offset >= match.End() }
	next := slices.IndexFunc(offsets, isUnused)
	switch {
	case next >= 0:
		f.wanted[states] = offsets[next:]
	case f.repeatsLeft > 0:
		f.repeatsLeft--
	default:
		// Another pair may share the bit, and is then left to the next round.
		delete(f.wanted, states)
		word, bit := states.placeInFilter()
		f.filter[word] &^= bit
	}
}
