//go:build integration

package integration

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

func TestOnlyWhatDiffersTravels(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	files := tree.Tree{}
	for i := range 200 {
		files[fmt.Sprint("f", i)] = tree.File(tree.Random(byte(i), 100_000))
	}
	p.writeTree("/tmp/d", files)
	back := files.Write(t, t.TempDir())
	files["f77"] = tree.File(tree.Random(255, 100_000))
	for _, direction := range []args{up(files.Write(t, t.TempDir())+"/", "/tmp/d"), down("/tmp/d/", back)} {
		connection, link := viaRelay(t, relay.Link{})
		r := p.copy(direction, connection).changed(true)
		equal(t, "files and bytes", fmt.Sprint(r.Files, r.Bytes), "1 100000")
		checkCarriedUnder(t, link, 400_000)
	}
	files.Expect(t, p.readTree("/tmp/d"))
	files.Expect(t, tree.Read(t, back))
}

func checkCarriedUnder(t *testing.T, link *relay.Relay, limit int64) {
	t.Helper()
	t.Logf("%d bytes crossed the link", link.Carried())
	if link.Carried() >= limit {
		t.Errorf("that is not under %d", limit)
	}
}

func TestModeOwnerAndGroup(t *testing.T) {
	t.Parallel()
	for _, image := range []string{busybox, debian} {
		t.Run(image, func(t *testing.T) {
			p := newPod(t, image)
			p.sh("echo app:x:1234:1234::/:/bin/sh >>/etc/passwd; echo crew:x:5678: >>/etc/group")
			empty := args{"content": "", "remote_path": "/tmp/f", "mode": "0640", "owner": "app", "group": "crew"}
			for _, c := range []struct {
				options args
				files   int
				want    string
			}{
				{nil, 1, "640 1234:5678 0"},
				{args{"mode": 0o600}, 0, "600 1234:5678 0"},
				{args{"mode": "u=rwxs,g=rx,o="}, 0, "4750 1234:5678 0"},
				{args{"mode": "4750", "owner": 7}, 0, "4750 7:5678 0"},
				{args{"content": "AP8\n=", "content_is_b64": "yes"}, 1, "640 1234:5678 2"},
			} {
				p.copy(empty, c.options, checkMode).changed(true)
				r := p.copy(empty, c.options).changed(true)
				equal(t, "the file", p.sh("stat -c '%a %u:%g %s' /tmp/f"), c.want+"\n")
				equal(t, "the results", fmt.Sprint(r.Files, r.Dest, " ", strings.TrimPrefix(r.Mode, "0")),
					fmt.Sprint(c.files, "/tmp/f ", strings.Fields(c.want)[0]))
				p.copy(empty, c.options, checkMode).changed(false)
				p.copy(empty, c.options).changed(false)
			}
			equal(t, "the content", p.sh("cat /tmp/f"), "\x00\xff")
			p.copy(empty, args{"force": false, "mode": "0777"}).changed(false)
			p.copy(empty, args{"owner": "stranger"}).
				failedWith(`the owner "stranger" is not in the destination's /etc/passwd`)
			encoded := base64.StdEncoding.EncodeToString([]byte("abc"))
			verified := p.copy(empty, args{"content": encoded, "content_is_b64": true, "verify": "checksum"})
			equal(t, "size and checksum",
				fmt.Sprint(verified.Size, verified.Checksum), fmt.Sprintf("3%x", sha256.Sum256([]byte("abc"))))

			p.sh("mkdir -p /tmp/real; chmod 2755 /tmp/real; mkdir /tmp/d; ln -s /tmp/real /tmp/d/sub")
			source := tree.Tree{"x": tree.File("")}.Under("sub").Write(t, t.TempDir())
			asked := merged(up(source+"/", "/tmp/d"), args{"directory_mode": "0750", "owner": "app", "group": 9})
			p.copy(asked).changed(true)
			equal(t, "a tree through a link", p.sh("cd /tmp/real; stat -c '%a %u:%g' . x"), "750 1234:9\n644 1234:9\n")
			p.copy(asked).changed(false)
		})
	}
}

func TestAnOwnerThatCannotBeSetFailsTheTask(t *testing.T) {
	t.Parallel()
	const user = "securityContext: {runAsUser: 1000, runAsGroup: 1000, supplementalGroups: [2000]}, "
	p := newNamespace(t).startPod("app", "main", user+idleContainer(""))
	p.sh("echo old >/tmp/f")
	write := args{"content": "new", "remote_path": "/tmp/f"}
	refused := p.copy(write, args{"owner": "0"}).failedWith("cannot give /tmp/f the owner", "not permitted")
	equal(t, "changed", refused.Changed, false)
	tree.Tree{"f": tree.File("old\n")}.Expect(t, p.readTree("/tmp"))
	p.copy(write, args{"group": "2000"}).changed(true)
	equal(t, "the owner", p.sh("stat -c %u:%g /tmp/f"), "1000:2000\n")

	files := tree.Awkward()
	source := files.Write(t, t.TempDir()+"/source")
	back := t.TempDir() + "/back"
	for _, first := range []bool{true, false} { // the source's owner is out of reach, which is no change
		p.copy(up(source+"/", "/tmp/tree"), checkMode).changed(first)
		p.copy(up(source+"/", "/tmp/tree")).changed(first)
		p.copy(down("/tmp/tree/", back)).changed(first)
	}
	files.Expect(t, p.readTree("/tmp/tree"))
	files.Expect(t, tree.Read(t, back))
}

func TestOddPermissionsForAUserWhoIsNotRoot(t *testing.T) {
	t.Parallel()
	mount := "volumeMounts: [{name: v, mountPath: /v}]"
	p := newNamespace(t).startPod("app", "main", "volumes: [{name: v, emptyDir: {}}], "+
		"initContainers: [{name: seed, image: "+busybox+", "+
		"command: [sh, -c, 'printf same >/v/f; chmod 666 /v/f; chmod 1777 /v'], "+mount+"}], "+
		idleContainer(mount+", securityContext: {runAsUser: 1000}"))
	same := args{"content": "same", "remote_path": "/v/f"}
	p.copy(same, checkMode).changed(false)
	p.copy(same).changed(false)
	equal(t, "root's file in a sticky directory", p.sh("stat -c '%a %u' /v/f"), "666 0\n")

	p.sh("mkdir /v/d; printf old >/v/d/f; chmod 644 /v/d")
	source := tree.Tree{"f": tree.File("new")}.Under("d").Write(t, t.TempDir())
	p.copy(up(source+"/", "/v"), args{"force": false}).failedWith("cannot tell what exists in /v/d")
	equal(t, "the file out of sight", p.sh("chmod 755 /v/d; cat /v/d/f"), "old")
}

func TestDeleteAndExclude(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	text := tree.File("text")
	source := tree.Tree{"a": text, ".git": tree.Dir, ".git/HEAD": text, "build.log": text}
	before := tree.Tree{"a": text, "app.log": text, "stale": tree.Dir, "stale/x": text, "out": tree.Link("/tmp/source")}
	p.writeTree("/tmp/source", source)
	p.writeTree("/tmp/dest", before)
	local := before.Write(t, t.TempDir())
	prune := args{"delete": true, "exclude": []string{".git", "*.log"}}
	for _, c := range []struct {
		direction args
		read      func() tree.Tree
	}{
		{up(source.Write(t, t.TempDir())+"/", "/tmp/dest"), func() tree.Tree { return p.readTree("/tmp/dest") }},
		{down("/tmp/source/", local), func() tree.Tree { return tree.Read(t, local) }},
	} {
		checked := p.copy(c.direction, prune, checkMode).changed(true)
		equal(t, "deleted, in check mode", fmt.Sprint(checked.Deleted), "[out stale]")
		before.Expect(t, c.read())
		equal(t, "deleted", fmt.Sprint(p.copy(c.direction, prune).changed(true).Deleted), "[out stale]")
		tree.Tree{"a": text, "app.log": text}.Expect(t, c.read())
		contains(t, "the result of a repeat", p.copy(c.direction, prune).changed(false).raw, `"deleted":[]`)
	}
	source.Expect(t, p.readTree("/tmp/source"))
	p.sh("ln -s / /tmp/top")
	for _, top := range []string{"/", "/tmp/..", "/tmp/top/", "."} {
		p.copy(up(local+"/", top), prune, checkMode).failedWith("delete refuses the destination")
	}
}

func TestCompression(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	line := "GET /index.html 200\n"
	files := tree.Tree{"log": tree.File(strings.Repeat(line, 400_000))}
	for i := range 100 {
		files[fmt.Sprint(i)] = tree.File(strings.Repeat(line, 4000))
	}
	source := files.Write(t, t.TempDir()+"/source")
	for _, c := range []struct {
		mode      string
		rate      int
		low, high int64
	}{{"auto", 1 << 20, 0, 4e6}, {"always", 0, 0, 1e6}, {"never", 0, 16e6, 17e6}} {
		back := t.TempDir() + "/back"
		for _, direction := range []args{up(source, "/tmp/"+c.mode), down("/tmp/"+c.mode, back)} {
			connection, link := viaRelay(t, relay.Link{BytesPerSecond: c.rate})
			equal(t, "bytes", p.copy(direction, connection, args{"compress": c.mode}).changed(true).Bytes, 16e6)
			checkCarriedUnder(t, link, c.high)
			if link.Carried() < c.low {
				t.Errorf("with %s, the data was compressed", c.mode)
			}
		}
		files.Expect(t, p.readTree("/tmp/"+c.mode))
		files.Expect(t, tree.Read(t, back))
	}
}

func TestWhatElseContainersHold(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	dir := t.TempDir()
	p.sh("mkdir /tmp/d; cd /tmp/d; mkfifo pipe; echo a >a; ln a b; : >empty; : >none; chmod 0 none")
	contains(t, "the warnings", p.copy(down("/tmp/d/", dir)).changed(true).warnings(), `"pipe"`)
	want := tree.Tree{"a": tree.File("a\n"), "b": tree.File("a\n"), "empty": tree.File(""), "none": {}}
	want.Expect(t, tree.Read(t, dir))
	p.copy(down("/dev/zero", dir+"/zero")).failedWith("/dev/zero is not a file")

	twoFiles := args{"exclude": []string{"*", "!boot_id", "!poolsize"}, "no_preserve": true}
	p.copy(down("/proc/sys/kernel/random/", dir+"/proc"), twoFiles).changed(true)
	equal(t, "a file in /proc",
		string(must(os.ReadFile(dir+"/proc/boot_id"))), p.sh("cat /proc/sys/kernel/random/boot_id"))
	for _, first := range []bool{true, false} {
		r := p.copy(down("/sys/class/net/lo/address", dir+"/address")).changed(first)
		equal(t, "the size of a file in /sys", r.Size, 18)
	}

	p.sh("seq 1000000 >/tmp/log; (while [ -e /tmp/log ]; do echo more >>/tmp/log; usleep 1000; done) >/dev/null 2>&1 &")
	p.copy(down("/tmp/log", dir+"/log"), args{"verify": "checksum"}).changed(true)
	got := must(os.ReadFile(dir + "/log"))
	equal(t, "the copy of a growing log",
		fmt.Sprintf("%x  -\n", sha256.Sum256(got)), p.sh(fmt.Sprintf("head -c %d /tmp/log | sha256sum", len(got))))
	contains(t, "its end", string(got[len(got)/2:]), "\n1000000\n")
}
