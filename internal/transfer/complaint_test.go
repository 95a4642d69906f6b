package transfer

import "testing"

func TestWhatAContainerComplainsOf(t *testing.T) {
	t.Parallel()
	const shell, gone, denied = "ABCDEFGHIJKLMNOPQRSTUVWXYZ: ", ": No such file or directory", ": Permission denied"
	for _, c := range []struct {
		said, text string
		absent     bool
	}{
		{"", "a program in the container exited with status 1", false},
		{"1+0 records in\n1+0 records out\n", "a program in the container exited with status 1", false},
		{"find: ./a" + gone, "find: ./a" + gone, true},
		{shell + "12: cannot open ./a: No such file", "cannot open ./a: No such file", true},
		{"find: ./a\nb/c\n\nd" + gone + "\nstat: can't stat './e\nf'" + gone, "find: ./a; b/c; d" + gone, true},
		{shell + "line 12: can't open ./a\nb: no such file", "can't open ./a; b: no such file", true},
		{"environment: line 1: ./a\nb" + gone, "./a; b" + gone, true},
		{"find: ./a" + denied + "\n/bin/stat: './b\nc'" + gone, "find: ./a" + denied, false},
		{"cat: ./a\nb" + gone + "\n./c" + denied, "./c" + denied, false},
		{"find: ./a" + gone + "\n" + denied, denied, false}, // the name only looks like a complaint
		{"rm: a" + denied + "\nrm: b" + gone, "rm: a" + denied, false},
		{"a\nb\nc\nd", "a; b; c", false},
	} {
		if got := newContainerError(1, c.said); got.text != c.text || got.absent != c.absent {
			t.Errorf("%q gives %q and absent %v, want %q and %v", c.said, got.text, got.absent, c.text, c.absent)
		}
	}
}
