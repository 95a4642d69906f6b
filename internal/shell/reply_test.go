package shell

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// A connection that is closed in its handshake gives an error that wraps io.EOF.
func TestAReplyThatIsCutKeepsTheCause(t *testing.T) {
	t.Parallel()
	const whole = "some output\036NONCE0 \036NONCE"
	cause := fmt.Errorf("the connection broke: %w", io.EOF)
	for length := range len(whole) {
		replies := newReplyReader(io.MultiReader(strings.NewReader(whole[:length]), iotest.ErrReader(cause)), "NONCE")
		if err := replies.readReply(Request{}); !errors.Is(err, cause) {
			t.Errorf("after %d bytes: got %v", length, err)
		}
	}
}

func TestReadReady(t *testing.T) {
	t.Parallel()
	for sent, want := range map[string]string{
		"\036NONCEready 7 0022 tar exact\n":  "{7 18 [tar exact]} <nil>",
		"a profile\n\036NONCEready 7 077 \n": "{7 63 []} <nil>",
		"\036NONCEready 7 0022 ta":           "{0 0 []} unexpected EOF",
		"\036NONCEready 7 tar\n":             `{0 0 []} the container's sh is not a POSIX shell; it answered "7 tar"`,
	} {
		ready, err := newReplyReader(strings.NewReader(sent), "NONCE").readReady()
		if got := fmt.Sprint(ready, err); got != want {
			t.Errorf("%q: got %s, want %s", sent, got, want)
		}
	}
}

func FuzzReplies(f *testing.F) {
	const nonce = "NONCE"
	f.Add("data\036NONC", "0 ", uint8(200))
	f.Add("", "1 cat: No such file or directory", uint8(9))
	f.Fuzz(func(t *testing.T, output, trailer string, cutAt uint8) {
		if strings.Contains(output+trailer, "\036"+nonce) {
			return
		}
		whole := output + "\036" + nonce + trailer + "\036" + nonce
		sent := whole[:min(len(whole), int(cutAt))]
		var got strings.Builder
		replies := newReplyReader(iotest.OneByteReader(strings.NewReader(sent)), nonce)
		err := replies.readReply(Request{OnOutput: copyTo(&got)})
		wronglyAccepted := err == nil && (sent != whole || got.String() != output)
		wronglyRefused := err != nil && sent == whole && trailer == "0 "
		if wronglyAccepted || wronglyRefused {
			t.Errorf("%q gave %q and %v", sent, &got, err)
		}
	})
}
