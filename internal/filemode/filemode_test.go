package filemode

import (
	"strings"
	"testing"
)

func TestApply(t *testing.T) {
	for _, c := range []struct {
		mode        any
		bits        uint32
		isDirectory bool
		want        uint32
	}{
		{nil, 0o604, false, 0o604},
		{"0640", 0o777, false, 0o640},
		{" 644\r\n", 0, false, 0o644},
		{"0o2775", 0, true, 0o2775},
		{"0", 0o644, false, 0},
		{float64(0o640), 0, false, 0o640},
		{float64(0o1777), 0, true, 0o1777},
		{"u=rwx,g=,o=", 0o666, false, 0o700},
		{"u=rw, go=r", 0o4777, false, 0o644},
		{"a+X", 0o644, false, 0o644},
		{"a+X", 0o744, false, 0o755},
		{"a+X", 0o600, true, 0o711},
		{"+w", 0o444, false, 0o644},
		{"g=u,o-rwx", 0o755, false, 0o770},
		{"u+s-w,g+s,+t", 0o755, true, 0o7555},
	} {
		m, err := Parse(c.mode)
		if got := m.Apply(c.bits, c.isDirectory, 0o022); err != nil || got != c.want || m.IsSet() != (c.mode != nil) {
			t.Errorf("%#v on %04o: got %04o, %v; want %04o", c.mode, c.bits, got, err, c.want)
		}
	}
}

func TestBadModes(t *testing.T) {
	for _, mode := range []any{"", "0999", "17777", "rwx", "u+q", "u+x,", "z=r", true, 6.5, float64(-1), float64(4096), []any{}} {
		if _, err := Parse(mode); err == nil {
			t.Errorf("%#v was accepted", mode)
		}
	}
	if _, err := Parse(float64(644)); err == nil || !strings.Contains(err.Error(), `write "0644"`) {
		t.Errorf("a decimal 644: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0644", "u=rwX,go=rX", "a-s+t", "g=u"} {
		f.Add(seed, uint16(0o755))
	}
	f.Fuzz(func(t *testing.T, text string, bits uint16) {
		if m, err := Parse(text); err == nil && (!m.IsSet() || m.Apply(uint32(bits)&all, false, 0o022) > all) {
			t.Errorf("%q is accepted, but gives no mode", text)
		}
	})
}
