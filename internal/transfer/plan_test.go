package transfer

import (
	"fmt"
	"path"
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

func TestPlansOnReadOnlyMounts(t *testing.T) {
	t.Parallel()
	const mounts = "1 0 0:1 / / ro - overlay o rw\n2 1 8:1 / /base/rw rw - ext4 d rw\n3 1 8:1 / /base/subpath rw - ext4 d rw\n" +
		"4 2 8:1 / /base/rw/config ro - ext4 d rw\n5 1 8:2 / /base/failed rw - ext4 d ro,errors=remount-ro\n"
	there, other := entry{kind: file, mode: 0o644}, entry{kind: file, mode: 0o600}
	for _, c := range []struct {
		path       string
		old        entry
		same       bool
		mode, want string
	}{
		{"f", entry{}, false, "", "/base/f cannot be changed: Read-only file system: it is on a volume, which is mounted read-only at /;"},
		{"f", there, false, "", "/base/f can be neither replaced nor written"},
		{"f", there, true, "", "<nil>"},
		{"f", other, true, "", "<nil>"},
		{"f", other, true, "0644", "/base/f cannot be changed"},
		{"subpath", there, false, "", "<nil>"},
		{"rw/f", entry{}, false, "", "<nil>"},
		{"rw/config", there, false, "", "read-only at /base/rw/config;"},
		{"failed/f", entry{}, false, "", "read-only at /base/failed;"},
		{"link/f", entry{}, false, "", "<nil>"},
	} {
		dir := entry{path: ".", kind: directory, mode: 0o755}
		listing := manifest{dir}
		if parent := path.Dir(c.path); parent != "." {
			listing = append(listing, entry{path: parent, kind: directory, mode: 0o755})
		}
		seen := pairUp(source{manifest: append(listing, entry{path: c.path, kind: file, mode: 0o644})}, placement{base: "/base"})
		for i, e := range listing {
			seen.pairs[i].old = e
		}
		c.old.path = c.path
		seen.pairs[len(listing)].old, seen.pairs[len(listing)].same = c.old, c.same
		seen.mounts = parseMounts("/base", mounts)
		seen.mounts.links = map[string]string{"link": "/base/rw"}
		parsed, _ := Options{Force: true, Mode: map[bool]any{true: c.mode}[c.mode != ""]}.rules()
		if _, err := decide(seen, policy{rules: parsed, upload: true, user: omnipotent, asked: nobody}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
