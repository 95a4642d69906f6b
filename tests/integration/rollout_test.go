//go:build integration

package integration

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"ferry.kube/tests/tree"
)

// replicas is a Deployment of three, each with /etc/app/app.conf.
type replicas struct {
	namespace
	pods []string
}

func newReplicas(t *testing.T) replicas {
	t.Helper()
	n := newNamespace(t)
	n.applyWorkload("Deployment", "web", "replicas: 3,", "app: web", idleContainer(""))
	r := replicas{n, n.awaitReadyPods("app=web", 3)}
	r.each("mkdir /etc/app && echo old ok >/etc/app/app.conf")
	return r
}

// each runs a script in each pod, and joins the outputs.
func (r replicas) each(script string) string {
	r.t.Helper()
	var outputs []string
	for _, name := range r.pods {
		outputs = append(outputs, strings.TrimSpace(r.podNamed(name).sh(script)))
	}
	return strings.Join(outputs, "|")
}

func (r replicas) run(module string, options ...args) result {
	r.t.Helper()
	return run(r.t, module, args{"namespace": r.name}, merged(options...))
}

func config(content string) args {
	return args{
		"content": content, "remote_path": "/etc/app/app.conf", "mode": "0644", "backup": true,
		"validate": `sh -c 'echo >>/tmp/validated; echo read; grep -q ok %s || { echo "bad line in" %s >&2; exit 7; }'`,
	}
}

var backupSuffix = regexp.MustCompile(`\.\d+\.\d{4}-\d\d-\d\d@\d\d:\d\d:\d\d~`)

func withoutSuffixes(text string) string { return backupSuffix.ReplaceAllString(text, "~") }

func TestAConfigIsRolledAcrossReplicas(t *testing.T) {
	t.Parallel()
	r := newReplicas(t)
	all, names := merged(allPods, args{"pod": "deploy/web"}), strings.Join(r.pods, ", ")
	const state = "cd /etc/app; ls -A; cat app.conf; cat /tmp/validated 2>/dev/null | wc -l"

	logFile := t.TempDir() + "/log"
	refused := r.run("k8s_cp", all, config("new\n"), args{"log_file": logFile})
	refused.failedWith("3 of 3 pods failed. " + names +
		": validate has refused the new /etc/app/app.conf with exit code 7 (stderr: bad line in /etc/app/app.conf).")
	equal(t, "what has changed", fmt.Sprint(refused.Changed, refused.ChangedPods), "false []")
	for _, entry := range refused.Pods {
		equal(t, "the outcome", fmt.Sprint(entry.ExitStatus, *entry.RC, entry.Stdout), "7 7read\n")
		contains(t, "the entry", entry.Msg+entry.Stderr, "failed to validate: pod "+r.name, "in /etc/app/.ferry-")
	}
	equal(t, "the replicas", r.each(state), "app.conf\nold ok\n1|app.conf\nold ok\n1|app.conf\nold ok\n1")
	equal(t, "the processes", r.each(listStrayProcesses), "||")
	_, logged := readLog(t, logFile)
	contains(t, "the log", logged, "exit code 7")
	lacks(t, "the log", logged, "bad line")

	r.podNamed(r.pods[1]).sh("echo drifted >/etc/app/app.conf")
	checked := r.run("k8s_cp", all, config("new ok\n"), checkMode, args{"_ansible_diff": true}).changed(true)
	var shown []string
	for _, part := range checked.Diff {
		shown = append(shown, part["prepared"]+part["before"])
	}
	equal(t, "the diff", strings.Join(shown, ""),
		fmt.Sprintf("pods %s, %s:\nold ok\npod %s:\ndrifted\n", r.pods[0], r.pods[2], r.pods[1]))
	equal(t, "the predicted pods", strings.Join(checked.ChangedPods, ", "), names)
	equal(t, "the predicted files", fmt.Sprint(checked.Pods[0].ChangedFiles, checked.Pods[0].BackupFile), "[app.conf]")

	r.podNamed(r.pods[1]).sh("echo new ok >/etc/app/app.conf")
	shipped := r.run("k8s_cp", all, config("new ok\n")).changed(true)
	equal(t, "the changed pods", fmt.Sprint(shipped.ChangedPods), fmt.Sprint([]string{r.pods[0], r.pods[2]}))
	equal(t, "the replicas", withoutSuffixes(r.each(state)),
		"app.conf\napp.conf~\nnew ok\n2|app.conf\nnew ok\n1|app.conf\napp.conf~\nnew ok\n2")
	equal(t, "the backups", r.each("cat "+shipped.Pods[0].BackupFile+" || true"), "old ok||old ok")

	reload := args{"shell": "touch /tmp/reloaded", "parallel": 1, "max_failures": 0}
	repeated := r.run("k8s_cp", all, config("new ok\n")).changed(false)
	for _, mode := range []args{nil, checkMode} {
		idle := r.run("k8s_exec", reload, args{"pod": repeated.ChangedPods}, mode).changed(false)
		equal(t, "the result for no pods", strings.TrimSpace(idle.raw), `{"changed":false,"changed_pods":[],"pods":[]}`)
	}
	r.run("k8s_exec", reload, args{"pod": shipped.ChangedPods}).changed(true)
	equal(t, "the reloads", r.each("ls /tmp/reloaded || true"), "/tmp/reloaded||/tmp/reloaded")

	one := r.run("k8s_cp", args{"pod": "deploy/web"}, config("newer ok\n")).changed(true)
	contains(t, "the warnings", one.warnings(), "only to "+r.pods[0]+", which is one of 3 pods", "all_pods")
	equal(t, "the changed pods", fmt.Sprint(one.ChangedPods), "["+r.pods[0]+"]")
	named := r.run("k8s_cp", args{"pod": r.pods[0]}, config("ok")).succeeded()
	equal(t, "the warnings for a name", named.warnings(), "")
	download := merged(args{"pod": "deploy/web"}, down("/etc/app/app.conf", t.TempDir()))
	equal(t, "the warnings for a download", r.run("k8s_cp", download).succeeded().warnings(), "")
}

func TestAListOfPodsAndMaxFailures(t *testing.T) {
	t.Parallel()
	r := newReplicas(t)
	a, b, c := r.pods[0], r.pods[1], r.pods[2]
	r.podNamed(c).sh("touch /broken")
	const script = `touch /tmp/reached
		[ ! -e /broken ] || { printf 'first\n\033[1mno such pid\033[0m\n\n' >&2; exit 3; }`
	reload := args{"shell": script, "parallel": 1}
	const reached = "ls /tmp; rm -f /tmp/reached"

	stopped := r.run("k8s_exec", reload, args{"pod": []string{c, a, b}, "max_failures": 0}).failedWith()
	equal(t, "msg", stopped.Msg, fmt.Sprintf("1 of 3 pods failed. %s: non-zero return code 3 (stderr: no such pid). "+
		"%s, %s: not tried, as more pods have failed than max_failures (0) allows.", c, a, b))
	equal(t, "the pods that were reached", r.each(reached), "||reached")
	equal(t, "the first entry", stopped.Pods[0].Msg, "non-zero return code")
	second := stopped.Pods[1]
	equal(t, "the second", fmt.Sprint(second.Pod, second.NotTried, second.Failed, second.RC), a+"true false <nil>")

	r.run("k8s_exec", reload, args{"pod": []string{c, a, b}}).failedWith("1 of 3 pods failed")
	equal(t, "the pods that are reached by default", r.each(reached), "reached|reached|reached")
	r.run("k8s_exec", reload, args{"pod": []string{"absent", a, c, b}, "max_failures": "1"}).
		failedWith("2 of 4 pods failed", `absent: 404 Not Found: pods "absent"`, b+": not tried")
	equal(t, "the pods that are reached until the second failure", r.each(reached), "reached||reached")

	equal(t, "a list of one", r.hostname(args{"pod": []string{b}}).podNames(), b)
	mixed := args{"pod": []string{"pod/" + c + "\r\n", "deploy/web", c}}
	equal(t, "the pods of several kinds", r.hostname(mixed, wait).podNames(), c+" "+a)
	equal(t, "all of them", r.hostname(mixed, allPods).podNames(), c+" "+a+" "+b)
	r.hostname(args{"pod": []string{a, "deploy/absent", "absent"}}, wait, args{"wait_timeout": 2}).
		failedWith("2 of 3 pods failed", "deploy/absent: timed out", " absent: timed out")

	dir := t.TempDir()
	r.run("k8s_cp", down("/etc/app/app.conf", dir+"/none"), args{"pod": []string{}}).changed(false)
	r.run("k8s_cp", down("/etc/app/app.conf", dir), args{"pod": []string{b}}).changed(true)
	tree.Tree{"app.conf": tree.File("old ok\n")}.Under(b).Expect(t, tree.Read(t, dir))
	r.run("k8s_cp", config("bad"), args{"pod": r.pods, "parallel": 1, "max_failures": 0}).failedWith(b, "not tried")
	equal(t, "the pods that have validated", r.each("ls /tmp"), "validated||")
}

func TestValidate(t *testing.T) {
	eachShell(t, "", func(t *testing.T, p pod) {
		const dir = `/tmp/it's "a" $(touch injected) dir`
		const inDir = `cd /tmp/it*dir; `
		write := args{"content": "ok", "remote_path": dir + "/a b;c", "mode": "0640", "owner": "7", "group": "8"}
		for i, validate := range []string{
			`sh -c 'stat -c "%a %u:%g" "$1" >>/seen' sh %s`, // in a directory that is still staged
			`sh -c 'stat -c "%%a %u:%g" %s >>/seen'`,
			`sh -ec 'stat -c "%a %u:%g" "%s" >>/seen'`,
			"grep -q ok %s\r\n",
			"dd if=%s of=/dev/null",
		} {
			p.copy(write, args{"content": fmt.Sprint("ok ", i), "validate": validate}).changed(true)
		}
		equal(t, "what the commands saw", p.sh("cat /seen; ls /injected || true"), strings.Repeat("640 7:8\n", 3))

		for validate, want := range map[string]string{
			"absent %s":                  `lacks the program "absent"`,
			"sh -c 'absent %s'":          "with exit code 127",
			"sh -c 'kill $$' %s":         "a program that is missing or was stopped",
			"false %s":                   "with exit code 1. It was not put in place",
			"rm %s":                      "changed or removed while it was validated",
			"sh -c 'echo more >>%s'":     "changed or removed while it was validated",
			`awk 'BEGIN { print "%s" }'`: "could be read as code",
			"true":                       "validate must contain %s",
		} {
			r := p.copy(write, args{"validate": validate, "backup": true}).failedWith(want)
			equal(t, "changed after "+validate, r.Changed, false)
		}
		equal(t, "the directory", p.sh(inDir+"ls -A; cat *"), "a b;c\nok 4")
		p.copy(write, args{"content": "ok 4", "mode": "0600", "validate": "false %s"}).changed(true)

		relative := args{"content": "ok", "remote_path": "-f", "validate": `sh -c 'cd /tmp && grep ok "$0"' %s`}
		p.copy(relative).changed(true)
		p.copy(up(t.TempDir(), "/tmp/d"), args{"validate": "true %s"}, checkMode).
			failedWith("only a file can be validated", "is a directory")
		equal(t, "the processes", p.strayProcesses(), "")
	})
}

func TestADownloadIsValidatedAndBackedUpLocally(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	p.sh("echo new >/tmp/f")
	before := tree.Tree{"f": {Mode: 0o640, Data: "old"}}
	dir := before.Write(t, t.TempDir()+"/a dir")
	download := merged(down("/tmp/f", dir), args{"backup": true})
	refused := p.copy(download, args{"validate": "sh -c 'cat %s; exit 4'"}).failedWith("failed to validate", "code 4")
	equal(t, "the output", refused.Stdout, "new\n")
	p.copy(download, args{"validate": "absent %s"}).failedWith(`local program "absent" cannot be started`)
	before.Expect(t, tree.Read(t, dir))

	backup := p.copy(download, args{"validate": "grep new %s"}).changed(true).BackupFile
	tree.Tree{"f": tree.File("new\n"), strings.TrimPrefix(backup, dir+"/"): before["f"]}.Expect(t, tree.Read(t, dir))
}

func TestAStoppedTaskStopsItsValidateCommand(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	task := p.startCopy(args{"content": "x", "remote_path": "/tmp/f", "validate": "sh -c 'touch /begun; sleep 600' %s"})
	eventually(t, "the command runs", func() bool { return strings.Contains(p.sh("ls /"), "begun") })
	_ = task.cmd.Process.Signal(os.Interrupt)
	task.wait().failedWith("stopped by a signal", "It was stopped")
	eventually(t, "nothing survives", func() bool { return p.liveStrayProcesses() == "" })
	equal(t, "the files", p.sh("ls -A /tmp"), "")
}

func TestBackupsOfATree(t *testing.T) {
	t.Parallel()
	p := newPod(t, debian)
	old, same := tree.Node{Mode: 0o600, Data: "old"}, tree.File("same")
	p.writeTree("/tmp/d", tree.Tree{
		"a": old, "link": tree.Link("a"), "same": same, "mode": same, "extra": old, "sub": tree.Dir, "sub/b": old,
	})
	p.sh("chown 7:8 /tmp/d/a")
	fresh := tree.File("new")
	files := tree.Tree{
		"a": fresh, "link": fresh, "same": same, "mode": {Mode: 0o600, Data: "same"}, "sub": tree.Dir, "sub/b": fresh,
		"added": fresh,
	}
	sync := merged(up(files.Write(t, t.TempDir())+"/", "/tmp/d"), args{"delete": true, "backup": true})
	const changedFiles = "[a added link mode sub/b]"
	checked := p.copy(sync, checkMode).changed(true)
	equal(t, "the prediction", fmt.Sprint(checked.ChangedFiles, checked.BackupFiles), changedFiles+" []")

	synced := p.copy(sync).changed(true)
	equal(t, "the lists", withoutSuffixes(fmt.Sprint(synced.ChangedFiles, synced.Deleted, synced.BackupFiles)),
		changedFiles+" [extra] [/tmp/d/a~ /tmp/d/link~ /tmp/d/sub/b~]")
	suffix := backupSuffix.FindString(synced.BackupFiles[0])
	files["a"+suffix], files["link"+suffix], files["sub/b"+suffix] = old, tree.Link("a"), old
	equal(t, "the owner", p.sh("stat -c %u:%g /tmp/d/a"+suffix), "7:8\n")
	for _, backup := range []bool{true, false} {
		equal(t, "the changed files", len(p.copy(sync, args{"backup": backup}).changed(false).ChangedFiles), 0)
	}
	files.Expect(t, p.readTree("/tmp/d"))

	many := tree.Tree{}
	for i := range 1003 {
		many[fmt.Sprintf("%04d", i)] = same
	}
	capped := p.copy(up(many.Write(t, t.TempDir())+"/", "/tmp/many"), checkMode).changed(true)
	equal(t, "the capped list", fmt.Sprint(capped.ChangedFiles[998:], capped.ChangedFilesOmitted), "[0998 0999] 3")
}

func TestBackupsWhereFilesCannotBeReplaced(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	const mounts = "volumeMounts: [{name: shared, mountPath: %s, subPath: f}]"
	p := n.startPod("app", "main", fmt.Sprintf("volumes: [{name: shared, emptyDir: {}}], initContainers: [%s], "+
		"containers: [%s, %s]",
		container("init", busybox, `command: [sh, -c, "printf old >/shared/f; chmod 666 /shared/f"], `+sharedVolume),
		container("main", busybox, fmt.Sprintf(mounts, "/etc/f")),
		container("user", busybox, "securityContext: {runAsUser: 1000}, "+fmt.Sprintf(mounts, "/etc/f")))).awaitMain()
	write := args{"content": "new", "remote_path": "/etc/f", "validate": "grep new %s", "backup": true}

	refused := p.copy(write, args{"container": "user"}).
		failedWith("a backup could not be made in /etc", "leave backup out")
	equal(t, "the outcome", fmt.Sprint(refused.Changed, pod{n, "app", "user"}.sh("cat /etc/f; ls -A /tmp")), "falseold")

	written := p.copy(write, args{"container": "main"}).changed(true)
	contains(t, "the warnings", written.warnings(), "written in place")
	equal(t, "the file and its backup", p.sh("cat /etc/f "+written.BackupFile), "newold")
}
