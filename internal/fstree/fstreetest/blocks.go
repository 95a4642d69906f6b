package fstreetest

import (
	"io"
	"strings"
	"testing"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/blockhash"
	"ferry.kube/tests/tree"
)

func needsBlocks(t *testing.T, underTest fstree.BlockHasher) {
	t.Helper()
	if len(underTest.BlockHashes()) == 0 {
		t.Skip("this tree has no hashes of blocks")
	}
}

func testBlockSums(t *testing.T, underTest fstree.Tree) {
	needsBlocks(t, underTest)
	content := tree.Random(1, 3<<20)
	enter(t, underTest, tree.Tree{"-a b": tree.File(content)})
	ranges := []fstree.Range{
		{Offset: 7, Size: 100}, {Offset: 107, Size: 2<<20 + 1}, {Size: 5}, {Offset: 3<<20 - 1, Size: 9},
	}
	for _, hash := range underTest.BlockHashes() {
		var want []blockhash.Sum
		for _, r := range ranges {
			sum, err := hash.NewSummer().Sum(io.NewSectionReader(strings.NewReader(content), r.Offset, r.Size))
			must(t, err)
			want = append(want, sum)
		}
		files := []fstree.FileRanges{{Path: "absent", Ranges: ranges}, {Path: "-a b", Ranges: ranges}}
		got, err := underTest.BlockSums(hash, files)
		must(t, err)
		equal(t, string(hash), got, [][]blockhash.Sum{nil, want})
	}
}

func testReadRanges(t *testing.T, source fstree.Source) {
	needsBlocks(t, source)
	content := tree.Random(1, 3<<20)
	enter(t, source, tree.Tree{"-a b": tree.File(content)})
	ranges := []fstree.Range{{Offset: 7, Size: 2 << 20}, {Offset: 3<<20 - 2, Size: 9}}
	var got [2]strings.Builder
	files := []fstree.FileRanges{{Path: "absent", Ranges: ranges}, {Path: "-a b", Ranges: ranges}}
	sink := func(chunk fstree.Chunk) (int64, error) { return io.Copy(&got[chunk.File], chunk.Data) }
	must(t, source.ReadRanges(files, sink))
	if got[0].Len() > 0 || got[1].String() != content[7:7+2<<20]+content[3<<20-2:] {
		t.Errorf("got %d and %d bytes", got[0].Len(), got[1].Len())
	}
}

func testFills(t *testing.T, dest fstree.Destination) {
	needsBlocks(t, dest)
	dir := enter(t, dest, tree.Tree{"-old": tree.File("0123456789")})
	chunks := []fstree.Chunk{
		{Fill: fstree.Fill{Range: fstree.Range{Size: 2}}},
		{Offset: 2, Fill: fstree.Fill{Path: "-old", Range: fstree.Range{Offset: 3, Size: 4}}},
		{Offset: 6, Data: strings.NewReader("new")},
		{Offset: 9, Fill: fstree.Fill{Range: fstree.Range{Size: 1}}},
		{Offset: 10, Fill: fstree.Fill{Path: "absent", Range: fstree.Range{Size: 4}}},
	}
	files := []fstree.FileWrite{{Path: "-new", Mode: 0o600, HasFills: true}}
	must(t, dest.Writer().WriteFiles(files, func(int64) {}, func(sink fstree.Sink) error {
		for _, chunk := range chunks {
			if _, err := sink(chunk); err != nil {
				return err
			}
		}
		return nil
	}))
	equal(t, "the file", tree.Read(t, dir)["-new"], private("\x00\x003456new\x00"))
}
