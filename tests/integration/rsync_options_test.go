//go:build integration

package integration

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

const listTimes = `stat -c '%n %Y' . a d d/b d/empty`

func TestModificationTimes(t *testing.T) {
	forEachCopyKind(t, func(t *testing.T, v versions) {
		v.atSource(`mkdir -p new/d/empty && cd new && echo a >a && echo b >d/b &&
			touch -d @1000000000 a d/empty && touch -d @1100000000 d .`)
		copyTree := func(options ...args) result {
			return v.pod.copy(append(options, v.options(), args{"contents_only": true})...)
		}
		checkTimes := func() { equal(t, "the times", v.atDest("cd f; "+listTimes), v.atSource("cd new; "+listTimes)) }
		timed, trusting := args{"preserve_times": true, "_ansible_diff": true}, args{"compare": "size_and_time"}
		copyTree(timed).changed(true)
		checkTimes()
		copyTree(timed).changed(false)

		v.atSource("touch -d @1200000000 new/a")
		copyTree().changed(false)
		checked, r := copyTree(timed, checkMode).changed(true), copyTree(timed).changed(true)
		equal(t, "the files, for a time alone", fmt.Sprint(r.Files, r.ChangedFiles), "0 [a]")
		equal(t, "the diff in check mode", fmt.Sprint(checked.Diff), fmt.Sprint(r.Diff))
		contains(t, "the diff", fmt.Sprint(r.Diff), "a (time 2001-09-09T01:46:40Z -> 2008-01-10T21:20:00Z)")
		checkTimes()

		v.atSource("echo A >new/a && touch -d @1200000000 new/a && echo longer >new/d/b")
		equal(t, "what size_and_time sends", fmt.Sprint(copyTree(trusting).changed(true).ChangedFiles), "[d/b]")
		checkTimes()
		copyTree(trusting).changed(false)
		equal(t, "what a checksum finds", fmt.Sprint(copyTree().changed(true).ChangedFiles), "[a]")
	})
}

func TestDeleteBeforeMakesRoom(t *testing.T) {
	t.Parallel()
	v := newVersions(t, copyKind{image: busybox}, "")
	for _, v.isUpload = range []bool{true, false} {
		v = v.onSmallVolumes()
		v.atSource("mkdir new && head -c 10000000 /dev/urandom >new/2.dump && echo >new/notes")
		v.atDest("mkdir f && head -c 10000000 /dev/urandom >f/1.dump && echo >f/README")
		dumps := args{"contents_only": true, "delete": true, "include": []string{"*.dump"}}
		equal(t, "changed", v.pod.copy(v.options(), dumps).failedWith("o space left", "delete_before").Changed, false)
		r := v.pod.copy(v.options(), dumps, args{"delete_before": true}).changed(true)
		equal(t, "deleted", fmt.Sprint(r.Deleted), "[1.dump]")
		equal(t, "the destination", v.atDest("cd f; md5sum <2.dump; ls -A | LC_ALL=C sort"),
			v.atSource("md5sum <new/2.dump")+"2.dump\nREADME\n")
		v.pod.sh("rm -rf /small/*")
	}
}

// The test cannot take less than the limit allows, however fast or busy the machine is.
func TestTheBandwidthLimitIsForAllPodsTogether(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.applyWorkload("Deployment", "web", "replicas: 2,", "app: web", idleContainer(""))
	names := n.awaitReadyPods("app=web", 2)
	content, back := tree.Random(1, 2*mib), t.TempDir()
	for _, direction := range []args{up(writeFile(t, "f", content), "/tmp/f"), down("/tmp/f", back)} {
		connection, link := viaRelay(t, relay.Link{})
		began := time.Now()
		task := start(t, "k8s_cp", merged(direction, allPods, connection,
			args{"kubeconfig": kubeconfig, "namespace": n.name, "pod": "deploy/web", "bandwidth_limit": "1MiB"}))
		eventually(t, "most has travelled", func() bool { return link.Carried() > 3*mib })
		// Each pod's download is two pieces of 256 KiB ahead.
		if took := time.Since(began); took < 1800*time.Millisecond {
			t.Errorf("3 MiB crossed the link in %v", took)
		}
		task.wait().changed(true)
	}
	for _, name := range names {
		equal(t, name+": the copy is right", string(must(os.ReadFile(back+"/"+name+"/f"))) == content, true)
	}
}

func TestFsyncAndTimesNeedTheirPrograms(t *testing.T) {
	t.Parallel()
	needsThrowaway(t)
	both := args{"fsync": true, "preserve_times": true}
	source := writeFile(t, "f", "new")
	must(0, os.Chtimes(source, time.Time{}, time.Unix(1_000_000_000, 0)))
	for _, image := range []string{busybox, debian} {
		p := newPod(t, image)
		p.copy(up(source, "/tmp/f"), both).changed(true)
		p.copy(down("/tmp/f", t.TempDir()), both).changed(true)
		if image == busybox { // its shell needs no file to find a program
			continue
		}
		p.wrapProgram("sync", `echo "sync: error syncing: Input/output error" >&2; exit 1`)
		p.copy(args{"content": "other", "remote_path": "/tmp/f"}, both).
			failedWith("could not be synced", "Input/output")
		p.sh("rm /bin/sync")
		p.copy(up(source, "/tmp/g"), both, checkMode).failedWith("has no sync", "helper_image", "fsync")
		p.sh("rm /bin/touch")
		p.copy(up(source, "/tmp/g"), both).failedWith("has no touch", "preserve_times")
		p.copy(up(source, "/tmp/g"), both, withHelper).changed(true)
		equal(t, "the files", p.sh("cd /tmp; ls -A; cat f g; stat -c ' %Y' g"), "f\ng\nnewnew 1000000000\n")
	}
}

// Under the limit, the four scripts that clean up would take longer to start than a stopped task has.
func TestTheBandwidthLimitDoesNotHoldUpTheCleanup(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.applyWorkload("Deployment", "web", "replicas: 4,", "app: web", idleContainer(""))
	names := n.awaitReadyPods("app=web", 4)
	task := start(t, "k8s_cp", merged(up(writeFile(t, "f", tree.Random(1, mib)), "/tmp/f"), allPods,
		args{"kubeconfig": kubeconfig, "namespace": n.name, "pod": "deploy/web", "bandwidth_limit": "1KiB"}))
	for _, name := range names {
		eventually(t, "the script has started", func() bool { return n.podNamed(name).strayProcesses() != "" })
	}
	_ = task.cmd.Process.Signal(syscall.SIGTERM)
	r := task.wait().failedWith("stopped by a signal")
	equal(t, "a warning of leftovers", strings.Contains(r.raw, "cleaned up"), false)
	for _, name := range names {
		equal(t, name+": the stray processes", n.podNamed(name).strayProcesses(), "")
	}
}
