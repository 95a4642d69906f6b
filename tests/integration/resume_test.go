//go:build integration

package integration

import (
	"fmt"
	"syscall"
	"testing"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

var oldFile = tree.Tree{"f": tree.File("old")}

// replacement is a copy of one file over an old one, in either direction.
type replacement struct {
	options args
	read    func() tree.Tree // the destination's directory
}

func (p pod) replacements(files tree.Tree) map[string]replacement {
	p.writeTree("/data/new", files)
	p.writeTree("/data/old", oldFile)
	local := oldFile.Write(p.t, p.t.TempDir())
	source := files.Write(p.t, p.t.TempDir())
	upload := merged(up(source+"/", "/data/old"), args{"no_preserve": stackImage == "restricted"})
	return map[string]replacement{
		"up":   {upload, func() tree.Tree { return p.readTree("/data/old") }},
		"down": {down("/data/new/", local), func() tree.Tree { return tree.Read(p.t, local) }},
	}
}

func TestACutCopyResumes(t *testing.T) {
	t.Parallel()
	checkResuming(t, relay.FIN, 2)
	checkResuming(t, relay.RST, 2)
}

func TestACopyResumesAfterASilence(t *testing.T) {
	t.Parallel()
	checkResuming(t, relay.Silence, 1)
}

// checkResuming cuts an upload and a download, which run side by side.
func checkResuming(t *testing.T, cut relay.Cut, times int64) {
	big := tree.Tree{"f": tree.File(tree.Random(6, 48<<20))}
	p := newPodWithData(t)
	copies := p.replacements(big)
	tasks, links := map[string]*task{}, map[string]*relay.Relay{}
	for name, r := range copies {
		connection, link := viaRelay(t, relay.Link{Cut: cut, CutAfter: 18 << 20, Cuts: times})
		tasks[name], links[name] = p.startCopy(r.options, connection), link
	}
	for name, task := range tasks {
		done := task.wait().changed(true)
		equal(t, fmt.Sprint(cut, ", ", name, ": cuts, results and warnings"),
			fmt.Sprint(links[name].Cuts(), done.Files, done.Bytes, done.warnings()), fmt.Sprint(times, 1, 48<<20))
		checkCarriedUnder(t, links[name], 66<<20)
		big.Expect(t, copies[name].read())
	}
	equal(t, "the stray processes", p.strayProcesses(), "")
}

func TestTheTailOfASlowDownloadArrives(t *testing.T) {
	t.Parallel()
	files := tree.Tree{"f": tree.File(tree.Random(8, 16_000_000))}
	p := newPodWithData(t)
	r := p.replacements(files)["down"]
	connection, link := viaRelay(t, relay.Link{BytesPerSecond: 1_000_000})
	p.copy(r.options, connection).changed(true)
	files.Expect(t, r.read())
	checkCarriedUnder(t, link, 16_500_000)
}

func TestAStoppedTaskLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)
	for name, r := range p.replacements(tree.Tree{"f": tree.File(tree.Random(6, 48<<20))}) {
		underWay := func() *task {
			connection, link := viaRelay(t, relay.Link{BytesPerSecond: 4 << 20})
			task := p.startCopy(r.options, connection)
			eventually(t, "the copy is under way", func() bool { return link.Carried() > 2<<20 })
			return task
		}
		stopped := underWay()
		_ = stopped.cmd.Process.Signal(syscall.SIGINT)
		failure := stopped.wait().failedWith("stopped by a signal")
		equal(t, name+": changed and the warnings", fmt.Sprint(failure.Changed, failure.warnings()), "false")
		oldFile.Expect(t, r.read())
		equal(t, name+": the stray processes", p.strayProcesses(), "")

		defer func() { // last, because it cannot clean up
			killed := underWay()
			_ = killed.cmd.Process.Kill()
			_ = killed.cmd.Wait()
			equal(t, name+": the file after a SIGKILL", r.read()["f"], oldFile["f"])
		}()
	}
}

func TestACopyThatGetsNoFurtherEnds(t *testing.T) {
	t.Parallel()
	p := newPod(t, "notar")
	// Without dd and tail, a download cannot start in the middle.
	p.sh("rm /bin/dd /bin/tail; mkdir /tmp/d; head -c 9000000 /dev/urandom >/tmp/d/f")
	connection, _ := viaRelay(t, relay.Link{Cut: relay.RST, CutAfter: 1 << 20, Cuts: 1000})
	local := oldFile.Write(t, t.TempDir())
	r := p.copy(down("/tmp/d/", local), connection).failedWith("the stream broke", "got no further")
	equal(t, "changed", r.Changed, false)
	oldFile.Expect(t, tree.Read(t, local))
	equal(t, "the stray processes", p.strayProcesses(), "")
}

func TestACopyEndsWithItsPod(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)
	connection, link := viaRelay(t, relay.Link{BytesPerSecond: 1 << 20})
	task := p.startCopy(up(writeFile(t, "f", tree.Random(1, 64<<20)), "/data/f"), connection)
	eventually(t, "the copy is under way", func() bool { return link.Carried() > 1<<20 })
	p.kubectl("delete", "pod", "app")
	task.wait().failedWith("could not be resumed", "its pod is gone")
}
