//go:build integration

package integration

import (
	"context"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"ferry.kube/tests/tree"
)

// copyEnds are the places of a copy. Only one from pod to pod has a source.
type copyEnds struct{ place, source place }

// writeTrees writes the sources and the destinations, all called name. It returns the task's options, and those
// destinations.
func (r round) writeTrees(j copyJob, ends copyEnds, name string) (options args, dests []string) {
	p := ends.place
	local := publicDir(r.t)
	remote := p.mount + "/" + name
	switch {
	case r.work == uploading:
		options = up(j.source.Write(r.t, local)+j.from, remote+j.to)
	case r.work == podToPod:
		source := ends.source.pods[0]
		j.source.Write(r.t, source.volume+"/"+name)
		ends.source.chownVolumes()
		options = source.to("/v/"+name+j.from, remote+j.to)
	case r.route == inAllPods: // each pod gets a directory
		options = down(remote+"/d", local)
	default:
		options = down(remote+j.from, local+j.to)
	}
	for _, s := range p.pods {
		dest := s.volume + "/" + name
		if r.work == downloading {
			j.source.Write(r.t, dest)
			dest = local
		}
		if r.work == downloading && r.route == inAllPods {
			dest += "/" + s.pod.pod
		}
		dests = append(dests, j.before.Write(r.t, dest))
	}
	p.chownVolumes()
	chown(r.localOwner(), local)
	return merged(p.options, options, j.options), dests
}

var withDiff = args{"_ansible_diff": true}

// rehearse runs the copy in check mode, and without a fault. It returns the bytes that it takes.
func (r round) rehearse(j copyJob, ends copyEnds) int64 {
	differs := !maps.Equal(j.before, j.after)
	options, dests := r.writeTrees(j, ends, "rehearsal")
	predicted := r.start("k8s_cp", options, checkMode, withDiff).wait().succeeded()
	r.checkSameTrees(4, "after check mode", j.before, dests)
	done, traffic := r.runWithoutFault("k8s_cp", options, withDiff)
	r.checkPromise(4, done.succeeded().Changed == differs, "changed should be %v: %.1500s", differs, done.raw)
	if r.route == viaHelper || r.route == inClaim {
		r.checkPromise(4, strings.Contains(predicted.warnings(), "check mode adds none"),
			"check mode does not say that it has compared nothing: %.1500s", predicted.raw)
	} else {
		r.checkPromise(4, predicted.Changed == differs && reflect.DeepEqual(predicted.Diff, done.Diff),
			"check mode differs from the run:\n%.1500s\n%.1500s", predicted.raw, done.raw)
	}
	r.checkSameTrees(1, "without a fault", j.after, dests)
	r.statistics.countFeature("a delta", done.BytesReused > 0)
	r.statistics.countFeature("content", j.options["content"] != nil)
	return traffic
}

func (r round) copy() {
	user := r.pickUser()
	ends := copyEnds{place: r.newPlace("soak", r.route, user)}
	if r.work == podToPod {
		ends.source = r.newPlace("source", inContainer, user)
	}
	j := r.newCopyJob()
	traffic := r.rehearse(j, ends)
	if r.route == viaHelper && r.oneIn(2) { // the fault may then strike while the helper is added
		ends.place = r.newPlace("fresh", r.route, user)
	}

	options, dests := r.writeTrees(j, ends, "dest")
	s := r.moduleSubject("k8s_cp", merged(options, withDiff), traffic/int64(r.streams(ends)))
	s.deletePod = r.deleter(ends.place)
	if r.work == podToPod && r.oneIn(2) {
		s.deletePod = r.deleter(ends.source)
	}
	if r.fault == oldFileChanged {
		s.changeOldFile = r.fileChanger(dests[0] + "/d")
	}
	stopWatching := r.watchSizes(j, dests[0])
	end := r.runWithFault(s)
	stopWatching()
	r.checkCopies(j, ends, dests, end)

	// What a killed task has begun may still be under way.
	if !end.succeeded() && end.hasResult && r.fault != podDeleted {
		isDone := !slices.ContainsFunc(dests, func(dest string) bool {
			return !maps.Equal(visible(tree.Read(r.t, dest)), j.after)
		})
		next := r.start("k8s_cp", options).wait().succeeded()
		r.checkPromise(4, next.Changed != isDone, "the next run is wrong about its change")
		r.checkSameTrees(1, "after the next run", j.after, dests)
	}
}

// streams returns over how many connections the traffic of a copy is spread. A cut counts the bytes of one.
func (r round) streams(ends copyEnds) int {
	return len(ends.place.pods) * (1 + oneIf(r.work == podToPod))
}

// fileChanger returns a function that changes a byte of a file here and there, for two seconds. It never touches a new
// file that takes the name.
func (r round) fileChanger(name string) func() error {
	file := must(os.OpenFile(name, os.O_WRONLY, 0))
	r.t.Cleanup(func() { _ = file.Close() })
	size := must(file.Stat()).Size()
	return func() error {
		for range 40 {
			if _, err := file.WriteAt([]byte("changed"), r.Int64N(size-7)); err != nil {
				return err
			}
			time.Sleep(50 * time.Millisecond)
		}
		return nil
	}
}

func (r round) checkCopies(j copyJob, ends copyEnds, dests []string, end taskOutcome) {
	r.t.Helper()
	for i, dest := range dests {
		// A pod that was deleted in time is not among those of the task.
		name := ends.place.pods[i].pod.pod
		isListed := slices.ContainsFunc(end.Pods, func(in result) bool { return in.Pod == name })
		if r.route == inAllPods && r.fault == podDeleted && len(end.Pods) > 0 && !isListed {
			r.checkSameTree(1, "in a pod that the result lacks", j.before, tree.Read(r.t, dest))
		} else {
			r.checkCopy(j, end, tree.Read(r.t, dest))
		}
	}
	object := ends.place.name
	if r.work == podToPod { // either end may be to blame
		object = fmt.Sprint("-", r.seed)
	}
	r.checkMessage(end.result, object, "Failed to copy ")
	if end.hasResult && r.fault != podDeleted {
		r.checkNoLeftovers(ends.place)
		r.checkNoLeftovers(ends.source)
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
		for _, own := range end.byPod() {
			r.checkPromise(5, strings.Contains(own.Result, " successfully copied "), "result is %q", own.Result)
		}
	case !end.Changed && !excused:
		r.checkSameTree(4, "although nothing is said to have changed", j.before, got)
	}
	r.checkPromise(1, end.succeeded() || r.mayFail(end), "it should have succeeded")
}

func (r round) checkSameTrees(promise int, when string, want tree.Tree, dests []string) {
	r.t.Helper()
	for _, dest := range dests {
		r.checkSameTree(promise, when, want, tree.Read(r.t, dest))
	}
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
