package podfs

import (
	"archive/tar"
	"bytes"
	"io"
	"maps"
	"strings"
	"testing"

	"ferry.kube/internal/fstree"
)

// unpackTwo wants the files ./a and ./b. It returns the content of those that count as received, by their index.
func unpackTwo(t *testing.T, archive []byte) map[int]string {
	t.Helper()
	stored := map[int]string{}
	d := &downloader{sink: func(chunk fstree.Chunk) (int64, error) {
		if _, isRepeated := stored[chunk.File]; isRepeated {
			t.Errorf("file %d came twice", chunk.File)
		}
		content, err := io.ReadAll(chunk.Data)
		stored[chunk.File] = string(content)
		return int64(len(content)), err
	}}
	sizes := map[*download]int64{}
	wanted := map[string]*download{"./a": {}, "./b": {index: 1}}
	if err := d.unpack(bytes.NewReader(archive), wanted, sizes); err != nil {
		t.Errorf("only the sink may fail, but got %v", err)
	}
	received := map[int]string{}
	for file, size := range sizes {
		received[file.index] = stored[file.index]
		if size != int64(len(stored[file.index])) || size > fstree.SmallFileSize {
			t.Errorf("file %d has %d bytes, and counts as %d", file.index, len(stored[file.index]), size)
		}
	}
	return received
}

// The archive is built from members like "0./a=content", which begin with their type. Random bytes would not get past
// a header's checksum.
func FuzzArchives(f *testing.F) {
	f.Add("0./a=first|0b=|0./a=again", uint16(0))
	f.Add("2./a=|0../b=outside|0/b=absolute|1b=", uint16(0))
	f.Add("0a=whole|0b=cut short", uint16(510))
	f.Fuzz(func(t *testing.T, members string, lost uint16) {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		want, ends := map[int]string{}, map[int]int{}
		for member := range strings.SplitSeq(members, "|") {
			name, content, _ := strings.Cut(member, "=")
			if name == "" || name[0] < tar.TypeReg || name[0] > tar.TypeCont {
				continue
			}
			if writer.WriteHeader(&tar.Header{Typeflag: name[0], Name: name[1:], Size: int64(len(content))}) != nil {
				return
			}
			_, _ = io.WriteString(writer, content) // only a file takes it
			index, isWanted := map[string]int{"0a": 0, "0./a": 0, "0b": 1, "0./b": 1}[name]
			if isWanted && ends[index] == 0 {
				want[index], ends[index] = content, archive.Len()
			}
		}
		_ = writer.Flush()
		length := max(0, archive.Len()-int(lost))
		maps.DeleteFunc(want, func(index int, _ string) bool { return ends[index] > length })
		if got := unpackTwo(t, archive.Bytes()[:length]); !maps.Equal(got, want) {
			t.Errorf("%q without %d bytes: got %#v, want %#v", members, lost, got, want)
		}
	})
}
