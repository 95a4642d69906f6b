package transfer

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"ferry.kube/tests/tree"
)

// record is a line of the container's listing.
func record(rawMode uint32, name string) string {
	return fmt.Sprintf("%x 3 0 0 1 2 0 2000-01-01 00:00:00.000000000 +0000|%s//\n", rawMode, name)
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
			f.Exclude = exclude
			tree.Tree{"listing": tree.File(root + listing)}.Write(t, f.bin)
			f.replace("find", `/bin/cat "$PATH/listing"`)
			f.replace("readlink", "echo "+dir+"/outside")
			f.replace("cat", `case $1 in */x) printf new ;; *) exec "$real" "$@" ;; esac`)
			refuse(t, "out of place")(f.pull(t.TempDir()+"/", dir+"/dest"))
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
	tree.Tree{"archive": tree.File(archive.String())}.Write(t, f.bin)
	f.replace("tar", `cat "$PATH/archive"`)
	succeed(t)(f.pull(files.Write(t, t.TempDir()), dir+"/dest"))
	want := files.Under("dest")
	want["outside"] = tree.Dir
	want.Expect(t, tree.Read(t, dir))
}

func TestAFileWithoutEndFails(t *testing.T) {
	t.Parallel()
	f, dest := newFixture(t), t.TempDir()
	f.replace("cat", `case $1 in */f) exec "$real" /dev/zero ;; *) exec "$real" "$@" ;; esac`)
	refuse(t, "claims to be small")(f.pull(tree.Tree{"f": text}.Write(t, t.TempDir())+"/f", dest))
	tree.Tree{}.Expect(t, tree.Read(t, dest))
}

func FuzzListing(f *testing.F) {
	f.Add(record(rawDirectory, ".") + record(rawDirectory, "./d") + record(rawFile, "./d/a b\n") + record(rawLink, "./l"))
	f.Add(record(rawDirectory, ".") + record(rawLink, "./l") + record(rawFile, "./l/../../x"))
	f.Fuzz(func(t *testing.T, output string) {
		var listing []entry
		err := readListing(strings.NewReader(output), func(e entry) error {
			e.path = strings.TrimPrefix(e.path, "./")
			listing = append(listing, e)
			return nil
		})
		m, refused := newManifest(listing, "source", func(string) {})
		if err != nil || refused != nil {
			return
		}
		dirs := pathsOf(directory, m)
		for _, e := range m[1:] {
			if full := path.Join("/dest", e.path); full != "/dest/"+e.path || !slices.Contains(dirs, path.Dir(e.path)) || e.size < 0 {
				t.Errorf("%+v was accepted", e)
			}
		}
	})
}

func FuzzReplies(f *testing.F) {
	const nonce = "NONCE"
	f.Add("data\036NONC", "0 ", uint8(200))
	f.Add("", "1 cat: No such file or directory", uint8(9))
	f.Fuzz(func(t *testing.T, output, verdict string, cutAt uint8) {
		if strings.Contains(output+verdict, "\036"+nonce) {
			return
		}
		whole := output + "\036" + nonce + verdict + "\036" + nonce
		sent := whole[:min(len(whole), int(cutAt))]
		var got []byte
		err := newReplyReader(iotest.OneByteReader(strings.NewReader(sent)), nonce).read(request{output: func(r io.Reader) (err error) {
			got, err = io.ReadAll(r)
			return err
		}})
		if err == nil && (sent != whole || string(got) != output) || err != nil && sent == whole && verdict == "0 " {
			t.Errorf("%q gave %q and %v", sent, got, err)
		}
	})
}

func FuzzSystemTexts(f *testing.F) {
	f.Add("36 35 98:0 / /a\\040b ro,noatime - ext4 /dev/root rw\n")
	f.Add("Uid:\t1\t2\t3\t4\nGid:\t5\t6\t7\t8\nGroups:\t9 10\nCapEff:\t0b\n")
	f.Add("app:x:1000:1000::/:/bin/sh\r\n" + strings.Repeat("a", 64) + "  ./name\n")
	f.Fuzz(func(t *testing.T, output string) {
		if table := parseMounts("/", output); len(table.readOnly) > strings.Count(output, "\n")+1 {
			t.Errorf("more mounts than lines: %v", table)
		}
		if user, ok := parseIdentity(output); ok && (user.uid == unset || user.gid == unset) {
			t.Errorf("got the user %v", user)
		}
		if id := findID(output, "app"); strings.ContainsAny(id, ":\n") {
			t.Errorf("got the ID %q", id)
		}
		_ = readDigests(strings.NewReader(output), func(name, digest string) {
			if len(digest) != 64 || !strings.Contains(output, name) {
				t.Errorf("got %q for %q", digest, name)
			}
		})
	})
}

func TestSystemTexts(t *testing.T) {
	table := parseMounts("/a b", "1 0 0:1 / / rw - overlay overlay rw\n2 1 8:1 /x /a\\040b/v ro,noatime - ext4 /dev/sda rw\n")
	if got := fmt.Sprint(table.has("v"), table.has("v/f"), table.isReadOnly("v/f"), table.isReadOnly("w")); got != "true false true false" {
		t.Errorf("the mounts: got %s", got)
	}
	if user, _ := parseIdentity("Uid:\t1\t2\t3\t4\nGid:\t5\t6\t7\t8\nGroups:\t9 10 \nCapEff:\t000000000000000b\n"); fmt.Sprint(user.owner, user.groups, user.capabilities) != "2:6 [9 10] 11" {
		t.Errorf("the user: got %#v", user)
	}
}
