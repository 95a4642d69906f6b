//go:build integration

package integration

import (
	"fmt"
	"strings"
	"time"
)

// roundPod is a round's pod, or its claim. Its volume is a directory of this machine, which shows the outcome even
// when the pod is gone.
type roundPod struct {
	pod
	volume string
}

// place is where a task works: in one pod, in several, or in a claim.
type place struct {
	pods    []roundPod
	options args
	route   string
	name    string // a failure's message must have it
	mount   string // where the task finds the volume
	owner   string // of the files in the volume
}

// arbitraryUser has a read-only root, and so no /tmp to write to.
const arbitraryUser = 1000710000

func (r round) pickUser() int {
	user := pick(r, 0, 0, 1001, arbitraryUser)
	switch {
	case r.route == inClaim:
		return 0
	case stackImage == "restricted":
		return arbitraryUser
	default:
		return user
	}
}

func (r round) newPlace(name, route string, user int) place {
	p := place{route: route, name: fmt.Sprint(name, "-", r.seed), mount: "/v", owner: fmt.Sprint(user, ":0")}
	if user == 0 { // root would otherwise change the owners to those of an upload's source
		p.owner = r.localOwner()
	}
	image := pick(r, busybox, busybox, debian, debian, "nofind", "notar", "toybox", "uutils")
	if r.quick { // a row of the matrix may have replaced it
		image = busybox
	}
	switch route {
	case inClaim:
		c := r.ns.newClaim(p.name, rwo, "", nil)
		openTempDirs(r.t)
		p.pods, p.mount = []roundPod{{c.pod, c.dir}}, ""
		p.options = merged(withImage, args{"helper_pod": args{"spec": args{"nodeName": r.nodes[0]}}})
	case viaHelper:
		p.pods, p.options = []roundPod{r.startPod(p.name, p.name, "distroless", user)}, withImage
	case inAllPods:
		p.pods = []roundPod{r.startPod(p.name+"-a", p.name, image, user), r.startPod(p.name+"-b", p.name, image, user)}
		p.options = args{"pod": nil, "label_selectors": "place=" + p.name, "all_pods": true}
	default:
		p.pods = []roundPod{r.startPod(p.name, p.name, image, user)}
	}
	p.options = merged(p.pods[0].ref(), p.options)
	return p
}

func (r round) startPod(name, label, image string, user int) roundPod {
	r.t.Logf("%s has %s, as user %d", name, image, user)
	s := roundPod{pod{r.ns, name, "main"}, publicDir(r.t)}
	fields := "workingDir: /v, volumeMounts: [{name: v, mountPath: /v}],"
	if user == arbitraryUser {
		fields += restrictedContainer
	}
	if image != "distroless" { // It stops at once when it is deleted, and has no child.
		fields = fmt.Sprintf(`command: [sh, -c, "trap 'exit %d' TERM; read -r line"], stdin: true, `, r.seed%2) + fields
	}
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {place: %s}},
		spec: {nodeName: %s, terminationGracePeriodSeconds: 1,
		automountServiceAccountToken: false, securityContext: {runAsUser: %d},
		volumes: [{name: v, hostPath: {path: %q}}], containers: [%s]}}`,
		name, label, r.nodes[0], user, s.volume, container("main", image, fields)))
	eventually(r.t, name+" is ready", func() bool {
		return query(r.t, r.ns.request("pods/"+name), `{.status.conditions[?(@.type=="Ready")].status}`) == "True"
	})
	return s
}

// chownVolumes gives what the test has put into the volumes to the container's user.
func (p place) chownVolumes() {
	for _, s := range p.pods {
		chown(p.owner, s.volume)
	}
}

// deleter deletes the first pod, or the helper pod of a claim.
func (r round) deleter(p place) func() error {
	if p.route == inClaim {
		return r.podDeleter("--selector=ferry.kube/helper")
	}
	return r.podDeleter(p.pods[0].pod.pod)
}

const listTemporaryFiles = `for f in /tmp/* /tmp/.[!.]* /dev/shm/* /dev/shm/.[!.]*; do [ ! -e "$f" ] || echo "$f"; done`

// listScripts is for a helper, whose own shell and sleep may stay. Each of our scripts has its loader for an argument,
// or runs it from a variable.
const listScripts = `grep -l -e '_f[d]=' -e '$_ferr[y]' /proc/[0-9]*/cmdline; ` +
	`grep -E '\((cat|dd|gzip|head|sha256sum|tar)\)' /proc/[0-9]*/stat`

// leftovers lists stray processes, temporary files and helper pods.
func (r round) leftovers(p place) (found string) {
	r.t.Helper()
	for _, s := range p.pods {
		switch p.route {
		case inClaim:
			found += query(r.t, r.ns.request("pods").Param("labelSelector", "ferry.kube/helper"),
				"{.items[*].metadata.name}")
		case viaHelper:
			const running = `{.status.ephemeralContainerStatuses[?(@.state.running)].name}`
			for helper := range strings.FieldsSeq(query(r.t, r.ns.request("pods/"+s.pod.pod), running)) {
				found += r.shWhenReachable(pod{r.ns, s.pod.pod, helper}, listScripts+"; "+listTemporaryFiles)
			}
		default:
			found += r.shWhenReachable(s.pod, listStrayProcesses+"; "+listTemporaryFiles)
		}
	}
	if r.work == executing || r.work == onHost { // nobody can reap a stopped command's children
		found = zombies.ReplaceAllString(found, "")
	}
	return withoutUnavoidableZombies(found)
}

// shWhenReachable waits for a node that is restarting.
func (r round) shWhenReachable(p pod, script string) (output string) {
	r.t.Helper()
	eventually(r.t, "the container can be reached", func() bool {
		var err error
		output, err = tryKubectl("", "exec", "--namespace", p.name, p.pod, "--container", p.container,
			"--", "sh", "-c", script+"; echo end")
		return err == nil && strings.HasSuffix(output, "end\n")
	})
	return strings.TrimSuffix(output, "end\n")
}

// checkNoLeftovers gives a process that has been told to end a moment to do so.
func (r round) checkNoLeftovers(p place) {
	r.t.Helper()
	found := r.leftovers(p)
	if found != "" {
		time.Sleep(2 * time.Second)
		found = r.leftovers(p)
	}
	r.checkPromise(6, found == "", "%s still has\n%s", p.name, found)
}
