package fstree

import "testing"

func TestOnlyOurNamesAreTemporary(t *testing.T) {
	name := TempName()
	for path, want := range map[string]bool{
		name: true, "a/" + name + "/b": true, "a" + name: false, name + "A": false, TempPrefix + "notes": false,
	} {
		if got := IsTemp(path); got != want {
			t.Errorf("%s: got %t, want %t", path, got, want)
		}
	}
}
