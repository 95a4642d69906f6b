package scratch

import "testing"

func TestOnlyOurNamesAreRecognised(t *testing.T) {
	name := Name()
	for path, want := range map[string]bool{name: true, "a/" + name + "/b": true, "a" + name: false, name + "A": false, Prefix + "notes": false} {
		if got := In(path); got != want {
			t.Errorf("%s: got %t, want %t", path, got, want)
		}
	}
}
