package delta

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/blockhash"
	"ferry.kube/tests/tree"
)

const kib, mib = 1 << 10, 1 << 20

// effort is what a search has asked of the container.
type effort struct{ rounds, blocks int }

// run answers a search from two files in memory.
func run(s *Search, hash blockhash.Hash, hashed, searched string, content io.ReaderAt) (asked effort) {
	summer := hash.NewSummer()
	sums := func(file string, blocks []fstree.Range) (sums []blockhash.Sum) {
		for _, block := range blocks {
			sum, _ := summer.Sum(strings.NewReader(file[block.Offset:block.End()]))
			sums = append(sums, sum)
		}
		return sums
	}
	for !s.IsFinished() {
		round := s.Round()
		asked.rounds++
		asked.blocks += len(round.Hashed)
		s.Record(Answer{hash, sums(hashed, round.Hashed), sums(searched, round.Searched), content})
	}
	return asked
}

func zerosOf(size int) string { return strings.Repeat("\x00", size) }

func findOld(old, edited string, hash blockhash.Hash, isUpload bool) ([]Match, effort) {
	hashed, searched := edited, old
	if isUpload {
		hashed, searched = old, edited
	}
	s := NewSearch(int64(len(hashed)), int64(len(searched)), 16*kib)
	asked := run(s, hash, hashed, searched, strings.NewReader(searched))
	if isUpload {
		return Reverse(s.Matches()), asked
	}
	return s.Matches(), asked
}

func findZeros(file string, isLocal bool) []Match {
	s := NewZeroSearch(int64(len(file)), isLocal)
	run(s, blockhash.CRC32, file, zerosOf(len(file)), nil)
	return s.Matches()
}

// build makes a file as a destination would, which has its first bytes already.
func build(layout Layout, old, edited string, staged int64) string {
	var file strings.Builder
	file.WriteString(edited[:staged])
	for _, segment := range layout.From(staged) {
		switch segment.Origin {
		case Sent:
			file.WriteString(edited[segment.Offset:segment.End()])
		case Reused:
			file.WriteString(old[segment.OldOffset : segment.OldOffset+segment.Size])
		case Hole:
			file.WriteString(zerosOf(int(segment.Size)))
		}
	}
	return file.String()
}

func TestWhatEachEditCosts(t *testing.T) {
	t.Parallel()
	old, other := tree.Random(1, 16*mib), tree.Random(2, 16*mib)
	for _, c := range []struct {
		name, edited string
		hash         blockhash.Hash
		maxSent      int64
		most         effort
	}{
		{"appended", old + other[:1000], blockhash.CKSum, 1000, effort{2, 9}},
		{"truncated", old[:2*mib+5], blockhash.CKSum, 0, effort{2, 17}},
		{"a few places", tree.Overwritten(old, 3, 16*kib), blockhash.CKSum, 48 * kib, effort{5, 60}},
		{"a place in each large block", tree.Overwritten(old, 100, 4*kib), blockhash.CKSum, 1600 * kib, effort{5, 700}},
		{"inserted", old[:999] + other[:100] + old[999:], blockhash.CKSum, 33 * kib, effort{5, 50}},
		{"inserted, with crc32", old[:999] + other[:100] + old[999:], blockhash.CRC32, 33 * kib, effort{5, 50}},
		{"inserted, at fixed offsets", old[:8*mib] + "x" + old[8*mib:], blockhash.MD5, 8*mib + 1, effort{5, 50}},
		{"cut", old[:5*mib+1] + old[9*mib:], blockhash.CKSum, 64 * kib, effort{5, 100}},
		{"the halves swapped", old[8*mib:] + old[:8*mib], blockhash.CKSum, 0, effort{2, 24}},
		{"one half new", old[:8*mib] + other[:8*mib], blockhash.CKSum, 8 * mib, effort{5, 50}},
		{"all new", other, blockhash.CKSum, 16 * mib, effort{2, 24}},
	} {
		for _, isUpload := range []bool{true, false} {
			matches, asked := findOld(old, c.edited, c.hash, isUpload)
			layout := NewLayout(int64(len(c.edited)), nil, matches)
			sent := layout.Bytes(Sent)
			if sent > c.maxSent || asked.rounds > c.most.rounds || asked.blocks > c.most.blocks {
				t.Errorf("%s, upload %v: %d bytes are sent, after %+v", c.name, isUpload, sent, asked)
			}
			if build(layout, old, c.edited, 0) != c.edited {
				t.Errorf("%s, upload %v: the file is wrong", c.name, isUpload)
			}
		}
	}
}

func TestAFileBuiltAfterRandomEditsIsRight(t *testing.T) {
	t.Parallel()
	var reused, total int64
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		old, _ := tree.Edited(random, tree.Random(byte(seed), random.IntN(2*mib)))
		edited, edits := tree.Edited(random, old)
		matches, _ := findOld(old, edited, blockhash.All()[seed%3], random.IntN(2) == 0)
		layout := NewLayout(int64(len(edited)), findZeros(edited, random.IntN(2) == 0), matches)
		if build(layout, old, edited, random.Int64N(int64(len(edited))+1)/2) != edited {
			t.Fatalf("seed %d: the file is wrong after %s", seed, edits)
		}
		reused += layout.Bytes(Reused)
		total += int64(len(edited))
	}
	if reused < total/2 {
		t.Errorf("only %d of %d bytes were reused", reused, total)
	}
}

func TestRunsOfZerosBecomeHoles(t *testing.T) {
	t.Parallel()
	data := tree.Random(1, 100*kib)
	for name, c := range map[string]struct {
		file    string
		maxSent int64
	}{
		"only zeros":       {zerosOf(5*mib + 1), 0},
		"data in between":  {zerosOf(7*mib+5) + data + zerosOf(9*mib), 3 * MinHole},
		"data in each MiB": {strings.Repeat(zerosOf(mib-10)+data[:10], 16), 16 * MinHole},
	} {
		for _, isLocal := range []bool{true, false} {
			layout := NewLayout(int64(len(c.file)), findZeros(c.file, isLocal), nil)
			if sent := layout.Bytes(Sent); sent > c.maxSent || build(layout, "", c.file, 0) != c.file {
				t.Errorf("%s, local %v: %d bytes are sent", name, isLocal, sent)
			}
		}
	}
}

// uniqueSums answers for files that have nothing in common, or only their blocks of the smallest size.
func uniqueSums(blocks []fstree.Range, first blockhash.Sum, equalUpTo int64) []blockhash.Sum {
	sums := make([]blockhash.Sum, len(blocks))
	for i, block := range blocks {
		if block.Size > equalUpTo {
			sums[i] = first + blockhash.Sum(i)
		}
	}
	return sums
}

func TestALargeFileWithNothingInCommonTakesOneRound(t *testing.T) {
	s := NewSearch(128*mib, 128*mib, 64*kib)
	round := s.Round()
	s.Record(Answer{Hashed: uniqueSums(round.Hashed, 1, 0), Searched: uniqueSums(round.Searched, 1000, 0)})
	if !s.IsFinished() || len(round.Hashed) != 2*maxSamples {
		t.Errorf("finished is %v after %d blocks", s.IsFinished(), len(round.Hashed))
	}
}

func TestNoRoundOutgrowsItsLimit(t *testing.T) {
	const size = 1 << 50
	for s := NewSearch(size, size, 4*kib); !s.IsFinished(); {
		round := s.Round()
		if len(round.Hashed) > maxBlocks {
			t.Fatalf("a round has %d blocks", len(round.Hashed))
		}
		s.Record(Answer{Hashed: uniqueSums(round.Hashed, 1, 4*kib), Searched: uniqueSums(round.Searched, 1<<32, 4*kib)})
	}
}

func TestAFewOldZerosAreNotReusedWithoutEnd(t *testing.T) {
	t.Parallel()
	old := tree.Random(1, 300*kib) + zerosOf(32*kib)
	edited := tree.Random(2, 1001) + old[:100*kib] + zerosOf(12*mib)
	matches, _ := findOld(old, edited, blockhash.CKSum, true)
	layout := NewLayout(int64(len(edited)), nil, matches)
	if len(layout) > 3*maxRepeats || layout.Bytes(Reused) < 90*kib || build(layout, old, edited, 0) != edited {
		t.Errorf("%d segments reuse %d bytes", len(layout), layout.Bytes(Reused))
	}
}

func TestAFileThatCannotBeReadEndsItsSearch(t *testing.T) {
	s := NewSearch(8*mib, 8*mib, 64*kib)
	s.Record(Answer{Searched: make([]blockhash.Sum, len(s.Round().Searched))})
	if !s.IsFinished() || len(s.Matches()) > 0 {
		t.Errorf("finished is %v, with %v", s.IsFinished(), s.Matches())
	}
}

func TestWhenASearchIsWorthwhile(t *testing.T) {
	far := Speeds{Link: 12e6, RoundTrip: 40 * time.Millisecond, Hashing: 180e6}
	file := func(size int64) Candidate { return Candidate{OldSize: size, NewSize: size} }
	large, small := []Candidate{file(128 * mib)}, file(3*mib)
	for _, c := range []struct {
		name   string
		speeds Speeds
		files  []Candidate
		want   []bool
	}{
		{"a large file, far", far, large, []bool{true}},
		{"a near link", Speeds{Link: 190e6, Hashing: 1500e6}, large, []bool{false}},
		{"a container with little CPU", Speeds{Link: 12e6, Hashing: 18e6}, large, []bool{false}},
		{"a small file does not pay for the round trips", far, []Candidate{small}, []bool{false}},
		{"but it can share them", far, append([]Candidate{small, file(mib)}, large...), []bool{true, false, true}},
		{"a small file on a slow link", Speeds{Link: 1e5, Hashing: 180e6}, []Candidate{small}, []bool{true}},
		{"a small old version", far, []Candidate{{OldSize: 2 * mib, NewSize: 128 * mib}}, []bool{false}},
		{"mostly holes", far, []Candidate{{OldSize: 128 * mib, NewSize: 128 * mib, Holes: 127 * mib}}, []bool{false}},
	} {
		if got := c.speeds.Worthwhile(c.files); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
