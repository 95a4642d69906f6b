//go:build integration

package integration

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"ferry.kube/tests/tree"
)

// copyJob is a source, and the directory that receives it as it is before and as it should be after.
type copyJob struct {
	source, before, after tree.Tree
	from, to              string // below the source's directory, and the destination's
	options               args
}

func (r round) content() string {
	size := pick(r, r.upTo(64<<10), r.upTo(64<<10), r.upTo(64<<10), r.upTo(2<<20))
	if r.oneIn(3) {
		return strings.Repeat(fmt.Sprintln("line", r.Int()), size/25)
	}
	return tree.Random(byte(r.Int()), size)
}

func (r round) file(content string) tree.Node {
	return tree.Node{Mode: pick[fs.FileMode](r, 0o644, 0o644, 0o600, 0o755, 0o444), Data: content}
}

func (r round) editedFile(file tree.Node) tree.Node {
	content, _ := tree.Edited(r.Rand, file.Data)
	return r.file(content)
}

// largeFile may be past the 16 MiB after which a link counts as fast.
func (r round) largeFile() tree.Node {
	return r.file(tree.Random(byte(r.Int()), mib+r.IntN(pick(r, 8, 8, 8, 40)*mib)))
}

// randomTree has its root at "d".
func (r round) randomTree() tree.Tree {
	files := tree.Tree{"d": tree.Dir}
	dirs := []string{"d"}
	names := []string{"f%d", "f%d", "[f]%d", "%d.skip", ".%d", "-%d", "a b %d ", "*%d"}
	if r.oneIn(2) { // one of these sends its whole request another way
		names = append(names, "new\nline%d", `back\%d`, "ü%d")
	}
	for i := range max(r.upTo(400), r.upTo(400)) {
		name := pick(r, dirs...) + "/" + fmt.Sprintf(pick(r, names...), i)
		switch {
		case r.oneIn(8):
			files[name] = tree.Node{Mode: fs.ModeDir | pick[fs.FileMode](r, 0o755, 0o755, 0o700, 0o555)}
			dirs = append(dirs, name)
		case r.oneIn(12):
			files[name] = tree.Link(pick(r, "f1", "../f2", "/no/such/place"))
		default:
			files[name] = r.file(r.content())
		}
	}
	if r.oneIn(2) {
		files["d/large"] = r.largeFile()
	}
	return files
}

// olderVersion returns what an earlier version of a tree may have been.
func (r round) olderVersion(files tree.Tree) tree.Tree {
	old := tree.Tree{}
	alike := r.oneIn(8)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		node := files[name]
		nested := strings.Contains(name, "/")
		switch {
		case nested && !old[path.Dir(name)].Mode.IsDir(), !alike && r.oneIn(5):
			continue
		case alike || !nested && node.Mode.IsDir() || r.oneIn(3):
			// The old version is the same.
		case node.Mode.IsDir():
			old[name+"/extra"], old[name+"/extra.skip"] = r.file("extra"), r.file("extra")
		case !nested: // a link that the user names would be followed
			node = pick(r, r.file(r.content()), r.editedFile(node))
		default:
			node = pick(r, r.file(node.Data), r.editedFile(node), r.file(tree.Random(byte(r.Int()), len(node.Data))),
				r.file(r.content()), tree.Link("elsewhere"))
		}
		old[name] = node
	}
	return old
}

func (r round) newContentJob(force any) copyJob {
	text := hex.EncodeToString([]byte(r.content()))
	options := args{"content": text, "local_path": nil, "mode": "0640", "force": force}
	return copyJob{source: tree.Tree{"d": r.file(text)}, from: "/d", to: "/d", options: options}
}

// newDeltaJob has a large file, most of which the destination has.
func (r round) newDeltaJob() copyJob {
	file := tree.File(tree.Random(byte(r.Int()), 8*mib+r.IntN(8*mib)))
	source := tree.Tree{"d": file}
	before := tree.Tree{"d": tree.File(tree.Overwritten(file.Data, 1+r.IntN(4), 8<<10))}
	return copyJob{source: source, before: before, after: source, from: "/d", to: "/d", options: deltaAlways}
}

func (r round) newCopyJob() copyJob {
	if r.fault == oldFileChanged {
		return r.newDeltaJob()
	}
	j := copyJob{source: r.randomTree(), from: "/d/", to: "/d", options: args{
		"verify":   pick(r, "size", "size", "checksum"),
		"compress": pick(r, "auto", "auto", "always", "never"),
		"force":    !r.oneIn(8),
		"delta":    pick(r, "auto", "always"),
		"sparse":   r.oneIn(4),
		"fsync":    r.oneIn(8),
	}}
	if r.oneIn(3) {
		j.source = tree.Tree{"d": pick(r, r.largeFile(), r.file(r.content()))}
		j.from = "/d"
	} else {
		j.options["delete"] = r.oneIn(3)
		j.options["delete_before"] = j.options["delete"] == true && r.oneIn(3)
		if r.oneIn(4) {
			j.options["exclude"] = []string{"*.skip"}
		}
	}
	if r.oneIn(5) {
		j.options["mode"] = "0640"
	}
	if r.work == uploading && r.oneIn(6) {
		j = r.newContentJob(j.options["force"])
	}
	j.before = r.olderVersion(j.source)
	j.after = j.model()
	return j
}

// model is docs/copying.md for the options in use, without the engine.
func (j copyJob) model() tree.Tree {
	excluded := func(name string) bool { return j.options["exclude"] != nil && strings.Contains(name+"/", ".skip/") }
	after := maps.Clone(j.before)
	for name, node := range j.source {
		if _, exists := j.before[name]; excluded(name) || exists && j.options["force"] == false {
			continue
		}
		if j.options["mode"] != nil && node.Mode.IsRegular() {
			node.Mode = 0o640
		}
		after[name] = node
	}
	maps.DeleteFunc(after, func(name string, _ tree.Node) bool {
		_, wanted := j.source[name]
		return j.options["delete"] == true && !wanted && !excluded(name)
	})
	return after
}
