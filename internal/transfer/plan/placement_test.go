package plan

import (
	"errors"
	"fmt"
	"testing"

	"ferry.kube/internal/fstree"
)

func TestAFileWithoutANameCannotGoIntoADirectory(t *testing.T) {
	for to, found := range map[string]fstree.Kind{"D": fstree.Dir, "D/": fstree.Missing} {
		_, err := Place(SourceRoot{}, fstree.ParsePath(to), found)
		want := UnnamedSourceError{Dir: "D", Exists: found == fstree.Dir}
		if got, ok := errors.AsType[*UnnamedSourceError](err); !ok || *got != want {
			t.Errorf("%s: got %#v", to, err)
		}
	}
}

func TestPlace(t *testing.T) {
	aFile, aDir := SourceRoot{Name: "f"}, SourceRoot{Name: "d", IsDir: true}
	contents, unnamed := SourceRoot{Name: "d", IsDir: true, ContentsOnly: true}, SourceRoot{}
	const inTheWay = "the destination p/D is a file"
	for _, c := range []struct {
		from  SourceRoot
		to    string
		found fstree.Kind
		want  string
	}{
		{aFile, "p/D", fstree.Missing, "{p D}"},
		{aFile, "p/D", fstree.File, "{p D}"},
		{aFile, "p/D", fstree.Dir, "{p/D f}"},
		{aFile, "p/D/", fstree.Missing, "{p/D f}"},
		{aFile, "p/D/", fstree.File, inTheWay},
		{aFile, "p/..", fstree.Missing, "p/.. cannot be reached"},
		{aDir, "p/D", fstree.Missing, "{p D}"},
		{aDir, "p/D/", fstree.Missing, "{p D}"},
		{aDir, "p/D", fstree.Dir, "{p/D d}"},
		{aDir, "p/D", fstree.File, inTheWay},
		{contents, "p/D", fstree.Missing, "{p D}"},
		{contents, "p/D", fstree.Dir, "{p/D }"},
		{unnamed, "p/D", fstree.File, "{p D}"},
		{unnamed, "p/D", fstree.Dir, "the source has no name, and p/D/ names a directory"},
	} {
		at, err := Place(c.from, fstree.ParsePath(c.to), c.found)
		got := fmt.Sprint(at)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
