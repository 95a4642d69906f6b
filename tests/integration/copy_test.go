//go:build integration

package integration

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

func up(local, remote string) args { return args{"local_path": local, "remote_path": remote} }

func down(remote, local string) args { return merged(up(local, remote), args{"state": "from_pod"}) }

func (p pod) copy(options ...args) result {
	p.t.Helper()
	return run(p.t, "k8s_cp", p.ref(), merged(options...))
}

func (p pod) startCopy(options ...args) *task {
	p.t.Helper()
	return start(p.t, "k8s_cp", merged(p.ref(), args{"kubeconfig": kubeconfig}, merged(options...)))
}

func TestAwkwardTreeOnEachImage(t *testing.T) {
	t.Parallel()
	for _, image := range []string{busybox, debian, "nofind", "notar"} {
		t.Run(image, func(t *testing.T) {
			if image != busybox && image != debian {
				needsThrowaway(t)
			}
			// The second container has the tar that reads the outcome.
			p := newNamespace(t).startPod("app", "main",
				fmt.Sprintf("volumes: [{name: shared, emptyDir: {}}], containers: [%s, %s]",
					container("main", image, sharedVolume), container("sidecar", debian, sharedVolume))).awaitMain()
			sidecar := pod{p.namespace, p.pod, "sidecar"}
			main := args{"container": "main"}
			files := tree.Awkward()
			source := files.Write(t, t.TempDir()+"/source")
			back := t.TempDir() + "/back"
			for _, first := range []bool{true, false} {
				for _, direction := range []args{up(source+"/", "/shared/tree"), down("/shared/tree/", back)} {
					p.copy(main, direction, checkMode).changed(first)
					equal(t, "the warnings", p.copy(main, direction).changed(first).warnings(), "")
				}
				files.Under("tree").Expect(t, sidecar.readTree("/shared"))
				files.Expect(t, tree.Read(t, back))
			}
			for name, node := range files { // the same sizes, so only checksums tell
				if node.Mode.IsRegular() {
					files[name] = tree.Node{Mode: node.Mode, Data: tree.Random(9, len(node.Data))}
				}
			}
			delete(files, "new\nline")
			exact := args{"delete": true, "verify": "checksum", "compress": "never"}
			if image == busybox || image == debian {
				exact["compress"] = "always"
			}
			p.copy(main, exact, up(files.Write(t, t.TempDir()+"/source")+"/", "/shared/tree")).changed(true)
			files.Under("tree").Expect(t, sidecar.readTree("/shared"))
			p.copy(main, exact, down("/shared/tree/", back)).changed(true)
			files.Expect(t, tree.Read(t, back))
			equal(t, "the scratch files", p.sh("ls -A /tmp /dev/shm"), "/dev/shm:\n\n/tmp:\n")
			equal(t, "the stray processes", p.strayProcesses(), "")
		})
	}
}

func TestCopyResultsAndMessages(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	dir := tree.Tree{"f": tree.File("text")}.Write(t, t.TempDir())
	for _, c := range []struct {
		options args
		want    string
	}{
		{up(dir+"/f", "/tmp/new/f"), dir + "/f successfully copied into remote Pod into /tmp/new/f"},
		{
			args{"content": "", "remote_path": "tmp/~/$HOME"},
			"Content successfully copied into tmp/~/$HOME on remote Pod",
		},
		{down("/tmp/new/f", dir+"/a/b"), "/tmp/new/f successfully copied locally into " + dir + "/a/b"},
	} {
		remote, local := p.readTree("/tmp"), tree.Read(t, dir)
		checked := p.copy(c.options, checkMode).succeeded()
		remote.Expect(t, p.readTree("/tmp"))
		local.Expect(t, tree.Read(t, dir))
		copied := p.copy(c.options).succeeded()
		equal(t, "the outcomes", fmt.Sprint(checked.Changed, copied.Changed, checked.Result, copied.Result),
			fmt.Sprint(true, true, c.want, c.want))
	}
	wantRemote := tree.Tree{"new": tree.Dir, "new/f": tree.File("text"), "~": tree.Dir, "~/$HOME": {Mode: 0o600}}
	wantRemote.Expect(t, p.readTree("/tmp"))
	tree.Tree{"f": tree.File("text"), "a": tree.Dir, "a/b": tree.File("text")}.Expect(t, tree.Read(t, dir))

	for want, options := range map[string]args{
		dir + "/absent does not exist in local filesystem": up(dir+"/absent", "/tmp"),
		"/absent does not exist in remote pod filesystem":  down("/absent", dir),
		"When content is specified, remote path should not be an existing directory": {
			"content":     "x",
			"remote_path": "/tmp",
		},
	} {
		equal(t, "msg", p.copy(options).failedWith().Msg, want)
		equal(t, "msg in check mode", p.copy(options, checkMode).failedWith().Msg, want)
	}
	absent := p.copy(up(dir, "/tmp"), args{"pod": "absent"}).
		failedWith("Namespace="+p.name+" Kind=Pod Name=absent: Failed requested object: ", `"absent" not found`)
	equal(t, "status and reason", fmt.Sprint(absent.Status, absent.Reason), "404Not Found")
	p.copy(down("/proc/1/mem", dir+"/mem")).failedWith("Failed to copy file from Pod: ")
	p.copy(down("/proc/version", dir+"/version")).succeeded()
	equal(t, "a file that misreports its size", string(must(os.ReadFile(dir+"/version"))), p.sh("cat /proc/version"))
}

func TestCopyOf200MiB(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	data := tree.Random(4, 200<<20)
	file := writeFile(t, "big", data)
	sum := sha256.Sum256([]byte(data))
	p.copy(up(file, "/tmp")).succeeded()
	equal(t, "the checksum in the pod", p.sh("sha256sum </tmp/big"), fmt.Sprintf("%x  -\n", sum))
	p.copy(down("/tmp/big", file+".back")).succeeded()
	equal(t, "the checksum of the download", sha256.Sum256(must(os.ReadFile(file+".back"))), sum)
}

func TestOwners(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("needs root, to give local files away")
	}
	dir := tree.Tree{"f": {Mode: 0o666}, "g": tree.File("")}.Write(t, t.TempDir()+"/d")
	for _, name := range []string{dir, dir + "/f", dir + "/g"} {
		must(0, os.Chown(name, 1234, 5678))
	}
	must(0, syscall.Chmod(dir+"/g", 0o4755))
	const show = "; stat -c '%u:%g %a' . f g | tr '\n' ,"
	n := newNamespace(t)

	root := n.startPod("root", "main", idleContainer(""))
	root.copy(up(dir, "/tmp/kept")).succeeded()
	equal(t, "as root", root.sh("cd /tmp/kept"+show), "1234:5678 755,1234:5678 666,1234:5678 4755,")
	root.copy(up(dir, "/tmp/own"), args{"no_preserve": true}).succeeded()
	equal(t, "with no_preserve", root.sh("cd /tmp/own"+show), "0:0 755,0:0 644,0:0 755,")

	limited := n.startPod("limited", "main", mainContainer(debian, "securityContext: {capabilities: {drop: [ALL]}}"))
	contains(t, "the warnings", limited.copy(up(dir, "/tmp/d")).succeeded().warnings(), "owner", "no_preserve")
	equal(t, "as a root that may not chown", limited.sh("cd /tmp/d"+show), "0:0 755,0:0 666,0:0 755,")

	chowner := n.startPod("chowner", "main",
		idleContainer("securityContext: {capabilities: {drop: [ALL], add: [CHOWN]}}"))
	privateFiles := tree.Tree{"a": tree.File(""), "sub": {Mode: os.ModeDir | 0o700}, "sub/b": tree.File("")}
	private := privateFiles.Write(t, t.TempDir())
	for _, name := range []string{"a", "sub", "sub/b"} {
		must(0, os.Chown(private+"/"+name, 1234, 5678))
	}
	equal(t, "the warnings", chowner.copy(up(private+"/", "/tmp")).succeeded().warnings(), "")
	equal(t, "as a root that may only chown", chowner.sh("cd /tmp; ls -A; stat -c %u a sub"), "a\nsub\n1234\n1234\n")

	user := n.startPod("user", "main", "securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 2000}, "+
		"volumes: [{name: shared, emptyDir: {}}], "+idleContainer(sharedVolume))
	equal(t, "the warnings", user.copy(up(dir, "/shared/d"), args{"no_preserve": true}).succeeded().warnings(), "")
	equal(t, "on a volume with a group", user.sh("cd /shared/d"+show), "1000:2000 2755,1000:2000 644,1000:2000 755,")
	user.copy(up(dir, "/etc/d")).
		failedWith("Failed to copy local file/directory into Pod due to: copying to /etc/d, in /etc: ",
			"Permission denied")
	user.copy(down("/root/x", t.TempDir())).failedWith("Failed to copy file from Pod: ", "Permission denied")

	locked := tree.Tree{
		"ro":   {Mode: os.ModeDir | 0o555},
		"ro/a": {Mode: 0o444, Data: "a"},
		"ro/b": {Mode: 0o444, Data: "b"},
	}
	for _, version := range []string{"a", "second"} {
		locked["ro/a"] = tree.Node{Mode: 0o444, Data: version}
		source := locked.Write(t, t.TempDir()+"/l")
		user.copy(up(source+"/", "/tmp/locked")).succeeded()
		user.copy(up(source+"/ro/", "/tmp/root")).succeeded()
		equal(t, "the mode of a read-only root", user.sh("stat -c %a /tmp/root"), "555\n")
		locked.Expect(t, user.readTree("/tmp/locked"))
	}
}

func TestCopyAndVolumes(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	p := n.startPod("app", "main", fmt.Sprintf(
		`volumes: [{name: a, emptyDir: {}}, {name: b, emptyDir: {}},
			{name: small, emptyDir: {medium: Memory, sizeLimit: 2Mi}}],
		initContainers: [{name: init, image: %s, command: [sh, -c, "echo old >/b/conf"],
		volumeMounts: [{name: b, mountPath: /b}]}], containers: [%s]`,
		busybox, container("main", busybox, `securityContext: {readOnlyRootFilesystem: true},
			volumeMounts: [{name: a, mountPath: /a},
		{name: b, mountPath: /a/b, subPath: dir}, {name: b, mountPath: /a/conf, subPath: conf},
		{name: b, mountPath: /etc/conf, subPath: conf},
		{name: b, mountPath: /a/fixed, subPath: conf, readOnly: true}, {name: small, mountPath: /small}]`)))

	spanning := tree.Tree{
		"x":    tree.File("x"),
		"conf": tree.File("new"),
		"b":    tree.Dir,
		"b/y":  tree.File("y"),
		"b/z":  tree.File("z"),
	}
	first := p.copy(up(spanning.Write(t, t.TempDir())+"/", "/a")).succeeded()
	contains(t, "the warnings", first.warnings(), "/a/conf", "not atomic")
	p.copy(up(spanning.Write(t, t.TempDir())+"/", "/a")).changed(false)
	spanning["fixed"] = spanning["conf"]
	fixed := p.copy(args{"content": "x", "remote_path": "/a/fixed"}).
		failedWith("/a/fixed can be neither replaced nor written")
	equal(t, "changed", fixed.Changed, false)
	spanning.Expect(t, p.readTree("/a"))
	mounted := p.copy(args{"content": "newer", "remote_path": "/etc/conf"}).succeeded()
	contains(t, "the warnings", mounted.warnings(), "/etc/conf", "not atomic")
	equal(t, "a file in a read-only directory, and the scratch space", p.sh("cat /etc/conf; ls -A /dev/shm"), "newer")
	p.copy(args{"content": "newer", "remote_path": "/etc/conf"}).changed(false)
	pruned := p.copy(up(t.TempDir()+"/", "/a"), args{"delete": true}).changed(true)
	contains(t, "the warnings", pruned.warnings(), `mounted in /a: ["b" "conf" "fixed"]`)
	equal(t, "what delete has left", p.sh("cd /a; echo * b/*"), "b conf fixed b/y b/z\n")

	readOnly := p.copy(args{"content": "x", "remote_path": "/etc/x"}).failedWith("/etc/x", "Read-only file system")
	equal(t, "changed", readOnly.Changed, false)

	p.sh("echo old >/small/f")
	many := tree.Tree{"f": tree.File("new")}
	for i := range 40 {
		many[fmt.Sprint(i)] = tree.File(tree.Random(5, 500_000))
	}
	for _, source := range []string{writeFile(t, "f", tree.Random(5, 20<<20)), many.Write(t, t.TempDir()) + "/"} {
		equal(t, "changed", p.copy(up(source, "/small")).failedWith("into Pod due to", "space").Changed, false)
		tree.Tree{"f": tree.File("old\n")}.Expect(t, p.readTree("/small"))
	}
	equal(t, "the stray processes", p.strayProcesses(), "")
}

func TestDownloadWithoutPrivileges(t *testing.T) {
	t.Parallel()
	needsThrowaway(t)
	p := newPod(t, busybox)
	locked := tree.Tree{"ro": {Mode: os.ModeDir | 0o555}, "ro/a": tree.File("new")}
	p.writeTree("/tmp/d", locked)
	dest, scratch := t.TempDir(), t.TempDir()
	download := func(from, to string) result {
		options := string(must(json.Marshal(merged(p.ref(), args{"kubeconfig": kubeconfig}, down(from, dest+to)))))
		argv := []string{"setpriv", "--bounding-set=-all", executable("k8s_cp"), writeFile(t, "args", options)}
		return launch(t, argv, "TMPDIR="+scratch).wait()
	}
	for _, version := range []string{"first", "second"} {
		locked["ro/a"] = tree.File(version)
		p.sh("printf " + version + " >/tmp/d/ro/a")
		download("/tmp/d/ro/", "/ro").changed(true)
		download("/tmp/d/", "").succeeded()
		locked.Expect(t, tree.Read(t, dest))
	}
	download("/tmp/d/ro/a", "/ro/other").changed(true)
	locked["ro/other"] = locked["ro/a"]
	locked.Expect(t, tree.Read(t, dest))
	must(0, os.Chown(dest+"/ro", 1234, 1234))
	download("/bin/sh", "/ro/third").failedWith("in the local directory "+dest+"/ro: ", "permission denied")
	p.sh("printf newer >/tmp/d/ro/a")
	contains(t, "the warnings", download("/tmp/d/ro/a", "/ro/a").succeeded().warnings(), "not atomic")
	locked["ro/a"] = tree.File("newer")
	locked.Expect(t, tree.Read(t, dest))
	tree.Tree{}.Expect(t, tree.Read(t, scratch))
}

// The buffers on the way take all of this file at once, and hold it for longer than the silence limit.
func TestASlowUploadIsNotTakenForDead(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	files := tree.Tree{"f": tree.File(tree.Random(7, 2_000_000))}
	connection, _ := viaRelay(t, relay.Link{BytesPerSecond: 50_000})
	p.copy(up(files.Write(t, t.TempDir())+"/f", "/tmp"), connection).succeeded()
	files.Expect(t, p.readTree("/tmp"))
}

func TestCopiesToOnePlaceAtOnce(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	want := tree.Tree{"sub": tree.Dir}
	var sources []string
	for i := range 6 {
		name := fmt.Sprint("sub/", i)
		want[name] = tree.File(tree.Random(byte(i), 2<<20))
		sources = append(sources, tree.Tree{"sub": tree.Dir, name: want[name]}.Write(t, t.TempDir()+"/s"))
	}
	var tasks []*task
	for _, source := range sources {
		tasks = append(tasks, p.startCopy(up(source+"/", "/tmp/new/place")))
	}
	for _, task := range tasks {
		task.wait().succeeded()
	}
	want.Under("place").Expect(t, p.readTree("/tmp/new"))

	versions := []string{tree.Random(1, 8<<20), tree.Random(2, 8<<20)}
	tasks = nil
	for _, version := range versions {
		tasks = append(tasks, p.startCopy(up(writeFile(t, "f", version), "/tmp/one/f")))
	}
	tasks[0].wait().changed(true)
	tasks[1].wait().changed(true)
	if got := p.readTree("/tmp/one"); len(got) != 1 || !slices.Contains(versions, got["f"].Data) {
		t.Errorf("the directory has %d entries, or the file is neither of the two", len(got))
	}
}
