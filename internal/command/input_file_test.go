package command

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"ferry.kube/tests/tree"
)

func writeAt(offset int64, data string) func(*os.File) error {
	return func(f *os.File) error {
		_, err := f.WriteAt([]byte(data), offset)
		return err
	}
}

func TestAnInputFileEndsOnlyIfItIsOneVersion(t *testing.T) {
	data := tree.Random(1, 1<<20)
	for name, c := range map[string]struct {
		change func(*os.File) error
		want   string // "" for a failure
	}{
		"untouched":        {func(*os.File) error { return nil }, data},
		"given a new mode": {func(f *os.File) error { return f.Chmod(0o600) }, data},
		"removed":          {func(f *os.File) error { return os.Remove(f.Name()) }, data},
		"grown":            {writeAt(1<<20, "more"), data + "more"},
		"emptied":          {func(f *os.File) error { return f.Truncate(0) }, ""},
		"cut further on":   {func(f *os.File) error { return f.Truncate(800_000) }, ""},
		"rewritten":        {writeAt(0, tree.Random(2, 1<<20)), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := tree.Tree{"f": tree.File(data)}.Write(t, t.TempDir()) + "/f"
			in, _, err := openInputFile(t.Context(), path)
			if err != nil {
				t.Fatal(err)
			}
			defer in.Close()
			var got strings.Builder
			_, _ = io.CopyN(&got, in, 500_000)
			writer, _ := os.OpenFile(path, os.O_WRONLY, 0)
			defer writer.Close()
			if err := c.change(writer); err != nil {
				t.Fatal(err)
			}
			_, err = io.Copy(&got, in)
			refused := errors.As(err, new(*InputChangedError)) && got.Len() < len(data)
			if c.want == "" && !refused || c.want != "" && (err != nil || got.String() != c.want) {
				t.Errorf("got %d bytes and %v", got.Len(), err)
			}
		})
	}
}

func TestThePartOfAnInputFileThatWasReadIsCheckedToo(t *testing.T) {
	for content, fails := range map[byte]bool{1: false, 2: true} {
		path := tree.Tree{"f": tree.File(tree.Random(1, 1<<20))}.Write(t, t.TempDir()) + "/f"
		in, _, err := openInputFile(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		defer in.Close()
		_, _ = io.CopyN(io.Discard, in, 100_000)
		_ = os.WriteFile(path, []byte(tree.Random(content, 1<<20)), 0o600)
		_, _ = io.CopyN(io.Discard, in, 100_000)
		if err := in.(*inputFile).verifyPartialRead(); (err != nil) != fails {
			t.Errorf("with the content %d: got %v", content, err)
		}
	}
}

// Each read becomes a frame of the stream, and small frames halve the speed.
func TestAnInputFileFillsEachRead(t *testing.T) {
	path := tree.Tree{"f": tree.File(tree.Random(1, 4<<20))}.Write(t, t.TempDir()) + "/f"
	in, _, err := openInputFile(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	buffer := make([]byte, 1<<20)
	for range 3 {
		if n, err := in.Read(buffer); n != len(buffer) || err != nil {
			t.Errorf("got %d bytes and %v", n, err)
		}
	}
}

// changeAtEnd runs change once, after the last byte was read and before the file is checked.
type changeAtEnd struct {
	io.Reader
	change func()
}

func (c *changeAtEnd) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if err != nil && c.change != nil {
		c.change()
		c.change = nil
	}
	return n, err
}

func TestAnInputFileThatWasCaughtHalfWrittenIsReadOn(t *testing.T) {
	path := tree.Tree{"f": tree.File("first half,")}.Write(t, t.TempDir()) + "/f"
	in, _, err := openInputFile(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	file := in.(*inputFile)
	finishWriting := func() { _ = os.WriteFile(path, []byte("first half, second half"), 0o600) }
	file.in.Reset(&changeAtEnd{file.file, finishWriting})
	if got, err := io.ReadAll(in); string(got) != "first half, second half" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}
