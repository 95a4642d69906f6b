package kube

import (
	"os"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// OwnPod returns the UID of the pod that this process runs in, or "". The host name would not do: a pod can set
// its own, and has the node's under hostNetwork.
func OwnPod() types.UID {
	mounts, _ := os.ReadFile("/proc/self/mountinfo") // outside a pod, either may be missing
	token, _ := os.ReadFile(serviceAccountDir + "/token")
	return ownPod(string(mounts), string(token))
}

// The kubelet binds a container's /etc/hosts and termination log from a directory that is named after the pod's UID.
var kubeletFile = regexp.MustCompile(`/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/(?:etc-hosts$|containers/)`)

func ownPod(mounts, token string) types.UID {
	const sourceField, mountPointField = 3, 4
	for line := range strings.Lines(mounts) {
		fields := strings.Fields(line)
		if len(fields) <= mountPointField {
			continue
		}
		// A node can have such mounts too, in other places.
		mountPoint := fields[mountPointField]
		if mountPoint != "/etc/hosts" && mountPoint != corev1.TerminationMessagePathDefault {
			continue
		}
		if match := kubeletFile.FindStringSubmatch(fields[sourceField]); match != nil {
			return types.UID(match[1])
		}
	}
	// A sandbox such as gVisor or Kata hides where its mounts come from.
	return claimsOf(token).Kubernetes.Pod.UID
}
