package kube

import (
	"encoding/base64"
	"testing"
)

func TestOwnPod(t *testing.T) {
	const uid = "0b1c2d3e-aaaa-4bbb-8ccc-0123456789ab"
	const dir = "/var/lib/kubelet/pods/" + uid
	claims := base64.RawURLEncoding.EncodeToString([]byte(`{"kubernetes.io": {"pod": {"uid": "from-token"}}}`))
	token := "e30." + claims + ".sig"
	mount := func(source, mountPoint string) string {
		return "9 8 8:1 " + source + " " + mountPoint + " rw - ext4 d rw\n"
	}
	for name, c := range map[string]struct{ mounts, token, want string }{
		"by /etc/hosts":                 {mount(dir+"/etc-hosts", "/etc/hosts"), token, uid},
		"by the termination log":        {mount("/pods/"+uid+"/containers/main/1f", "/dev/termination-log"), "", uid},
		"in a sandbox":                  {"9 8 0:1 / /etc/hosts rw - 9p none rw\n", token, "from-token"},
		"on a node, among pods' mounts": {mount(dir+"/etc-hosts", "/run/sandbox/hosts"), "", ""},
		"on a laptop":                   {"", "", ""},
	} {
		if got := ownPod(c.mounts, c.token); string(got) != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
