package podfs

import (
	"strings"
	"testing"

	"ferry.kube/internal/fstree"
)

func FuzzEntries(f *testing.F) {
	const numbers = " 3 0 0 1 2|1969-01-01 00:00:00|2000-01-01 00:00:00.000000000 +0000|"
	f.Add("41ed" + numbers + ".//\n81a4" + numbers + "./d/a b\n//\na1ff" + numbers + "./l//\n")
	f.Add("81a4 -3 0 0 1 2|then|now|./f//\n")
	f.Fuzz(func(t *testing.T, output string) {
		_ = parseEntries(strings.NewReader(output), func(entry fstree.Entry) error {
			if entry.Size < 0 || entry.Kind == fstree.Missing || !strings.Contains(output, entry.Path+recordEnd) {
				t.Errorf("%+v was accepted", entry)
			}
			return nil
		})
	})
}

func TestALineThatIsCutGivesNoDigest(t *testing.T) {
	digest := strings.Repeat("a", 64)
	var names []string
	err := parseDigests(strings.NewReader(digest+"  ./f\n"+digest+"  ./f1"), func(name, _ string) {
		names = append(names, name)
	})
	if err != nil || strings.Join(names, " ") != "./f" {
		t.Errorf("got %q, %v", names, err)
	}
}

func FuzzDigestsAndIDs(f *testing.F) {
	f.Add("app:x:1000:1000::/:/bin/sh\r\n" + strings.Repeat("a", 64) + "  ./name\n")
	f.Fuzz(func(t *testing.T, output string) {
		if id, found := parseID(output, "app"); found && (id == fstree.NoID || !strings.Contains(output, "app:")) {
			t.Errorf("got the ID %d", id)
		}
		_ = parseDigests(strings.NewReader(output), func(name, digest string) {
			if len(digest) != 64 || !strings.Contains(output, name) {
				t.Errorf("got %q for %q", digest, name)
			}
		})
	})
}
