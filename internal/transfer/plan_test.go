package transfer

import (
	"fmt"
	"strings"
	"testing"

	"ferry.kube/internal/pick"
)

func TestPlansForAUserWhoIsNotRoot(t *testing.T) {
	t.Parallel()
	root, me := owner{0, 0}, owner{1000, 1000}
	for name, c := range map[string]struct {
		dir, file entry // at the destination
		force     bool
		want      string
	}{
		"another's file is replaced for its mode": {
			entry{mode: 0o777, owner: root}, entry{kind: file, mode: 0o666, owner: root}, true, `["f"]`,
		},
		"but not in another's sticky directory": {
			entry{mode: 0o1777, owner: root}, entry{kind: file, mode: 0o666, owner: root}, true, `[]`,
		},
		"one's own sticky directory permits it": {
			entry{mode: 0o1777, owner: me}, entry{kind: file, mode: 0o666, owner: root}, true, `["f"]`,
		},
		"what cannot be seen is sent": {
			entry{mode: 0o644, owner: me}, entry{}, true, `["f"]`,
		},
		"but not without force": {
			entry{mode: 0o644, owner: me}, entry{}, false, "cannot tell what exists in /base, as its mode is 0644",
		},
	} {
		c.dir.path, c.dir.kind, c.file.path = ".", directory, "f"
		seen := pairUp(source{manifest: manifest{c.dir, {path: "f", kind: file, mode: 0o600, owner: me}}}, placement{base: "/base"})
		seen.pairs[0].old, seen.pairs[1].old, seen.pairs[1].same, seen.mounts = c.dir, c.file, c.file.kind == file, &mountTable{}
		planned, err := decide(seen, policy{rules: rules{Options: Options{Force: c.force}}, upload: true, user: identity{owner: me}, asked: nobody})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%q", pick.Each(planned.steps, func(s *step) string { return s.path }))
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
