package main

import (
	"strings"
	"testing"

	"ferry.kube/internal/ansible"
)

func TestTheStateTellsWhichOptionIsMeant(t *testing.T) {
	for args, want := range map[string]string{
		`{"wait_timeout": 1}`:                      "Did you mean delete_options.wait_timeout?",
		`{"wait_timeout": 1, "state": "uncordon"}`: "Did you mean wait_ready_timeout?",
	} {
		if got := ansible.Check[options]([]byte(args)).Error(); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want the ending %q", args, got, want)
		}
	}
}
