package kube

import (
	"encoding/base64"
	"testing"
)

func TestOwnPod(t *testing.T) {
	const uid = "0b1c2d3e-aaaa-4bbb-8ccc-0123456789ab"
	const dir = "/var/lib/kubelet/pods/" + uid
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"kubernetes.io": {"pod": {"uid": "from-token"}}}`)) + ".sig"
	for name, c := range map[string]struct{ mounts, token, want string }{
		"by /etc/hosts":                 {"9 8 8:1 " + dir + "/etc-hosts /etc/hosts rw - ext4 d rw\n", token, uid},
		"by the termination log":        {"9 8 8:1 /pods/" + uid + "/containers/main/1f /dev/termination-log rw - ext4 d rw\n", "", uid},
		"in a sandbox":                  {"9 8 0:1 / /etc/hosts rw - 9p none rw\n", token, "from-token"},
		"on a node, among pods' mounts": {"9 8 8:1 " + dir + "/etc-hosts /run/sandbox/hosts rw - ext4 d rw\n", "", ""},
		"on a laptop":                   {"", "", ""},
	} {
		if got := ownPod(c.mounts, c.token); string(got) != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
