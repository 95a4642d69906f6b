package shell

import "testing"

func TestExitErrorSummarisesStderr(t *testing.T) {
	t.Parallel()
	const (
		nonce   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ: "
		missing = ": No such file or directory"
		denied  = ": Permission denied"
	)
	for _, c := range []struct {
		stderr, want                     string
		onlyMissing, onlyMissingOrDenied bool
	}{
		{"", "a program in the container exited with status 1", false, false},
		{"1+0 records in\n1+0 records out\n", "a program in the container exited with status 1", false, false},
		{"find: ./a" + missing, "find: ./a" + missing, true, true},
		{nonce + "12: cannot open ./a: No such file", "cannot open ./a: No such file", true, true},
		{
			"find: ./a\nb/c\n\nd" + missing + "\nstat: can't stat './e\nf'" + missing,
			"find: ./a; b/c; d" + missing, true, true,
		},
		{nonce + "line 12: can't open ./a\nb: no such file", "can't open ./a; b: no such file", true, true},
		{"environment: line 1: ./a\nb" + missing, "./a; b" + missing, true, true},
		{"find: ./a" + denied + "\n/bin/stat: './b\nc'" + missing, "find: ./a" + denied, false, true},
		{"cat: ./a\nb" + missing + "\n./c" + denied, "./c" + denied, false, true},
		{"find: ./a" + missing + "\n" + denied, denied, false, true}, // The name only looks like a message.
		{"rm: a" + denied + "\nrm: b" + missing, "rm: a" + denied, false, true},
		{"a\nb\nc\nd", "a; b; c", false, false},
	} {
		got := &ExitError{Status: 1, Stderr: c.stderr}
		if got.Error() != c.want {
			t.Errorf("%q gives %q, want %q", c.stderr, got, c.want)
		}
		if got.OnlyMissing() != c.onlyMissing || got.OnlyMissingOrDenied() != c.onlyMissingOrDenied {
			t.Errorf("%q: only missing %v, or denied %v", c.stderr, got.OnlyMissing(), got.OnlyMissingOrDenied())
		}
	}
}
