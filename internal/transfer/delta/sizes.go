package delta

import "math/bits"

const (
	// splitInto is how many blocks of the next round make one of this round. With four, the fewest programs find a
	// change.
	splitInto = 4
	// SmallestBlock is a page, which is the least that a database changes.
	SmallestBlock = 4 << 10
	// usualFirstBlock is large enough that hashing it takes longer than starting its programs.
	usualFirstBlock = 1 << 20
	// MinHole is the shortest run of zeros that a search finds. A hole costs a container two more requests.
	MinHole = 64 << 10

	// maxBlocks bounds a round, and so the memory of a search, at any size of file.
	maxBlocks = 1 << 16
)

// blockSizes are those of the first and the last round that cut a file. The first is the last times a power of
// splitInto.
type blockSizes struct{ first, last int64 }

func sizesForVersions(fileSize, minBlock int64) blockSizes {
	const minLastBlocks = 64
	last := max(powerOfTwoAtMost(min(minBlock, fileSize/minLastBlocks)), SmallestBlock)
	return sizesDownTo(last, fileSize)
}

func sizesForZeros(fileSize int64, isLocal bool) blockSizes {
	if isLocal {
		return blockSizes{first: growUntil(MinHole, fileSize/maxBlocks+1), last: MinHole}
	}
	return sizesDownTo(MinHole, fileSize)
}

// sizesDownTo gives the first round enough blocks that some can match, and leaves the second room to split them all.
func sizesDownTo(last, fileSize int64) blockSizes {
	const minFirstBlocks = 16
	first := last
	for first*splitInto <= min(usualFirstBlock, fileSize/minFirstBlocks) {
		first *= splitInto
	}
	return blockSizes{first: growUntil(first, fileSize/(maxBlocks/splitInto)), last: last}
}

func growUntil(blockSize, atLeast int64) int64 {
	for blockSize < atLeast {
		blockSize *= splitInto
	}
	return blockSize
}

func powerOfTwoAtMost(n int64) int64 { return int64(1) << bits.Len64(uint64(n)) >> 1 }
