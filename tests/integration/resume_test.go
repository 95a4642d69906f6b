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
	p.plant("/tmp/new", files)
	p.plant("/tmp/old", oldFile)
	local := oldFile.Write(p.t, p.t.TempDir())
	return map[string]replacement{
		"up":   {up(files.Write(p.t, p.t.TempDir())+"/", "/tmp/old"), func() tree.Tree { return p.read("/tmp/old") }},
		"down": {down("/tmp/new/", local), func() tree.Tree { return tree.Read(p.t, local) }},
	}
}

func TestACutCopyResumes(t *testing.T) {
	t.Parallel()
	big := tree.Tree{"f": tree.File(tree.Random(6, 48<<20))}
	for cut, times := range map[relay.Cut]int64{relay.FIN: 2, relay.RST: 2, relay.Silence: 1} {
		t.Run(string(cut), func(t *testing.T) {
			t.Parallel()
			p := newPod(t, busybox)
			for name, r := range p.replacements(big) {
				connection, link := through(t, relay.Link{Cut: cut, CutAfter: 18 << 20, Cuts: times})
				done := p.copy(r.options, connection).changed(true)
				equal(t, name+": cuts, results and warnings", fmt.Sprint(link.Cuts(), done.Files, done.Bytes, done.warnings()), fmt.Sprint(times, 1, 48<<20))
				carriedUnder(t, link, 66<<20)
				big.Expect(t, r.read())
				equal(t, name+": the stray processes", p.strays(), "")
			}
		})
	}
}

func TestACopyOutlivesAKubeletCrash(t *testing.T) {
	needsThrowaway(t)
	p := newPod(t, busybox)
	files := tree.Tree{"f": tree.File(tree.Random(1, 8<<20)), "sub": tree.Dir}
	for i := range 400 {
		files[fmt.Sprint("sub/", i)] = tree.File(tree.Random(byte(i), 100<<10))
	}
	for name, r := range p.replacements(files) {
		connection, link := through(t, relay.Link{BytesPerSecond: 16 << 20})
		task := p.startCopy(r.options, connection, args{"_ansible_verbosity": 3})
		eventually(t, "the copy is under way", func() bool { return link.Carried() > 12<<20 })
		signalNode(p.get("pod/app", "{.spec.nodeName}"), "kubelet", "KILL")
		done := task.wait().changed(true)
		contains(t, name+": the log", done.raw, "resuming")
		equal(t, name+": the warnings", done.warnings(), "")
		carriedUnder(t, link, 66<<20)
		files.Expect(t, r.read())
		equal(t, name+": the stray processes", p.strays(), "")
	}
}

func TestTheTailOfASlowDownloadArrives(t *testing.T) {
	t.Parallel()
	files := tree.Tree{"f": tree.File(tree.Random(8, 16_000_000))}
	p := newPod(t, busybox)
	r := p.replacements(files)["down"]
	connection, link := through(t, relay.Link{BytesPerSecond: 1_000_000})
	p.copy(r.options, connection).changed(true)
	files.Expect(t, r.read())
	carriedUnder(t, link, 16_500_000)
}

func TestAStoppedTaskLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	for name, r := range p.replacements(tree.Tree{"f": tree.File(tree.Random(6, 48<<20))}) {
		underWay := func() *task {
			connection, link := through(t, relay.Link{BytesPerSecond: 4 << 20})
			task := p.startCopy(r.options, connection)
			eventually(t, "the copy is under way", func() bool { return link.Carried() > 2<<20 })
			return task
		}
		stopped := underWay()
		_ = stopped.cmd.Process.Signal(syscall.SIGINT)
		failure := stopped.wait().failedWith("stopped by a signal")
		equal(t, name+": changed and the warnings", fmt.Sprint(failure.Changed, failure.warnings()), "false")
		oldFile.Expect(t, r.read())
		equal(t, name+": the stray processes", p.strays(), "")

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
	p.sh("rm /bin/dd; mkdir /tmp/d; head -c 9000000 /dev/urandom >/tmp/d/f") // without dd, a download cannot start in the middle
	connection, _ := through(t, relay.Link{Cut: relay.RST, CutAfter: 1 << 20, Cuts: 1000})
	local := oldFile.Write(t, t.TempDir())
	equal(t, "changed", p.copy(down("/tmp/d/", local), connection).failedWith("the stream broke", "got no further").Changed, false)
	oldFile.Expect(t, tree.Read(t, local))
	equal(t, "the stray processes", p.strays(), "")
}

func TestACopyEndsWithItsPod(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	connection, link := through(t, relay.Link{BytesPerSecond: 1 << 20})
	task := p.startCopy(up(writeFile(t, "f", tree.Random(1, 64<<20)), "/tmp/f"), connection)
	eventually(t, "the copy is under way", func() bool { return link.Carried() > 1<<20 })
	p.kubectl("delete", "pod", "app")
	task.wait().failedWith("could not be resumed", "its pod is gone")
}
