//go:build integration

package integration

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

// These tests are about the parts of the stack that a row of "make matrix" changes.

var (
	stackProxy = os.Getenv("TEST_PROXY")
	stackImage = os.Getenv("TEST_IMAGE")
)

// restrictedContainer is what OpenShift gives a workload that also asks for a read-only root.
const restrictedContainer = "securityContext: {runAsUser: 1000710000, runAsGroup: 0, readOnlyRootFilesystem: true, " +
	"allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}},"

// withDataVolume returns the fields of a pod that idles with a volume at /data. In the row "restricted", it can write
// nowhere else.
func withDataVolume() string {
	fields := "volumeMounts: [{name: data, mountPath: /data}]"
	if stackImage == "restricted" {
		fields = restrictedContainer + fields
	}
	return "volumes: [{name: data, emptyDir: {}}], " + idleContainer(fields)
}

func newPodWithData(t testing.TB) pod {
	t.Helper()
	return newNamespace(t).startPod("app", "main", withDataVolume())
}

func kubernetesMinor(t testing.TB) int {
	t.Helper()
	minor := query(t, apiServer().Get().AbsPath("/version"), "{.minor}")
	return must(strconv.Atoi(strings.Trim(minor, "+")))
}

// A row that had fallen back to the default stack would pass, and prove nothing.
func TestTheStackIsTheOneAskedFor(t *testing.T) {
	t.Parallel()
	needsThrowaway(t)
	p := newPodWithData(t)
	versions := nodeField(t, "node-a", "{.status.nodeInfo.kubeletVersion} {.status.nodeInfo.containerRuntimeVersion}")
	contains(t, "the node's versions", versions,
		"v"+os.Getenv("TEST_KUBERNETES"), "containerd://"+os.Getenv("TEST_CONTAINERD"))

	_, refusal := tryKubectl("", "--namespace", p.name, "exec", "app", "--", "absent")
	wording := map[string]string{"runc": `exec: "absent"`, "crun": "`absent`"}
	contains(t, "the runtime's words", fmt.Sprint(refusal), wording[os.Getenv("TEST_RUNTIME")])

	equal(t, "whether the tasks go through a proxy", admin().Host != directAdmin().Host, stackProxy != "")
	signs := map[string]string{"toybox": "toybox\n0", "uutils": "coreutils\n0", "restricted": "busybox\n1000710000"}
	equal(t, "the program behind stat, and the user", p.sh("readlink /bin/stat; id -u"),
		cmp.Or(signs[stackImage], "busybox\n0")+"\n")

	releases := map[string]string{"oldest": "2.16.", "between": "2.19."}
	contains(t, "Ansible's version", string(must(newController(t).command("ansible", "--version").Output())),
		"core "+cmp.Or(releases[os.Getenv("TEST_ANSIBLE")], "2.20."))
}

func TestAwkwardTreeOnTheStacksImage(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)
	files := tree.Awkward()
	back := t.TempDir() + "/back"
	exact := args{"delete": true, "verify": "checksum"}
	for round := range 2 {
		source := files.Write(t, t.TempDir()+"/source")
		for _, first := range []bool{true, false} {
			p.copy(up(source+"/", "/data/tree"), exact).changed(first)
			p.copy(down("/data/tree/", back), exact).changed(first)
		}
		files.Under("tree").Expect(t, p.readTree("/data"))
		files.Expect(t, tree.Read(t, back))
		files["large"] = tree.File(tree.Overwritten(files["large"].Data, 2, 100))
		files[fmt.Sprint("added", round)] = files["a b"]
		delete(files, "new\nline")
	}

	// An application has made these, in Latin-1.
	p.sh(`cd /data; mkdir -p old/$(printf 'd\351'); cd old; printf 1 >$(printf 'd\351/\350'); ` +
		`printf 22 >$(printf 'd\351/\351'); printf 333 >$(printf 'd\351/\357\277\275'); chmod -R u=rwX,go=rX .`)
	latin := tree.Tree{
		"d\xe9": tree.Dir, "d\xe9/\xe8": tree.File("1"), "d\xe9/\xe9": tree.File("22"),
		"d\xe9/\uFFFD": tree.File("333"),
	}
	back = t.TempDir()
	for _, first := range []bool{true, false} {
		p.copy(down("/data/old/", back)).changed(first)
		p.copy(up(back+"/", "/data/old"), args{"no_preserve": true}).changed(false)
	}
	latin.Expect(t, tree.Read(t, back))

	config := args{"content": "new", "remote_path": "/data/conf", "validate": "grep -q new %s", "backup": true}
	p.sh("echo old >/data/conf")
	backup := p.copy(config).changed(true).BackupFile
	equal(t, "the file and its backup", p.sh("cat /data/conf "+backup), "newold\n")
	equal(t, "the scratch files", p.sh("ls -A /tmp /dev/shm"), "/dev/shm:\n\n/tmp:\n")
	equal(t, "the stray processes", p.strayProcesses(), "")
}

func needsProxy(t *testing.T) {
	t.Helper()
	if stackProxy == "" {
		t.Skip("needs TEST_PROXY, as the matrix's rows with a proxy have it")
	}
}

// It is not parallel, as a reload cuts every test's connections.
func TestTasksOutlastAReloadOfTheProxy(t *testing.T) {
	needsProxy(t)
	node := takeSpareNodes(t, 1)[0]
	p := newPodWithData(t)
	p.deployOn(node, app{name: "web", grace: 8})
	files := tree.Tree{"f": tree.File(tree.Random(6, 24<<20))}
	copies := p.replacements(files)

	const command = "echo ran >>/data/%s; until [ -e /data/go ]; do sleep 0.1; done; echo done"
	play := p.startPlay(nil, fmt.Sprintf(`{name: busy, raw: "`+command+`", ignore_unreachable: true},
		{name: next, raw: echo back}`, "host"))
	running := start(t, "k8s_exec",
		merged(p.ref(), args{"kubeconfig": kubeconfig, "shell": fmt.Sprintf(command, "exec")}))
	eventually(t, "both commands run", func() bool { return p.sh("cat /data/host /data/exec | wc -l") == "2\n" })
	draining := p.startDrain(node, args{"wait_timeout": 100})
	eventually(t, "the drain has begun", func() bool { return p.podsOn(node) == "web!" })
	connection, link := viaRelay(t, relay.Link{BytesPerSecond: 4 << 20})
	copying := map[string]*task{}
	for name, r := range copies {
		copying[name] = p.startCopy(r.options, connection)
	}
	eventually(t, "the copies are under way", func() bool { return link.Carried() > 4<<20 })

	must(exec.Command(os.Getenv("FERRY_TEST_CLUSTER"), "reload-proxy").Output())

	for name, task := range copying {
		equal(t, name+": the warnings", task.wait().changed(true).warnings(), "")
		files.Expect(t, copies[name].read())
	}
	equal(t, "the lists and the pods", draining.wait().changed(true).podLists()+p.podsOn(node), "evicted: web")
	p.sh("touch /data/go")
	results := play.wait()
	if stackProxy == "traefik" { // it keeps its connections
		equal(t, "the outputs", running.wait().succeeded().Stdout+results.of("busy").Stdout, "done\ndone\n")
	} else {
		equal(t, "whether the copies have connected again", link.Connections() > 2, true)
		equal(t, "rc", running.wait().failedWith("the stream broke", "was not started again").RC, nil)
		results.of("busy").unreachableWith("the stream broke", "was not started again")
	}
	equal(t, "the next task, and the runs", results.of("next").Stdout+p.sh("cat /data/host /data/exec"),
		"back\nran\nran\n")
}

func TestQuietTasksOutlastTheProxysIdleLimit(t *testing.T) {
	needsProxy(t)
	node := takeSpareNodes(t, 1)[0]
	p := newPodWithData(t)
	p.deployOn(node, app{name: "web", grace: 70})
	inPod := merged(p.ref(), args{"kubeconfig": kubeconfig})
	const quiet = "sleep 120; echo done"
	commands := []*task{
		start(t, "k8s_exec", merged(inPod, args{"argv": []string{"sh", "-c", quiet}})),
		start(t, "k8s_exec", merged(inPod, args{"shell": quiet, "timeout": 600})),
		start(t, "k8s_exec", merged(inPod, args{"shell": quiet, "stdin": "unread"})),
	}
	blocked := start(t, "k8s_exec", merged(inPod, args{"shell": quiet, "stdin_file": "/dev/zero"}))
	validated := p.startCopy(args{"content": "x", "remote_path": "/data/f", "validate": `sh -c 'sleep 70' %s`})
	draining := p.startDrain(node, args{"wait_timeout": 110})
	hosts := args{"app": p.asHost(), "unkept": p.asHost(args{"persist": 0})}
	play := newController(t).startPlay(inventoryOf(t, hosts), `{name: quiet, raw: "`+quiet+`"}`)
	t.Parallel() // only now, so that the two minutes pass while other tests run

	if stackProxy == "haproxy" { // Its limit is also for a write that is blocked, whatever comes the other way.
		equal(t, "rc", blocked.wait().failedWith("the stream broke", "a part of its input").RC, nil)
	} else {
		commands = append(commands, blocked)
	}
	for _, task := range commands {
		equal(t, "stdout", task.wait().succeeded().Stdout, "done\n")
	}
	equal(t, "the warnings and the file", validated.wait().changed(true).warnings()+p.sh("cat /data/f"), "x")
	equal(t, "the lists and the pods", draining.wait().changed(true).podLists()+p.podsOn(node), "evicted: web")
	results := play.wait()
	for host := range hosts {
		equal(t, "the outputs on "+host, results.on(host, "quiet").outputs(), `0 "done\n" ""`)
	}
}
