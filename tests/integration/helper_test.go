//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

var withHelper = args{"container": "main", "helper_image": busybox}

func (p pod) helpers() int {
	return len(strings.Fields(p.get("pod/"+p.pod, "{.spec.ephemeralContainers[*].name}")))
}

// newPodWithoutShell starts a container without a shell, and returns it and a sidecar that shares its volume.
func newPodWithoutShell(t *testing.T, image, spec string) (main, sidecar pod) {
	t.Helper()
	needsThrowaway(t)
	spec += fmt.Sprintf(" volumes: [{name: shared, emptyDir: {}}], containers: [%s, %s]",
		container("sidecar", busybox, sharedVolume), container("main", image, "workingDir: /shared, "+sharedVolume))
	main = newNamespace(t).startPod("app", "main", spec).awaitMain()
	return main, pod{main.namespace, main.pod, "sidecar"}
}

func TestHelperImage(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		image, spec, user string
		helpers           int
	}{
		"non-root": {
			"distroless",
			"securityContext: {runAsUser: 1000, runAsGroup: 2000, runAsNonRoot: true},",
			"1000:2000",
			1,
		},
		"shared processes":  {"distroless", "shareProcessNamespace: true,", "0:0", 1},
		"user in the image": {"nonroot", "", "1001:0", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, sidecar := newPodWithoutShell(t, c.image, c.spec)
			files := tree.Awkward()
			source := files.Write(t, t.TempDir()+"/source")
			back := t.TempDir() + "/back"
			p.copy(up(source, "/shared"), args{"container": "main"}).
				failedWith("Failed to copy object due to: ", "has no sh", "helper_image")
			checked := p.copy(withHelper, up(source, "/shared"), checkMode).changed(true)
			contains(t, "the warnings", checked.warnings(), "check mode adds none")
			equal(t, "the number of helpers after a check", p.helpers(), 0)
			for _, first := range []bool{true, false} {
				p.copy(withHelper, up(source+"/", "tree")).changed(first)
				p.copy(withHelper, down("/shared/tree/", back)).changed(first)
			}
			files.Under("tree").Expect(t, sidecar.readTree("/shared"))
			files.Expect(t, tree.Read(t, back))
			p.copy(withHelper, args{"content": "x", "remote_path": "/shared/x", "no_preserve": true}).changed(true)
			equal(t, "the owner", sidecar.sh("stat -c %u:%g /shared/x"), c.user+"\n")
			equal(t, "the number of helpers", p.helpers(), c.helpers)
		})
	}
}

func TestAHelperSeesLinksAsTheContainerDoes(t *testing.T) {
	t.Parallel()
	p, sidecar := newPodWithoutShell(t, "distroless", "")
	sidecar.sh("cd /shared; mkdir real d; ln -s /shared/real current; ln -s /shared/real d/sub; " +
		"ln -s /bin d/bin; ln -s /shared/loop loop")
	tasks := []*task{ // at once, so that both want to add the helper
		p.startCopy(withHelper, args{"content": "a", "remote_path": "/shared/current/../real/a", "mode": "0644"}),
		p.startCopy(withHelper, up(tree.Tree{"b": tree.File("b")}.Under("sub").Write(t, t.TempDir())+"/", "/shared/d")),
	}
	tasks[0].wait().changed(true)
	tasks[1].wait().changed(true)
	real := tree.Tree{"a": tree.File("a"), "b": tree.File("b")}
	real.Expect(t, sidecar.readTree("/shared/real"))
	equal(t, "the number of helpers", p.helpers(), 1)

	back := t.TempDir()
	p.copy(withHelper, down("/shared/d/", back), args{"follow": true}).changed(true)
	real.Expect(t, tree.Read(t, back+"/sub"))
	equal(t, "the number of programs", len(tree.Read(t, back+"/bin")), 1) // the helper has hundreds
	p.copy(withHelper, down("/shared/loop", back)).failedWith("/shared/loop does not exist")

	big := tree.Tree{"f": tree.File(tree.Random(3, 24<<20))}
	connection, link := viaRelay(t, relay.Link{Cut: relay.RST, CutAfter: 16 << 20})
	upload := up(big.Write(t, t.TempDir())+"/", "/shared/current")
	p.copy(withHelper, upload, connection, args{"delete": true}).changed(true)
	equal(t, "the cuts", link.Cuts(), 1)
	big.Expect(t, sidecar.readTree("/shared/real"))
}

func TestAHelperIsAddedOnlyWhereItServes(t *testing.T) {
	t.Parallel()
	p, _ := newPodWithoutShell(t, "distroless", "")
	write := args{"content": "x", "remote_path": "/shared/x"}
	p.copy(withHelper, write, args{"container": "sidecar"}).changed(true)
	equal(t, "the number of helpers", p.helpers(), 0)
	p.copy(withHelper, write, withToken(p.createAccount("user", execRules))).
		failedWith("helper_image", "pods/ephemeralcontainers")
	least := withToken(p.createAccount("least", execRules+rule("pods/ephemeralcontainers", "patch")))
	p.copy(withHelper, write, args{"content": "y"}, least).changed(true)
	p.copy(withHelper, write, args{"helper_image": "absent"}).failedWith("helper_image absent", "cannot start")
	p.copy(withHelper, write, args{"helper_image": "distroless"}).
		failedWith("helper_image distroless", `"sh": executable file not found`)
}

func TestACommandRunsInAHelper(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ image, spec, helperImage, user string }{
		"non-root":          {"distroless", "securityContext: {runAsUser: 1000, runAsNonRoot: true},", busybox, "1000"},
		"shared processes":  {"distroless", "shareProcessNamespace: true,", debian, "0"},
		"user in the image": {"nonroot", "", busybox, "1001"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, sidecar := newPodWithoutShell(t, c.image, c.spec)
			sidecar.sh("cd /shared; mkdir -m 777 real; echo text >real/f; ln -s /shared/real current")
			inHelper := func(script string, more ...args) result {
				t.Helper()
				helper := args{"container": "main", "helper_image": c.helperImage, "shell": script}
				return run(t, "k8s_exec", p.ref(), helper, merged(more...))
			}
			inHelper("true", args{"helper_image": ""}).failedWith(`lacks the program "sh"`, "set helper_image")
			checked := inHelper("true", args{"creates": "/absent"}, checkMode).changed(true)
			contains(t, "the warnings", checked.warnings(), "check mode adds none")
			equal(t, "the number of helpers after a check", p.helpers(), 0)

			const look = `id -u; ls "$TARGET_ROOT/bin"; cat "$TARGET_ROOT/shared/real/f"; readlink /proc/self/ns/net`
			seen := inHelper(look).changed(true)
			equal(t, "what it sees", seen.Stdout, c.user+"\nsleep\ntext\n"+sidecar.sh("readlink /proc/self/ns/net"))
			equal(t, "the container and the warnings", seen.Container+seen.warnings(), "main")
			helpers := p.helpers()

			for _, first := range []bool{true, false} {
				r := inHelper("cat f - >made", args{"chdir": "current", "creates": "made", "stdin": "more"})
				equal(t, "stderr", r.changed(first).Stderr, "")
			}
			equal(t, "the file", sidecar.sh("cat /shared/real/made"), "text\nmore\n")
			inHelper("true", args{"creates": "$TARGET_ROOT/shared/current/f"}, checkMode).changed(false)
			skipped := inHelper("true", args{"removes": "/bin/cat"}).changed(false) // only the helper has that
			equal(t, "msg", skipped.Msg, "Did not run command since /bin/cat does not exist")
			inHelper("true", args{"chdir": "/absent"}).failedWith("chdir /absent is not a directory")
			inHelper("sleep 600", args{"timeout": 1}).failedWith("timed out", "It was stopped")
			inHelper("", args{"shell": nil, "command": "absent"}).failedWith("runs in helper_image")

			write := args{"helper_image": c.helperImage, "content": "ok", "remote_path": "/shared/current/g"}
			p.copy(withHelper, write, args{"validate": "grep -q bad %s"}).failedWith("exit code 1")
			p.copy(withHelper, write, args{"validate": "sleep --no-such-option %s"}).failedWith("has refused")
			p.copy(withHelper, write, args{"validate": "grep -q ok %s"}).changed(true)
			backup := p.copy(withHelper, write, args{"content": "", "backup": true}).changed(true).BackupFile
			equal(t, "the backup", inHelper(`cat "$TARGET_ROOT"/shared/real/g.*`).Stdout+withoutSuffixes(backup),
				"ok/shared/current/g~")
			equal(t, "the number of helpers", p.helpers(), helpers)
			equal(t, "the container's restarts", p.get("pod/app", "{.status.containerStatuses[*].restartCount}"), "0 0")
		})
	}
}

func TestNoHelperIsAddedForACommandThatCannotRun(t *testing.T) {
	t.Parallel()
	p, _ := newPodWithoutShell(t, "distroless", "")
	p.exec("true", withHelper, args{"container": "absent"}).failedWith("Pod has no container absent")
	p.exec("true", withHelper, args{"pod": "absent"}).failedWith(`pods "absent" not found`)
	p.exec("true", withHelper, withToken(p.createAccount("blind", rule("pods/exec", "create")))).
		failedWith(`cannot get resource "pods"`)
	denied := p.exec("true", withHelper, withToken(p.createAccount("user", execRules))).
		failedWith("helper_image", "pods/ephemeralcontainers")
	equal(t, "changed, and the number of helpers", fmt.Sprint(denied.Changed, p.helpers()), "false 0")
}
