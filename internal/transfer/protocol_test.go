package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"ferry.kube/tests/tree"
)

func TestABlockOfWordsIsNotExpanded(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, _ *fixture, send func(from, to string) (bool, error)) {
		files := tree.Tree{"*": old, "[1]": old, "? ?": old, " both ": old, "$HOME": old, "~": old}
		for i := range manyWords {
			files[fmt.Sprint(i)] = text
		}
		source, dest := files.Write(t, t.TempDir()), t.TempDir()
		expect(t, true)(send(source+"/", dest))
		expect(t, false)(send(source+"/", dest))
		files.Expect(t, tree.Read(t, dest))
	})
}

// A connection that is closed in its handshake gives an error that wraps io.EOF.
func TestAReplyThatIsCutKeepsTheCause(t *testing.T) {
	t.Parallel()
	const whole = "some output\036NONCE0 \036NONCE"
	cause := fmt.Errorf("the connection broke: %w", io.EOF)
	for length := range len(whole) {
		replies := newReplyReader(io.MultiReader(strings.NewReader(whole[:length]), iotest.ErrReader(cause)), "NONCE")
		if err := replies.read(request{}); !errors.Is(err, cause) {
			t.Errorf("after %d bytes: got %v", length, err)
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
