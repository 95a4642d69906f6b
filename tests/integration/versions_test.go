//go:build integration

package integration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"ferry.kube/tests/tree"
)

// copyKind is an image and a direction.
type copyKind struct {
	label, image string
	isUpload     bool
}

var copyKinds = []copyKind{
	{"busybox, up", busybox, true}, {"busybox, down", busybox, false}, {"GNU, up", debian, true},
	{"GNU, down", debian, false},
}

// versions has the file "new" at one end of a copy, and "f" at the other.
type versions struct {
	pod         pod
	isUpload    bool
	dir, remote string
}

const versionMounts = "volumeMounts: [{name: shared, mountPath: /shared}, {name: small, mountPath: /small}]"

// newVersions takes the YAML of a second container, or "".
func newVersions(t testing.TB, kind copyKind, sidecar string) versions {
	p := newNamespace(t).startPod("app", "main", fmt.Sprintf(
		`volumes: [{name: shared, emptyDir: {}}, {name: small, emptyDir: {medium: Memory, sizeLimit: 16Mi}}],
		containers: [%s, %s]`, container("main", kind.image, versionMounts), sidecar))
	return versions{p.awaitMain(), kind.isUpload, t.TempDir(), "/shared"}
}

func forEachCopyKind(t *testing.T, test func(*testing.T, versions)) {
	t.Parallel()
	for _, image := range []string{busybox, debian} {
		t.Run(image, func(t *testing.T) {
			t.Parallel()
			v := newVersions(t, copyKind{image: image}, "")
			for _, v.isUpload = range []bool{true, false} {
				v.dir = t.TempDir()
				test(t, v)
				equal(t, "the stray processes", v.pod.strayProcesses(), "")
				v.pod.sh("rm -rf /shared/* /small/*")
			}
		})
	}
}

// onSmallVolumes has 16 MiB of room at each end.
func (v versions) onSmallVolumes() versions {
	t := v.pod.t
	needsThrowaway(t) // only root may mount
	v.remote = "/small"
	v.dir = t.TempDir()
	must(exec.Command("mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", v.dir).Output())
	t.Cleanup(func() { must(0, syscall.Unmount(v.dir, 0)) })
	return v
}

// sh runs a script in the directory of one end.
func (v versions) sh(inPod bool, script string) string {
	if inPod {
		return v.pod.sh("cd " + v.remote + " && " + script)
	}
	return string(must(exec.Command("sh", "-c", `cd "$0" && `+script, v.dir).Output()))
}

func (v versions) atSource(script string) string { return v.sh(!v.isUpload, script) }
func (v versions) atDest(script string) string   { return v.sh(v.isUpload, script) }

func (v versions) write(inPod bool, name, content string) {
	files := tree.Tree{name: tree.File(content)}
	if inPod {
		v.pod.writeTree(v.remote, files)
	} else {
		files.Write(v.pod.t, v.dir)
	}
}

func (v versions) writeBoth(newContent, oldContent string) {
	v.write(!v.isUpload, "new", newContent)
	v.write(v.isUpload, "f", oldContent)
}

// writeSparse makes a source that is a hole but for 1 MiB.
func (v versions) writeSparse(size int) {
	v.atSource(fmt.Sprintf("dd if=/dev/urandom of=new bs=4096 count=256 seek=%d 2>/dev/null && truncate -s %d new",
		size/4096/3, size))
}

// ends returns the source and the destination, with a prefix before the one in the pod.
func (v versions) ends(prefix string) (from, to string) {
	if v.isUpload {
		return filepath.Join(v.dir, "new"), prefix + v.remote + "/f"
	}
	return prefix + v.remote + "/new", filepath.Join(v.dir, "f")
}

func (v versions) options() args {
	direction := down(v.ends(""))
	if v.isUpload {
		direction = up(v.ends(""))
	}
	return merged(direction, args{"container": "main"})
}

func (v versions) checkCopy() {
	v.pod.t.Helper()
	equal(v.pod.t, "the copy's checksum, and what is beside it",
		v.atDest("md5sum <f; echo .f*"), v.atSource("md5sum <new")+".f*\n")
}
