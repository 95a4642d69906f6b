//go:build integration

package integration

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"ferry.kube/tests/fusefs"
	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

// runAndInterfere pauses a task's link after the first megabyte, calls change, and lets the task go on.
func (p pod) runAndInterfere(module string, options args, change func()) result {
	p.t.Helper()
	connection, link := viaRelay(p.t, relay.Link{HoldAfter: 1 << 20})
	task := start(p.t, module, merged(p.ref(), args{"kubeconfig": kubeconfig}, connection, options))
	eventually(p.t, "the task is under way", func() bool { return link.Carried() >= 1<<20 })
	change()
	link.Resume()
	return task.wait()
}

// wrapProgram has a script run before one of the container's programs. Busybox's shell might not look for it.
func (p pod) wrapProgram(name, script string) {
	p.t.Helper()
	p.kubectl("exec", p.pod, "--container", p.container, "--", "sh", "-c",
		`mv /bin/$0 /bin/$0.real && printf '#!/bin/sh\n%s\nexec /bin/%s.real "$@"\n' "$1" $0 >/bin/$0 &&
		chmod +x /bin/$0`, name, script)
}

// largerThanBuffers is more than the buffers on the way can hold.
var largerThanBuffers = tree.File(tree.Random(3, 24<<20))

func TestASourceThatChangesInThePod(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	// Each version repeats its own number. The file is half written for most of the time.
	p.sh(`mkdir /tmp/v; cd /tmp/v; touch a; n=100000000; half() { yes $n | head -c 450000; }; { half; half; } >f
		while [ -e a ]; do n=$((n + 1)); { half; usleep 10000; half; } 1<>f; done >/dev/null 2>&1 &`)
	dest := t.TempDir()
	if r := p.copy(down("/tmp/v/f", dest)); r.Failed {
		r.failedWith(`"/tmp/v/f"`, "changes while it is read")
		tree.Tree{}.Expect(t, tree.Read(t, dest))
	} else {
		got := tree.Read(t, dest)["f"].Data
		equal(t, "whether the copy is one version", got == strings.Repeat(got[:10], 90_000), true)
	}
	p.sh("rm /tmp/v/a")

	p.writeTree("/tmp/d", tree.Tree{"a": largerThanBuffers, "z": largerThanBuffers})
	before := tree.Tree{"extra": tree.File("old")}
	dest = before.Write(t, t.TempDir())
	removeSource := func() { p.sh("rm -r /tmp/d") }
	r := p.runAndInterfere("k8s_cp", merged(down("/tmp/d/", dest), args{"delete": true}), removeSource)
	equal(t, "changed", r.failedWith("the source /tmp/d/ was moved, emptied or removed").Changed, false)
	before.Expect(t, tree.Read(t, dest))
}

func TestALocalSourceThatChanges(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	file := writeFile(t, "f", largerThanBuffers.Data)
	second := tree.Random(4, 24<<20)
	p.runAndInterfere("k8s_cp", merged(up(file, "/tmp/d/"), args{"mode": "0644"}), func() {
		modified := must(os.Stat(file)).ModTime()
		f := must(os.OpenFile(file, os.O_WRONLY, 0))
		must(f.WriteString(second))
		must(0, f.Close())
		must(0, os.Chtimes(file, modified, modified))
	}).changed(true)
	tree.Tree{"f": tree.File(second)}.Expect(t, p.readTree("/tmp/d"))

	restore := args{"command": "sh -c 'cat >/dev/null; touch /tmp/d/whole'", "stdin_file": file}
	truncate := func() { must(0, os.Truncate(file, 0)) }
	r := p.runAndInterfere("k8s_exec", restore, truncate).
		failedWith("stdin_file "+file+" was truncated", "It was stopped")
	equal(t, "rc, and the files", fmt.Sprint(r.RC, " ", p.sh("ls /tmp/d")), "<nil> f\n")
}

func TestADestinationThatChanges(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	source := tree.Tree{"f": tree.File(tree.Random(1, 4<<20))}.Write(t, t.TempDir())
	p.sh("mkdir /tmp/X")
	replaceDir := func() { p.sh("mv /tmp/X /tmp/X.old; mkdir /tmp/X") }
	p.runAndInterfere("k8s_cp", up(source+"/f", "tmp/X/f"), replaceDir).failedWith("the directory tmp/X was moved")
	tree.Tree{"X": tree.Dir, "X.old": tree.Dir}.Expect(t, p.readTree("/tmp"))

	createFile := func() { p.sh("printf old >/tmp/X/f") }
	p.runAndInterfere("k8s_cp", merged(up(source+"/f", "/tmp/X/f"), args{"force": false}), createFile).changed(false)
	oldFile.Expect(t, p.readTree("/tmp/X"))
	equal(t, "the stray processes", p.strayProcesses(), "")
}

func TestAHelperConfirmsTheDestinationByItsLinks(t *testing.T) {
	t.Parallel()
	p, sidecar := newPodWithoutShell(t, "distroless", "")
	sidecar.sh("cd /shared; mkdir v1 v2; ln -s /shared/v1 current")
	upload := merged(withHelper, up(writeFile(t, "f", tree.Random(1, 4<<20)), "/shared/current/f"))
	repointLink := func() { sidecar.sh("ln -sfn /shared/v2 /shared/current") }
	p.runAndInterfere("k8s_cp", upload, repointLink).failedWith("the directory /shared/current was moved")
	equal(t, "the files", sidecar.sh("find /shared -type f"), "")
}

// The container's cat writes slowly, so that the two writes meet.
func TestTwoUploadsOntoOneMountedFile(t *testing.T) {
	t.Parallel()
	p := newNamespace(t).startPod("app", "main", fmt.Sprintf(`volumes: [{name: v, emptyDir: {}}],
		initContainers: [{name: init, image: %s, command: [sh, -c, "echo old >/v/conf"],
		volumeMounts: [{name: v, mountPath: /v}]}], containers: [%s]`,
		busybox, container("main", debian, "volumeMounts: [{name: v, mountPath: /etc/conf, subPath: conf}]")))
	p.wrapProgram("cat", `case $1 in ./.ferry-*)
		if mkdir /tmp/first 2>/dev/null; then
			head -c 4 $1; until [ -e /tmp/second ]; do sleep 0.01; done; exec tail -c +5 $1
		fi
		head -c 99 $1; exec touch /tmp/second
	esac`)
	versions := []string{"aaaaaaaa", "bbbbbbbbbbbb"}
	first := p.startCopy(args{"content": versions[0], "remote_path": "/etc/conf"})
	eventually(t, "the first has written a part", func() bool { return p.sh("cat /etc/conf") == "aaaa" })
	p.copy(args{"content": versions[1], "remote_path": "/etc/conf"}).changed(true)
	first.wait().changed(true)
	if got := p.sh("cat /etc/conf"); !slices.Contains(versions, got) {
		t.Errorf("the file holds %q", got)
	}
}

func TestACopyResumesInAContainerThatExitsCleanlyAndRestarts(t *testing.T) {
	t.Parallel()
	const waitsForFile = `command: [sh, -c, "until [ -e /tmp/exit ]; do usleep 100000; done"], `
	p := newNamespace(t).startPod("app", "main",
		"volumes: [{name: shared, emptyDir: {}}], "+idleContainer(waitsForFile+sharedVolume))
	files := tree.Tree{"f": tree.File(tree.Random(1, 4<<20))}
	r := p.runAndInterfere("k8s_cp", up(files.Write(t, t.TempDir())+"/f", "/shared"), func() {
		// The container may end before kubectl does, so an error only explains a wait that fails.
		_, err := tryKubectl("", "--namespace", p.name, "exec", p.pod, "--", "touch", "/tmp/exit")
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("touch gave %v, and the status is %s", err, p.get("pod/app", "{.status.containerStatuses}"))
			}
		})
		p.await("pod/app", "jsonpath={.status.containerStatuses[0].lastState.terminated.reason}=Completed")
	})
	equal(t, "the warnings", r.changed(true).warnings(), "")
	files.Expect(t, p.readTree("/shared"))
}

func TestReadOnlyMountsAreRefusedInCheckModeToo(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.kubectl("create", "configmap", "settings", "--from-literal", "app.conf=old")
	p := n.startPod("app", "main", `volumes: [{name: config, configMap: {name: settings}},
		{name: shared, emptyDir: {}}], `+idleContainer(`securityContext: {readOnlyRootFilesystem: true},
		volumeMounts: [{name: config, mountPath: /config}, {name: shared, mountPath: /shared}]`))
	p.sh("ln -s /config /shared/link")
	const volume = "the volume config (ConfigMap settings), which is mounted read-only at /config"
	throughLink := up(tree.Tree{"new": tree.File("")}.Under("link").Write(t, t.TempDir())+"/", "/shared")
	for _, mode := range []args{checkMode, nil} {
		for _, options := range []args{
			{"content": "new", "remote_path": "/config/app.conf"},
			{"content": "", "remote_path": "/config/d/new"},
			throughLink,
		} {
			r := p.copy(options, mode).failedWith("into Pod due to: ", "Read-only file system", volume)
			equal(t, "changed", r.Changed, false)
		}
		p.copy(args{"content": "", "remote_path": "/etc/new"}, mode).failedWith("the container's root file system")
		p.copy(args{"content": "new", "remote_path": "/config/app.conf", "force": false}, mode).changed(false)
		p.copy(args{"content": "", "remote_path": "/shared/new"}, mode).changed(true)
	}
}

func TestWhatStandsInACopysWay(t *testing.T) {
	t.Parallel()
	p := newNamespace(t).startPod("app", "main", "securityContext: {runAsUser: 1000}, "+idleContainer(""))
	p.sh("mkdir /tmp/d; cd /tmp/d; ln -s x x; ln -s y y; ln -s /bin/busybox/below z; chmod 555 .")
	files := tree.Tree{"x": tree.File("x"), "y": tree.Link("x"), "z": tree.File("z")}
	p.copy(up(files.Write(t, t.TempDir())+"/", "/tmp/d")).changed(true)
	p.copy(args{"content": "new", "remote_path": "/tmp/d/new", "mode": "0644"}).changed(true)
	files["new"] = tree.File("new")
	files.Expect(t, p.readTree("/tmp/d"))
	equal(t, "the directory's mode", p.sh("stat -c %a /tmp/d"), "555\n")

	p.sh("mkdir /tmp/unlisted; cd /tmp/unlisted; touch a A; chmod 311 .")
	files = tree.Tree{"a": tree.File("one"), "A": tree.File("two")}
	p.copy(up(files.Write(t, t.TempDir())+"/", "/tmp/unlisted")).changed(true)
	equal(t, "two names in a directory that cannot be listed", p.sh("cd /tmp/unlisted; cat a A"), "onetwo")

	for path, want := range map[string]string{
		strings.Repeat("/d", 3000):             "remote_path is too long: it has 6000 bytes",
		"/tmp/new/" + strings.Repeat("n", 999): "remote_path has a name that is too long",
	} {
		r := p.copy(args{"content": "", "remote_path": path}, checkMode).failedWith(want)
		equal(t, "whether the message is short", len(r.Msg) < 1000, true)
	}
}

func TestFileSystemsThatFailOrIgnoreCase(t *testing.T) {
	t.Parallel()
	p := newPod(t, debian)
	p.writeTree("/tmp/d", tree.Tree{"README": tree.File("one"), "readme": tree.File("two")})
	before := tree.Tree{"README": tree.File("one")}
	behind := before.Write(t, t.TempDir())
	caseless := fusefs.Mount(t, behind, fusefs.Quirks{FoldsCase: true})
	p.copy(down("/tmp/d/", caseless)).failedWith(`both "README" and "readme"`)
	broken := fusefs.Mount(t, behind, fusefs.Quirks{Broken: "README"})
	p.copy(down("/tmp/d/", broken), args{"force": false}).failedWith("input/output error")
	before.Expect(t, tree.Read(t, behind))

	p.wrapProgram("stat", `case $* in *README*) echo "stat: README: Input/output error" >&2; exit 1 ;; esac`)
	p.copy(args{"content": "new", "remote_path": "/tmp/d/README", "force": false}).failedWith("Input/output error")
	equal(t, "the file", p.sh("cat /tmp/d/README"), "one")
}
