package transfer

import (
	"archive/tar"
	"bytes"
	"fmt"
	"testing"

	"ferry.kube/tests/tree"
)

// record is a line of the container's listing.
func record(rawMode uint32, name string) string {
	return fmt.Sprintf("%x 3 0 0 1 2|2000-01-01 00:00:00|2000-01-01 00:00:00|%s//\n", rawMode, name)
}

const rawFile, rawDirectory, rawLink = 0o100644, 0o040755, 0o120777

func TestAListingCannotWriteOutsideTheDestination(t *testing.T) {
	t.Parallel()
	world := tree.Tree{"dest": tree.Dir, "outside": tree.Dir}
	dir := world.Write(t, t.TempDir())
	for _, listing := range []string{
		record(rawFile, "./../outside/x"),
		record(rawDirectory, "./..") + record(rawFile, "./../x"),
		record(rawFile, dir+"/outside/x"),
		record(rawLink, "./l") + record(rawFile, "./l/x"),
		record(rawLink, "./l") + record(rawDirectory, "./l") + record(rawFile, "./l/x"),
		record(rawDirectory, "./l") + record(rawLink, "./l") + record(rawFile, "./l/x"),
	} {
		for root, exclude := range map[string][]string{record(rawDirectory, "."): nil, "": {"listed level by level"}} {
			f := newFixture(t)
			f.exclude(exclude...)
			tree.Tree{"listing": tree.File(root + listing)}.Write(t, f.Bin)
			f.Replace("find", `/bin/cat "$PATH/listing"`)
			f.Replace("readlink", "echo "+dir+"/outside")
			f.Replace("cat", `case $1 in */x) printf new ;; *) exec "$real" "$@" ;; esac`)
			fail(t, "out of place")(f.download(t.TempDir()+"/", dir+"/dest"))
			world.Expect(t, tree.Read(t, dir))
		}
	}
}

func TestAnArchiveCannotWriteOutsideTheDestination(t *testing.T) {
	t.Parallel()
	dir := tree.Tree{"outside": tree.Dir}.Write(t, t.TempDir())
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, header := range []tar.Header{
		{Name: "../outside/x"}, {Name: "../../outside/x"}, {Name: dir + "/outside/x"},
		{Name: "./a", Typeflag: tar.TypeSymlink, Linkname: dir + "/outside"}, {Name: "./a/x"},
		{Name: "./b", Typeflag: tar.TypeLink, Linkname: "/etc/passwd"},
	} {
		succeed(t)(true, w.WriteHeader(&header))
	}
	succeed(t)(true, w.Close())
	f, files := newFixture(t), tree.Tree{"a": text, "b": text}
	tree.Tree{"archive": tree.File(archive.String())}.Write(t, f.Bin)
	f.Replace("tar", `cat "$PATH/archive"`)
	succeed(t)(f.download(files.Write(t, t.TempDir()), dir+"/dest"))
	want := files.Under("dest")
	want["outside"] = tree.Dir
	want.Expect(t, tree.Read(t, dir))
}

func TestAFileWithoutEndFails(t *testing.T) {
	t.Parallel()
	f, dest := newFixture(t), t.TempDir()
	f.Replace("cat", `case $1 in */f) exec "$real" /dev/zero ;; *) exec "$real" "$@" ;; esac`)
	fail(t, "claims to be small")(f.download(tree.Tree{"f": text}.Write(t, t.TempDir())+"/f", dest))
	tree.Tree{}.Expect(t, tree.Read(t, dest))
}
