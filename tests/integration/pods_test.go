//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	"ferry.kube/tests/tree"
)

// applyWorkload applies a workload whose pods have the labels and the spec, and selects by the labels.
func (n namespace) applyWorkload(kind, name, fields, labels, spec string) {
	n.t.Helper()
	version := "apps/v1"
	selector := "selector: {matchLabels: {" + labels + "}},"
	if kind == "Job" {
		version = "batch/v1"
		selector = ""
		spec = "restartPolicy: Never, " + spec
	}
	n.apply(fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s %s
		template: {metadata: {labels: {%s}},
		spec: {terminationGracePeriodSeconds: 1, %s}}}}`, version, kind, name, fields, selector, labels, spec))
}

// awaitReadyPods returns the names of a selector's pods, sorted, once that many are ready.
func (n namespace) awaitReadyPods(selector string, count int) []string {
	n.t.Helper()
	const names = `{range .items[*]}{.metadata.name}={.status.conditions[?(@.type=="Ready")].status} {end}`
	var all string
	eventually(n.t, "the pods of "+selector+" are ready", func() bool {
		all = query(n.t, n.request("pods").Param("labelSelector", selector), names)
		return strings.Count(all, "=") == count && strings.Count(all, "=True") == count
	})
	return strings.Fields(strings.ReplaceAll(all, "=True", ""))
}

func (n namespace) podNamed(name string) pod { return pod{n, name, "main"} }

// hostname runs that command wherever the options lead.
func (n namespace) hostname(options ...args) result {
	n.t.Helper()
	command := args{"namespace": n.name, "command": "hostname", "strip_empty_ends": true}
	return run(n.t, "k8s_exec", command, merged(options...))
}

// podNames checks that each entry's output comes from its pod, and lists the pods.
func (r result) podNames() string {
	r.t.Helper()
	var names []string
	for _, entry := range r.succeeded().Pods {
		equal(r.t, "the host", entry.Stdout, entry.Pod)
		names = append(names, entry.Pod)
	}
	return strings.Join(names, " ")
}

var (
	allPods = args{"all_pods": true}
	wait    = args{"wait": true}
)

var minimalDeploymentRules = rule("pods", "list") + rule("pods/exec", "create") + rule("deployments.apps", "get")

func TestEachKindLeadsToItsOwnPods(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.applyWorkload("Deployment", "web", "replicas: 3,", "app: web", idleContainer(""))
	n.applyWorkload("Deployment", "a-canary", "", "app: web, track: canary", idleContainer(""))
	n.applyWorkload("Job", "a-job", "", "app: web, track: job", idleContainer(""))
	n.applyWorkload("StatefulSet", "db", "replicas: 2,", "app: db", idleContainer(""))
	n.applyWorkload("DaemonSet", "agent", "", "app: agent", idleContainer(""))
	n.apply(`{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 1}]}}`)
	n.apply(`{apiVersion: v1, kind: Service, metadata: {name: outside}, spec: {ports: [{port: 1}]}}`)
	web := n.awaitReadyPods("app=web,!track", 3)
	job := n.awaitReadyPods("track=job", 1)
	n.awaitReadyPods("track=canary", 1)
	n.kubectl("rollout", "status", "ds/agent")
	agents := strings.Fields(n.kubectl("get", "pods", "-l", "app=agent", "-o", "jsonpath={.items[*].metadata.name}"))
	least := withToken(n.createAccount("least", minimalDeploymentRules+
		rule("replicasets.apps", "get")+rule("statefulsets.apps", "get")+rule("daemonsets.apps", "get")+
		rule("jobs.batch", "get")+rule("services", "get")+
		`{apiGroups: [""], resources: [pods], resourceNames: [db-1], verbs: [get]}`))
	replicaSet := n.get("pod/"+web[0], "{.metadata.ownerReferences[0].name}")
	for ref, want := range map[string][]string{
		"deploy/web":            web,
		"deployment.apps/web\n": web,
		"rs/" + replicaSet:      web,
		"sts/db":                n.awaitReadyPods("app=db", 2),
		"svc/db":                {"db-0", "db-1"},
		"ds/agent":              agents,
		"job/a-job":             job,
		"pod/db-1":              {"db-1"},
	} {
		r := n.hostname(args{"pod": ref}).succeeded()
		equal(t, ref, r.Stdout+" "+r.Pod+" "+r.Container, want[0]+" "+want[0]+" main")
		equal(t, "all of "+ref, n.hostname(args{"pod": ref}, allPods, least).podNames(), strings.Join(want, " "))
	}
	selectors := args{"label_selectors": []string{"app in (web,other)", "!track"}}
	equal(t, "the matches", n.hostname(selectors, allPods).podNames(), strings.Join(web, " "))

	for name, module := range map[string]args{
		"k8s_exec": {"command": "true"},
		"k8s_cp":   {"content": "x", "remote_path": "/tmp/x"},
	} {
		module["namespace"] = n.name
		run(t, name, module, args{"label_selectors": "app=absent"}).
			failedWith("no pod matches the label selector app=absent in namespace " + n.name)
		noPods := run(t, name, module, args{"label_selectors": "app=absent"}, allPods).failedWith("app=absent")
		contains(t, "the result", noPods.raw, `"pods":[]`)
		noClient := args{"pod": "deploy/web", "kubeconfig": t.TempDir() + "/absent"}
		unconnected := run(t, name, module, noClient, allPods).failedWith("Could not create API client")
		contains(t, "the result", unconnected.raw, `"pods":[]`)
		run(t, name, module, args{"pod": "deploy/absent"}).failedWith(`deployments.apps "absent" not found`)
		run(t, name, module, args{"pod": "svc/outside"}, wait).failedWith("Service outside has no selector")
	}
}

func TestADeploymentThatHasAdoptedAReplicaSet(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.applyWorkload("ReplicaSet", "orphan", "", "app: web", idleContainer(""))
	n.kubectl("label", "rs/orphan", "app=web")
	// While it is paused, it makes no ReplicaSet of its own.
	n.applyWorkload("Deployment", "heir", "paused: true,", "app: web", idleContainer(""))
	name := n.awaitReadyPods("app=web", 1)[0]
	contains(t, "the pod's name", name, "orphan-")
	equal(t, "the host", n.hostname(args{"pod": "deploy/heir"}, wait).succeeded().Stdout, name)
	n.hostname(args{"pod": "deploy/heir"}, withToken(n.createAccount("least", minimalDeploymentRules))).
		failedWith("may have adopted", "replicasets", "forbidden")
}

func TestTheChoicePrefersAReadyPod(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	unready := idleContainer("readinessProbe: {exec: {command: ['false']}}")
	n.apply(`{apiVersion: v1, kind: Pod, metadata: {name: a-done, labels: {test: ` + n.name + `}},
		spec: {restartPolicy: Never,
		containers: [{name: main, image: busybox, imagePullPolicy: IfNotPresent, command: ["true"]}]}}`)
	n.startPod("b-leaving", "main", idleContainer(""))
	n.startPod("c-unready", "main", unready)
	n.startPod("d-ready", "main", idleContainer("")).awaitMain()
	n.await("pod/a-done", "jsonpath={.status.phase}=Succeeded")
	n.kubectl("delete", "pod/b-leaving", "--grace-period=600", "--wait=false")
	selector := args{"label_selectors": "test=" + n.name}

	equal(t, "the choice", n.hostname(selector).succeeded().Stdout, "d-ready")
	equal(t, "all", n.hostname(selector, allPods).podNames(), "c-unready d-ready")
	n.kubectl("label", "pod/d-ready", "test-")
	equal(t, "the second choice", n.hostname(selector).succeeded().Stdout, "c-unready")
	n.kubectl("label", "pod/c-unready", "test-")
	n.hostname(selector).failedWith(
		"pod a-done has finished (Succeeded), and its container main ended with exit code 0; ",
		"pod b-leaving is terminating")
	equal(t, "a terminating pod by name", n.hostname(args{"pod": "b-leaving"}).succeeded().Stdout, "b-leaving")
}

func TestAllPods(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.applyWorkload("Deployment", "web", "replicas: 6,", "app: web", idleContainer(""))
	all := merged(allPods, args{"namespace": n.name, "pod": "deploy/web"})
	found := n.hostname(all, wait).podNames()
	names := n.awaitReadyPods("app=web", 6)
	equal(t, "the pods right after the apply", found, strings.Join(names, " "))

	upload := merged(all,
		args{"local_path": writeFile(t, "f", "text\n"), "remote_path": "/tmp/d/f", "_ansible_diff": true})
	checked := run(t, "k8s_cp", upload, checkMode).changed(true)
	contains(t, "the diff", fmt.Sprint(checked.Diff), "pods "+strings.Join(names, ", ")+":", "after:text")
	equal(t, "the entries", len(run(t, "k8s_cp", upload).changed(true).Pods), 6)
	run(t, "k8s_cp", upload).changed(false)
	want := tree.Tree{}
	for _, name := range names {
		equal(t, "the copy in "+name, n.podNamed(name).sh("cat /tmp/d/f; hostname >/tmp/d/f"), "text\n")
		want[name] = tree.Dir
		want[name+"/f"] = tree.Node{Mode: 0o700, Data: name + "\n"}
	}
	for _, source := range []string{"/tmp/d/f", "/tmp/d/"} {
		dir := t.TempDir()
		download := merged(all, args{"state": "from_pod", "remote_path": source, "local_path": dir + "/new"})
		run(t, "k8s_cp", download, checkMode).changed(true)
		tree.Tree{}.Expect(t, tree.Read(t, dir))
		run(t, "k8s_cp", download).changed(true)
		run(t, "k8s_cp", download).changed(false)
		want.Under("new").Expect(t, tree.Read(t, dir))
	}

	n.podNamed(names[0]).sh("touch /tmp/broken")
	r := n.hostname(all, args{"parallel": 1, "command": "sh -c 'test ! -e /tmp/broken && touch /tmp/ran'"})
	r.failedWith("1 of 6 pods failed. " + names[0] + ": non-zero return code")
	for i, entry := range r.Pods {
		equal(t, "an entry", fmt.Sprintf("%s %v %v %d", entry.Pod, entry.Changed, entry.Failed, *entry.RC),
			fmt.Sprintf("%s true %v %d", names[i], i == 0, max(1-i, 0)))
		equal(t, "whether it ran", strings.Contains(n.podNamed(names[i]).sh("ls /tmp"), "ran"), i > 0)
		if i > 0 && entry.Start < r.Pods[i-1].End {
			t.Errorf("with parallel: 1, %s began before %s had ended", names[i], names[i-1])
		}
	}

	// No command ends before all six have begun.
	const waitsForFile = "sh -c 'touch /tmp/begun; until [ -e /tmp/go ]; do sleep 1; done'"
	task := start(t, "k8s_exec", merged(all, args{"kubeconfig": kubeconfig, "command": waitsForFile}))
	for _, name := range names {
		eventually(t, name+" has begun", func() bool {
			return strings.Contains(n.podNamed(name).sh("ls /tmp"), "begun")
		})
	}
	for _, name := range names {
		n.podNamed(name).sh("touch /tmp/go")
	}
	task.wait().changed(true)
}

func TestWaitOutlastsAnInitContainer(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	waiting := merged(wait, args{"kubeconfig": kubeconfig, "namespace": n.name})
	tasks := []*task{
		start(t, "k8s_exec", merged(waiting, args{"pod": "db-0", "command": "cat /shared/seed"})),
		start(t, "k8s_exec",
			merged(waiting, args{"pod": "sts/db", "container": "main", "command": "cat /shared/seed"})),
	}
	n.applyWorkload("StatefulSet", "db", "replicas: 2,", "app: db", fmt.Sprintf(
		`volumes: [{name: shared, emptyDir: {}}], %s,
			initContainers: [{name: init, image: busybox, imagePullPolicy: IfNotPresent, %s,
		command: [sh, -c, "until [ -e /shared/seed ]; do sleep 1; done"]}]`, idleContainer(sharedVolume), sharedVolume))
	inInit := merged(waiting, args{"pod": "sts/db", "container": "init"})
	r := n.hostname(inInit, allPods)
	equal(t, "the pods in init", r.podNames(), "db-0")
	contains(t, "the warnings", r.warnings(), "should have 2 pods")
	n.hostname(args{"pod": "sts/db"}).failedWith("pod db-0", "init container init is")
	n.hostname(waiting, args{"pod": "db-0", "wait_timeout": 2}).
		failedWith("timed out waiting after 2 s", "init container init is still running")

	run(t, "k8s_cp", inInit, args{"content": "seed", "remote_path": "/shared/seed"}).changed(true)
	for _, task := range tasks {
		equal(t, "stdout", task.wait().succeeded().Stdout, "seed")
	}
	n.hostname(inInit, args{"pod": "db-0"}).failedWith("gave up waiting", "has ended with exit code 0")
	r = n.hostname(waiting, allPods, args{"pod": "sts/db", "wait_timeout": 5}).
		failedWith("1 of 2 pods failed. db-1: ", "timed out")
	equal(t, "the first pod's output", r.Pods[0].Stdout, "db-0")
}

func TestWaitForAllPodsFailsWhileSomeAreMissing(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	// The second container keeps the first pod pending, and so the StatefulSet from making another.
	n.applyWorkload("StatefulSet", "db", "replicas: 3,", "app: db", fmt.Sprintf("containers: [%s, %s]",
		container("main", busybox, ""), container("stuck", busybox, "envFrom: [{secretRef: {name: absent}}]")))
	all := merged(allPods, args{"pod": "sts/db", "command": "touch /tmp/ran"})
	n.hostname(args{"pod": "sts/db"}, wait).succeeded()
	n.hostname(all, wait, args{"wait_timeout": 2}).
		failedWith("timed out", "should have 3 pods, but the task found only 1")
	equal(t, "the files", n.podNamed("db-0").sh("ls /tmp"), "")
	contains(t, "the warnings without wait", n.hostname(all).changed(true).warnings(), "should have 3 pods")
}

func TestWaitGivesUpOnWhatWillNeverRun(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.applyWorkload("Deployment", "typo", "", "app: typo", mainContainer("ferry-no-such-image", ""))
	n.applyWorkload("Job", "done", "", "app: done",
		`containers: [{name: main, image: busybox, imagePullPolicy: IfNotPresent, command: ["true"]}]`)
	n.applyWorkload("Deployment", "nowhere", "", "app: nowhere", "nodeSelector: {absent: label}, "+idleContainer(""))
	forever := args{"wait": true, "wait_timeout": 0}

	n.hostname(forever, args{"pod": "deploy/typo"}).
		failedWith("gave up waiting", "cannot pull its image ferry-no-such-image")
	run(t, "k8s_cp", forever, args{
		"namespace":       n.name,
		"label_selectors": "app=typo",
		"content":         "",
		"remote_path":     "/f",
	}).failedWith("cannot pull its image")
	n.await("job/done", "condition=Complete")
	name := n.kubectl("get", "pods", "-l", "app=done", "-o", "name")
	for _, ref := range []args{{"pod": "job/done"}, {"pod": name}, {"label_selectors": "job-name=done"}} {
		n.hostname(forever, ref).failedWith("gave up waiting", "has finished (Succeeded)")
	}
	n.hostname(wait, args{"pod": "deploy/nowhere", "wait_timeout": 2}).
		failedWith("timed out", "not scheduled", "didn't match")
	n.hostname(wait, args{"label_selectors": "app=absent", "wait_timeout": 1}).failedWith("timed out", "app=absent")
	n.hostname(forever, args{"pod": "deploy/typo"}, withToken(n.createAccount("none", ""))).failedWith("forbidden")
}

func TestFindingPodsTakesFewCallsAndPermissions(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.applyWorkload("Deployment", "web", "", "app: web", idleContainer(""))
	name := n.awaitReadyPods("app=web", 1)[0]
	for want, options := range map[string][]args{
		"exec": {
			{"pod": name, "container": "main"},
			{"pod": "pod/" + name, "container": "main", "chdir": "/", "timeout": 600},
		},
		name + " exec":  {{"pod": name, "timeout": 600}, {"pod": name, "wait": true}},
		"pods exec":     {{"label_selectors": "app=web", "all_pods": true}},
		"web pods exec": {{"pod": "deploy/web", "wait": true}},
	} {
		for _, options := range options {
			connection, requests := gateway(t, "")
			n.hostname(options, connection).succeeded()
			var got []string
			for _, request := range requests() {
				got = append(got, request.Path[strings.LastIndexByte(request.Path, '/')+1:])
			}
			equal(t, fmt.Sprint("the calls for ", options), strings.Join(got, " "), want)
		}
	}
	least := n.createAccount("least", minimalDeploymentRules)
	equal(t, "the host", n.hostname(args{"pod": "deploy/web"}, wait, withToken(least)).succeeded().Stdout, name)
}
