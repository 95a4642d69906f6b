package transfer

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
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
		{"a new file", func() (bool, error) { return f.push(local+"/file", "file") }, "4"},
		{"a file that is there", func() (bool, error) { return f.push(local+"/file", "file") }, "3"},
		{"a file that differs", func() (bool, error) { return f.write("other content", "file") }, "5"},
		{"a new tree", func() (bool, error) { return f.push(local+"/d/", "d") }, "6"},
		{"a tree that is there", func() (bool, error) { return f.push(local+"/d/", "d") }, "4"},
		{"a file, down", func() (bool, error) { return f.pull("file", local+"/back") }, "2"},
		{"a tree, down", func() (bool, error) { return f.pull("d/", local+"/all") }, "3"},
	} {
		log.Reset()
		succeed(t)(c.copy())
		if got := regexp.MustCompile(`exchanges=\d+`).FindString(log.String()); got != "exchanges="+c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

// A cut in the middle of "rm -rf ./d/extra" must not leave "rm -rf ./d".
func TestABlockOfWordsThatIsCutRunsNothing(t *testing.T) {
	t.Parallel()
	words := slices.Concat([]string{"rm", "-rf"}, slices.Repeat([]string{"./absent"}, manyWords), []string{"./d/extra"})
	var whole bytes.Buffer
	const nonce = "NONCE"
	if err := (request{words: words}).write(bufio.NewWriter(&whole), nonce, true); err != nil {
		t.Fatal(err)
	}
	for missing := range len("/extra\n"+nonce) + 1 {
		want := tree.Tree{"d": tree.Dir, "d/extra": text}
		cmd := exec.Command("sh", "-c", script, nonce)
		cmd.Dir, cmd.Stdin = want.Write(t, t.TempDir()), bytes.NewReader(whole.Bytes()[:whole.Len()-missing])
		if _ = cmd.Run(); missing == 0 {
			delete(want, "d/extra")
		}
		want.Expect(t, tree.Read(t, cmd.Dir))
	}
}
