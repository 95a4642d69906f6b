package fstree

import (
	"strings"
	"testing"
)

func TestModeChanges(t *testing.T) {
	for _, c := range []struct {
		text  string
		bits  uint32
		isDir bool
		want  uint32
	}{
		{"0640", 0o777, false, 0o640},
		{" 644\r\n", 0, false, 0o644},
		{"0o2775", 0, true, 0o2775},
		{"0", 0o644, false, 0},
		{"u=rwx,g=,o=", 0o666, false, 0o700},
		{"u=rw, go=r", 0o4777, false, 0o644},
		{"a+X", 0o644, false, 0o644},
		{"a+X", 0o744, false, 0o755},
		{"a+X", 0o600, true, 0o711},
		{"+w", 0o444, false, 0o644},
		{"g=u,o-rwx", 0o755, false, 0o770},
		{"u+s-w,g+s,+t", 0o755, true, 0o7555},
	} {
		change, ok := ParseModeChange(c.text)
		if got := change.Apply(c.bits, c.isDir, 0o022); !ok || got != c.want || !change.IsSet() {
			t.Errorf("%q on %04o: got %04o, %v; want %04o", c.text, c.bits, got, ok, c.want)
		}
	}
}

func TestBadModeChanges(t *testing.T) {
	for _, text := range []string{"", "0999", "17777", "rwx", "u+q", "u+x,", "z=r"} {
		if _, ok := ParseModeChange(text); ok {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzParseModeChange(f *testing.F) {
	for _, seed := range []string{"0644", "u=rwX,go=rX", "a-s+t", "g=u"} {
		f.Add(seed, uint16(0o755))
	}
	f.Fuzz(func(t *testing.T, text string, bits uint16) {
		change, ok := ParseModeChange(text)
		if ok && (!change.IsSet() || change.Apply(uint32(bits)&allModeBits, false, 0o022) > allModeBits) {
			t.Errorf("%q is accepted, but gives no mode", text)
		}
		if !ok {
			return
		}
		before := uint32(bits) & allModeBits
		want := before
		for clause := range strings.SplitSeq(text, ",") {
			single, _ := ParseModeChange(clause)
			want = single.Apply(want, false, 0o022)
		}
		if got := change.Apply(before, false, 0o022); got != want {
			t.Errorf("%q on %04o: got %04o, but clause by clause %04o", text, before, got, want)
		}
		if want&^before&0o6000 != 0 && change.exact == nil && !strings.Contains(text, "s") {
			t.Errorf("%q on %04o adds a set-ID bit", text, before)
		}
	})
}
