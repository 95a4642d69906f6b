package main

import (
	"strings"
	"testing"

	"ferry.kube/internal/ansible"
)

func TestTheStateTellsWhichOptionIsMeant(t *testing.T) {
	for args, want := range map[string]string{
		`{"src": "a", "dest": "b"}`:                      "Did you mean remote_path and local_path?",
		`{"src": "a", "dest": "b", "state": "from_pod"}`: "Did you mean local_path and remote_path?",
	} {
		if got := ansible.Check[options]([]byte(args)).Error(); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want the ending %q", args, got, want)
		}
	}
}
