package stream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gobwas/ws"
	"github.com/moby/spdystream/spdy"
)

const (
	successJSON = `{"status":"Success"}`
	exit7JSON   = `{"reason":"NonZeroExitCode","details":{"causes":[{"reason":"ExitCode","message":"7"}]}}`
)

// received is what a connection has made of a server's bytes.
type received struct {
	stdout, stderr string
	rc             int
	err            error
}

func (r received) String() string { return fmt.Sprintf("%q %q %d %v", r.stdout, r.stderr, r.rc, r.err) }

// receiveFrom starts where the channels are open.
func receiveFrom(server io.Reader, isSPDY bool) received {
	var stdout, stderr strings.Builder
	c := &connection{streams: Streams{Stdout: &stdout, Stderr: &stderr}, upload: newUploadTracker()}
	in := bufio.NewReaderSize(server, 64) // so small that short inputs fill it
	c.codec = &webSocketCodec{in: in}
	if isSPDY {
		framer, _ := spdy.NewFramer(io.Discard, in)
		c.codec = &spdyCodec{in: in, framer: framer}
	}
	status, err := c.receive()
	rc := 0
	if err == nil {
		rc, err = exitCode(status)
	}
	return received{stdout.String(), stderr.String(), rc, err}
}

// encodeFrames sends each message in pieces of a size, with a ping before each piece.
func encodeFrames(isSPDY bool, pieceSize int, messages ...frame) []byte {
	var sent bytes.Buffer
	framer, _ := spdy.NewFramer(&sent, nil)
	for _, message := range messages {
		if isSPDY {
			for piece := range slices.Chunk(message.data, pieceSize) {
				_ = framer.WriteFrame(&spdy.PingFrame{Id: 2})
				_ = framer.WriteFrame(&spdy.DataFrame{StreamId: streamID(message.kind), Data: piece})
			}
			continue
		}
		pieces := slices.Collect(slices.Chunk(append([]byte{byte(message.kind)}, message.data...), pieceSize))
		opCode := ws.OpBinary
		for i, piece := range pieces {
			_ = ws.WriteFrame(&sent, ws.NewPingFrame([]byte("ping")))
			_ = ws.WriteFrame(&sent, ws.NewFrame(opCode, i == len(pieces)-1, piece))
			opCode = ws.OpContinuation
		}
	}
	return sent.Bytes()
}

func FuzzSentFrames(f *testing.F) {
	for _, isSPDY := range []bool{true, false} {
		f.Add(isSPDY, "out", "err", uint8(0), uint16(0))
		f.Add(isSPDY, strings.Repeat("long", 80), "", uint8(200), uint16(0))
		f.Add(isSPDY, successJSON, "\x03"+successJSON, uint8(30), uint16(1))
	}
	f.Fuzz(func(t *testing.T, isSPDY bool, stdout, stderr string, pieceSize uint8, lost uint16) {
		half := len(stdout) / 2
		sent := encodeFrames(isSPDY, int(pieceSize)+1,
			frame{stdoutFrame, []byte(stdout[:half])}, frame{stderrFrame, []byte(stderr)},
			frame{stdoutFrame, []byte(stdout[half:])}, frame{statusFrame, []byte(exit7JSON)})
		got := receiveFrom(bytes.NewReader(sent[:max(0, len(sent)-int(lost))]), isSPDY)
		isWhole := got == received{stdout, stderr, 7, nil}
		isStart := strings.HasPrefix(stdout, got.stdout) && strings.HasPrefix(stderr, got.stderr)
		if (lost == 0 && !isWhole) || (lost > 0 && (!isStart || !errors.Is(got.err, ErrBroken))) {
			t.Errorf("without the last %d bytes: got %v", lost, got)
		}
	})
}

func FuzzAnyFrames(f *testing.F) {
	for _, isSPDY := range []bool{true, false} {
		for _, status := range []string{successJSON, exit7JSON, `{"message":"failed to start exec"}`, ""} {
			f.Add(isSPDY, encodeFrames(isSPDY, 100,
				frame{stdoutFrame, []byte("out")}, frame{stderrFrame, []byte("e")}, frame{statusFrame, []byte(status)}))
		}
	}
	f.Add(false, encodeFrames(false, 100, frame{statusFrame, []byte(exit7JSON + "more")}))
	f.Add(false, []byte("\x82\x7f\x7f\xff\xff\xff\xff\xff\xff\xff\x01the longest frame"))
	f.Fuzz(func(t *testing.T, isSPDY bool, sent []byte) {
		got := receiveFrom(bytes.NewReader(sent), isSPDY)
		bytewise := receiveFrom(iotest.OneByteReader(bytes.NewReader(sent)), isSPDY)
		if got.String() != bytewise.String() {
			t.Errorf("%q gave %v, but byte by byte %v", sent, got, bytewise)
		}
		isSuccess := got.err == nil && got.rc == 0
		if len(got.stdout)+len(got.stderr) > len(sent) || (isSuccess && !hasInOrder(sent, "Success")) {
			t.Errorf("%q gave %v", sent, got)
		}
	})
}

// hasInOrder allows other bytes between those of the word, such as the header of the next frame.
func hasInOrder(data []byte, word string) bool {
	for _, b := range data {
		word = strings.TrimPrefix(word, string(b))
	}
	return word == ""
}
