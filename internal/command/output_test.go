package command

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"ferry.kube/tests/tree"
)

func TestBothOutputsShareTheLimit(t *testing.T) {
	stdout, stderr := newCaptures()
	piece := []byte(tree.Random(1, MaxOutput/1024))
	for range 1023 {
		_, _ = stdout.Write(piece)
	}
	if _, err := stderr.Write(piece); err != nil || stdout.String() != strings.Repeat(string(piece), 1023) {
		t.Errorf("at the limit, the output differs, or the error is %v", err)
	}
	_, err := stderr.Write([]byte{0})
	if !errors.Is(err, ErrOutputTooLarge) || stdout.String() != string(piece[:keptOnOverflow]) {
		t.Errorf("past the limit, %d bytes are kept, and the error is %v", len(stdout.String()), err)
	}
}

func TestAnOutputFileGoesThroughLinks(t *testing.T) {
	before := tree.Tree{"d": tree.Dir, "d/ahead": tree.Link("../new"), "loop": tree.Link("loop")}
	dir := before.Write(t, t.TempDir())
	for _, name := range []string{"loop", "d", "absent/"} {
		if _, err := createOutputFile(dir + "/" + name); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	before.Expect(t, tree.Read(t, dir))
	f, err := createOutputFile(dir + "/d/ahead")
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(f, "text")
	err = f.commit()
	f.discard()
	if after := tree.Read(t, dir); err != nil || len(after) != 4 || after["new"].Data != "text" {
		t.Errorf("got %v and %v", err, after)
	}
}

func TestOutputThatCannotBePutInPlaceIsKept(t *testing.T) {
	dest := t.TempDir() + "/out"
	f, err := createOutputFile(dest)
	if err != nil || os.Mkdir(dest, 0o700) != nil {
		t.Fatal(err)
	}
	fmt.Fprint(f, "text")
	_, kept, _ := strings.Cut(fmt.Sprint(f.commit()), "the output is in ")
	f.discard()
	if data, err := os.ReadFile(kept); string(data) != "text" {
		t.Errorf("got %q and %v", data, err)
	}
}
