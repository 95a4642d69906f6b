package stream

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/moby/spdystream/spdy"
	corev1 "k8s.io/api/core/v1"
)

// spdyWire uses spdystream's framer and not its Connection, which hides read errors, spreads frames over
// workers so that a status can overtake output, and cannot ping without waiting.
type spdyWire struct {
	in     *bufio.Reader
	out    *bufio.Writer
	framer *spdy.Framer

	channel kind // of the data frame that is being read
	left    int  // of its payload
}

var streamTypes = [...]string{
	stdin: corev1.StreamTypeStdin, stdout: corev1.StreamTypeStdout, stderr: corev1.StreamTypeStderr, status: corev1.StreamTypeError,
}

// A client's streams have odd numbers.
func streamID(channel kind) spdy.StreamId { return spdy.StreamId(2*channel + 1) }

// open asks for all channels at once, which takes one round trip.
func (w *spdyWire) open(withStdin bool) (err error) {
	if w.framer, err = spdy.NewFramer(w.out, w.in); err != nil {
		return err
	}
	channels := []kind{stdin, stdout, stderr, status}
	if !withStdin {
		channels = channels[1:]
	}
	for _, channel := range channels {
		request := &spdy.SynStreamFrame{StreamId: streamID(channel), Headers: http.Header{corev1.StreamType: {streamTypes[channel]}}}
		if err := w.framer.WriteFrame(request); err != nil {
			return err
		}
	}
	if err := w.out.Flush(); err != nil {
		return err
	}
	for awaited := len(channels); awaited > 0; {
		answer, err := w.framer.ReadFrame()
		switch answer.(type) {
		case *spdy.SynReplyFrame:
			awaited--
		case *spdy.DataFrame, *spdy.RstStreamFrame, *spdy.GoAwayFrame:
			return errors.New("the server did not open the command's channels")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read passes data on from the buffer that it came into. The framer would allocate each frame.
func (w *spdyWire) read() (frame, error) {
	if w.left == 0 {
		// A data frame begins with a clear bit, 31 bits of stream, 8 of flags and 24 of length.
		header, err := w.in.Peek(8)
		if err != nil {
			return frame{}, err
		} else if header[0]&0x80 != 0 {
			return w.readControl()
		}
		id, ends := spdy.StreamId(binary.BigEndian.Uint32(header)), spdy.DataFlags(header[4])&spdy.DataFlagFin != 0
		w.channel, w.left = other, int(binary.BigEndian.Uint32(header[4:])&0xffffff)
		_, _ = w.in.Discard(len(header)) // it is buffered
		for _, channel := range []kind{stdout, stderr, status} {
			if id == streamID(channel) {
				w.channel = channel
			}
		}
		if w.left == 0 && ends && (w.channel == stdout || w.channel == stderr) {
			return frame{kind: outputEnd}, nil
		}
	}
	data, err := w.in.Peek(min(w.left, w.in.Size()))
	_, _ = w.in.Discard(len(data)) // it is buffered
	w.left -= len(data)
	return frame{w.channel, data}, err
}

func (w *spdyWire) readControl() (frame, error) {
	received, err := w.framer.ReadFrame()
	if err != nil {
		return frame{}, err
	}
	switch received := received.(type) {
	case *spdy.PingFrame:
		id := binary.BigEndian.AppendUint32(nil, received.Id)
		if received.Id%2 == 0 { // the server's own
			return frame{ping, id}, nil
		}
		return frame{pong, id}, nil
	case *spdy.RstStreamFrame:
		if received.StreamId == streamID(status) {
			return frame{}, io.EOF
		}
	case *spdy.GoAwayFrame:
		return frame{}, io.EOF
	}
	return frame{kind: other}, nil
}

func (w *spdyWire) write(f frame) error {
	var encoded spdy.Frame
	switch f.kind {
	case stdin:
		encoded = &spdy.DataFrame{StreamId: streamID(stdin), Data: f.data}
	case stdinEnd:
		encoded = &spdy.DataFrame{StreamId: streamID(stdin), Flags: spdy.DataFlagFin}
	case ping, pong:
		encoded = &spdy.PingFrame{Id: binary.BigEndian.Uint32(f.data)}
	default:
		return fmt.Errorf("cannot send a frame of kind %d", f.kind)
	}
	if err := w.framer.WriteFrame(encoded); err != nil {
		return err
	}
	return w.out.Flush()
}
