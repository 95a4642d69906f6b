//go:build integration

package integration

import (
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// roundPod is a round's pod. Its /v is a directory of this machine, which shows the outcome even when the pod is gone.
type roundPod struct {
	pod
	volume string
	user   int
}

func (r round) newRoundPod() roundPod {
	s := roundPod{pod{r.ns, fmt.Sprint("soak-", r.seed), "main"}, r.t.TempDir(), pick(r, 0, 0, 1001)}
	image := pick(r, busybox, busybox, debian, debian, "nofind", "notar")
	r.t.Logf("%s, as user %d", image, s.user)
	// It stops at once when it is deleted, and has no child.
	fields := fmt.Sprintf(`command: [sh, -c, "trap 'exit %d' TERM; read -r line"], stdin: true,
		volumeMounts: [{name: v, mountPath: /v}]`, r.seed%2)
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s},
		spec: {nodeName: %s, terminationGracePeriodSeconds: 1,
		automountServiceAccountToken: false, securityContext: {runAsUser: %d},
		volumes: [{name: v, hostPath: {path: %q}}], containers: [%s]}}`,
		s.pod.pod, r.node(), s.user, s.volume, container("main", image, fields)))
	r.t.Cleanup(func() { s.kubectl("delete", "pod", s.pod.pod, "--wait=false", "--ignore-not-found") })
	s.awaitMain()
	return s
}

// chownVolume gives what the test has put into the volume to the container's user.
func (s roundPod) chownVolume() {
	must(exec.Command("chown", "-hR", fmt.Sprint(s.user, ":0"), s.volume).Output())
}

// leftovers lists stray processes and temporary files. It waits for a node that is restarting.
func (r round) leftovers(s roundPod) (found string) {
	r.t.Helper()
	eventually(r.t, "the container can be reached", func() bool {
		var err error
		found, err = tryKubectl("", "exec", "--namespace", s.name, s.pod.pod, "--", "sh", "-c",
			listStrayProcesses+`; for f in /tmp/* /tmp/.[!.]* /dev/shm/* /dev/shm/.[!.]*; `+
				`do [ ! -e "$f" ] || echo "$f"; done; echo end`)
		return err == nil && strings.HasSuffix(found, "end\n")
	})
	if r.work == executing { // nobody can reap a stopped command's children
		found = zombies.ReplaceAllString(found, "")
	}
	return strings.TrimSuffix(found, "end\n")
}

// checkNoLeftovers gives a process that has been told to end a moment to do so.
func (r round) checkNoLeftovers(s roundPod) {
	r.t.Helper()
	found := r.leftovers(s)
	if found != "" {
		time.Sleep(2 * time.Second)
		found = r.leftovers(s)
	}
	r.checkPromise(6, found == "", "the container still has\n%s", found)
}
