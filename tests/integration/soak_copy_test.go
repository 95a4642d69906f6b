//go:build integration

package integration

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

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

func (r round) newCopyJob() copyJob {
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

// writeTrees writes the source and a destination called name, and returns the task's options and that destination.
func (r round) writeTrees(j copyJob, s roundPod, name string) (options args, dest string) {
	local := r.t.TempDir()
	if r.work == uploading {
		options = up(j.source.Write(r.t, local)+j.from, "/v/"+name+j.to)
		dest = j.before.Write(r.t, s.volume+"/"+name)
	} else {
		j.source.Write(r.t, s.volume+"/"+name)
		options = down("/v/"+name+j.from, local+j.to)
		dest = j.before.Write(r.t, local)
	}
	s.chownVolume()
	return merged(s.ref(), j.options, options), dest
}

func (r round) copy() {
	s := r.newRoundPod()
	j := r.newCopyJob()
	differs := !maps.Equal(j.before, j.after)
	options, dest := r.writeTrees(j, s, "rehearsal")
	withDiff := args{"_ansible_diff": true}
	predicted := run(r.t, "k8s_cp", options, checkMode, withDiff).succeeded()
	r.checkSameTree(4, "after check mode", j.before, tree.Read(r.t, dest))
	done, traffic := r.runWithoutFault("k8s_cp", options, withDiff)
	sameDiff := reflect.DeepEqual(predicted.Diff, done.Diff)
	r.checkPromise(4, done.succeeded().Changed == differs && predicted.Changed == differs && sameDiff,
		"changed should be %v, and the diffs equal:\n%.1500s\n%.1500s", differs, predicted.raw, done.raw)
	r.checkSameTree(1, "without a fault", j.after, tree.Read(r.t, dest))

	options, dest = r.writeTrees(j, s, "dest")
	stopWatching := r.watchSizes(j, dest)
	end := r.runWithFault("k8s_cp", merged(options, withDiff), traffic, s.pod)
	stopWatching()
	r.checkCopy(j, end, tree.Read(r.t, dest))
	r.checkMessage(end, s.pod.pod, "Failed to copy ")
	if r.fault == podDeleted {
		return
	}
	if end.hasResult {
		r.checkNoLeftovers(s)
	}
	if !end.succeeded() && end.hasResult { // what a killed task has begun may still be under way
		now := visible(tree.Read(r.t, dest))
		next := run(r.t, "k8s_cp", options).succeeded()
		r.checkPromise(4, next.Changed != maps.Equal(now, j.after), "the next run is wrong about its change")
		r.checkSameTree(1, "after the next run", j.after, tree.Read(r.t, dest))
	}
}

func (r round) checkCopy(j copyJob, end taskOutcome, all tree.Tree) {
	r.t.Helper()
	got := visible(all)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(j.before)), slices.Collect(maps.Keys(got))) {
		is, exists := got[name]
		isLike := func(files tree.Tree) bool {
			node, has := files[name]
			return has == exists && node.Mode.Type() == is.Mode.Type() && node.Data == is.Data
		}
		r.checkPromise(2, isLike(j.before) || isLike(j.after),
			"%q is neither the old nor the new one: it is %v of %d bytes", name, is.Mode, len(is.Data))
	}
	if !end.hasResult {
		return
	}
	excused := r.fault == podDeleted && strings.Contains(end.warnings(), "may be left")
	r.checkPromise(6, len(got) == len(all) || excused, "%d hidden names are left", len(all)-len(got))
	switch {
	case end.succeeded():
		r.checkSameTree(1, "after a success", j.after, got)
		r.checkPromise(4, end.Changed != maps.Equal(j.before, j.after), "changed is %v", end.Changed)
		r.checkPromise(5, strings.Contains(end.Result, " successfully copied "), "result is %q", end.Result)
	case !end.Changed && !excused:
		r.checkSameTree(4, "although nothing is said to have changed", j.before, got)
	}
	r.checkPromise(1, end.succeeded() || r.mayFail(end), "it should have succeeded")
}

func (r round) checkSameTree(promise int, when string, want, got tree.Tree) {
	r.t.Helper()
	if !maps.Equal(want, got) {
		r.checkPromise(promise, false, "the destination is wrong %s", when)
		want.Expect(r.t, got)
	}
}

func visible(files tree.Tree) tree.Tree {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name string, _ tree.Node) bool { return strings.Contains(name, ".ferry-") })
	return files
}

// isOldOrNewSize reports whether a path is there if it was before, and has the size of one of its two versions.
func isOldOrNewSize(name string, updated, old tree.Node, existed bool) bool {
	info, err := os.Lstat(name)
	if err != nil {
		return !existed
	}
	return info.IsDir() || info.Size() == int64(len(updated.Data)) || existed && info.Size() == int64(len(old.Data))
}

// watchSizes polls the destination while the task runs, as an application might.
func (r round) watchSizes(j copyJob, dest string) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			for name, node := range j.after {
				old, existed := j.before[name]
				if !isOldOrNewSize(dest+"/"+name, node, old, existed) {
					r.checkPromise(2, false, "during the task, %q was missing or a part", name)
					return
				}
			}
		}
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}
