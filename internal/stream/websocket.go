package stream

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/gobwas/ws"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

// webSocketCodec carries each channel in messages whose first byte is the channel's number. A message is
// passed on in pieces, so that its size does not matter.
type webSocketCodec struct {
	in          *bufio.Reader
	out         *bufio.Writer
	canEndStdin bool // whether the protocol can signal the end of stdin

	channel    frameKind
	newMessage bool  // the next byte of payload is a channel's number
	remaining  int64 // of the current WebSocket frame's payload
	buffer     [32 << 10]byte
}

func (c *webSocketCodec) open(bool) error { return nil }

func (c *webSocketCodec) read() (frame, error) {
	if c.remaining == 0 {
		header, err := ws.ReadHeader(c.in)
		if err != nil {
			return frame{}, err
		}
		if header.OpCode.IsControl() {
			return c.readControl(header)
		}
		c.remaining = header.Length
		if header.OpCode != ws.OpContinuation {
			c.newMessage = true
		}
		if c.remaining == 0 {
			return frame{kind: ignoredFrame}, nil
		}
	}
	n, err := c.in.Read(c.buffer[:min(c.remaining, int64(len(c.buffer)))])
	if n == 0 {
		return frame{kind: ignoredFrame}, err
	}
	c.remaining -= int64(n)
	data := c.buffer[:n]
	if c.newMessage {
		c.channel = frameKind(data[0])
		c.newMessage = false
		data = data[1:]
	}
	if c.channel > statusFrame {
		return frame{kind: ignoredFrame}, nil
	}
	return frame{c.channel, data}, nil
}

func (c *webSocketCodec) readControl(header ws.Header) (frame, error) {
	if header.Length > ws.MaxControlFramePayloadSize {
		return frame{}, errors.New("an oversized WebSocket control frame")
	}
	data := c.buffer[:header.Length]
	if _, err := io.ReadFull(c.in, data); err != nil {
		return frame{}, err
	}
	switch header.OpCode {
	case ws.OpPing:
		return frame{pingFrame, data}, nil
	case ws.OpPong:
		return frame{pongFrame, data}, nil
	default:
		return frame{}, io.EOF
	}
}

func (c *webSocketCodec) write(f frame) error {
	var encoded ws.Frame
	switch f.kind {
	case stdinFrame:
		encoded = ws.NewBinaryFrame(append([]byte{byte(stdinFrame)}, f.data...))
	case stdinEndFrame:
		if !c.canEndStdin {
			return nil
		}
		encoded = ws.NewBinaryFrame([]byte{remotecommand.StreamClose, byte(stdinFrame)})
	case pingFrame:
		encoded = ws.NewPingFrame(f.data)
	case pongFrame:
		encoded = ws.NewPongFrame(f.data)
	default:
		return fmt.Errorf("cannot send a frame of kind %d", f.kind)
	}
	if err := ws.WriteFrame(c.out, ws.MaskFrameInPlace(encoded)); err != nil {
		return err
	}
	return c.out.Flush()
}
