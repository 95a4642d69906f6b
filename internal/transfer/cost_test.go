package transfer

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/tests/tree"
)

// On a far link each exchange with the script is a round trip, and those are all that a small copy costs.
func TestACopyTakesFewExchanges(t *testing.T) {
	t.Parallel()
	f, local := newFixture(t), t.TempDir()
	var log strings.Builder
	f.Log = hclog.New(&hclog.LoggerOptions{Output: &log, Level: hclog.Debug})
	files := tree.Tree{"file": text, "d": tree.Dir, "d/sub": tree.Dir}
	for i := range 600 {
		files[fmt.Sprint("d/sub/", i)] = text
	}
	files.Write(t, local)
	for _, c := range []struct {
		name string
		copy func() (bool, error)
		want string
	}{
		{"a new file", func() (bool, error) { return f.upload(local+"/file", "file") }, "4"},
		{"a file that is there", func() (bool, error) { return f.upload(local+"/file", "file") }, "3"},
		{"a file that differs", func() (bool, error) { return f.uploadText("other content", "file") }, "5"},
		{"a new tree", func() (bool, error) { return f.upload(local+"/d/", "d") }, "6"},
		{"a tree that is there", func() (bool, error) { return f.upload(local+"/d/", "d") }, "4"},
		{"a file, down", func() (bool, error) { return f.download("file", local+"/back") }, "2"},
		{"a tree, down", func() (bool, error) { return f.download("d/", local+"/all") }, "3"},
	} {
		log.Reset()
		succeed(t)(c.copy())
		if got := regexp.MustCompile(`exchanges=\d+`).FindString(log.String()); got != "exchanges="+c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
