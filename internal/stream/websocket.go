package stream

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/gobwas/ws"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

// webSocketWire carries each channel in messages whose first byte is the channel's number. A message is
// passed on in pieces, so that its size does not matter.
type webSocketWire struct {
	in     *bufio.Reader
	out    *bufio.Writer
	canEnd bool // whether the protocol can signal the end of stdin

	channel    kind
	newMessage bool  // the next byte of payload is a channel's number
	left       int64 // of the current WebSocket frame's payload
	buffer     [32 << 10]byte
}

func (w *webSocketWire) open(bool) error { return nil }

func (w *webSocketWire) read() (frame, error) {
	if w.left == 0 {
		header, err := ws.ReadHeader(w.in)
		if err != nil {
			return frame{}, err
		}
		if header.OpCode.IsControl() {
			return w.readControl(header)
		}
		w.left = header.Length
		w.newMessage = w.newMessage || header.OpCode != ws.OpContinuation
		if w.left == 0 {
			return frame{kind: other}, nil
		}
	}
	n, err := w.in.Read(w.buffer[:min(w.left, int64(len(w.buffer)))])
	if n == 0 {
		return frame{kind: other}, err
	}
	w.left -= int64(n)
	data := w.buffer[:n]
	if w.newMessage {
		w.channel, w.newMessage, data = kind(data[0]), false, data[1:]
	}
	if w.channel > status {
		return frame{kind: other}, nil
	}
	return frame{w.channel, data}, nil
}

func (w *webSocketWire) readControl(header ws.Header) (frame, error) {
	if header.Length > ws.MaxControlFramePayloadSize {
		return frame{}, errors.New("an oversized WebSocket control frame")
	}
	data := w.buffer[:header.Length]
	if _, err := io.ReadFull(w.in, data); err != nil {
		return frame{}, err
	}
	switch header.OpCode {
	case ws.OpPing:
		return frame{ping, data}, nil
	case ws.OpPong:
		return frame{pong, data}, nil
	default:
		return frame{}, io.EOF
	}
}

func (w *webSocketWire) write(f frame) error {
	var encoded ws.Frame
	switch f.kind {
	case stdin:
		encoded = ws.NewBinaryFrame(append([]byte{byte(stdin)}, f.data...))
	case stdinEnd:
		if !w.canEnd {
			return nil
		}
		encoded = ws.NewBinaryFrame([]byte{remotecommand.StreamClose, byte(stdin)})
	case ping:
		encoded = ws.NewPingFrame(f.data)
	case pong:
		encoded = ws.NewPongFrame(f.data)
	default:
		return fmt.Errorf("cannot send a frame of kind %d", f.kind)
	}
	if err := ws.WriteFrame(w.out, ws.MaskFrameInPlace(encoded)); err != nil {
		return err
	}
	return w.out.Flush()
}
