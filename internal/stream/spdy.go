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

// spdyCodec uses spdystream's framer and not its Connection, which hides read errors, spreads frames over
// workers so that a status can overtake output, and cannot ping without waiting.
type spdyCodec struct {
	in     *bufio.Reader
	out    *bufio.Writer
	framer *spdy.Framer

	channel   frameKind // of the data frame that is being read
	remaining int       // of its payload
}

var streamTypes = [...]string{
	stdinFrame:  corev1.StreamTypeStdin,
	stdoutFrame: corev1.StreamTypeStdout,
	stderrFrame: corev1.StreamTypeStderr,
	statusFrame: corev1.StreamTypeError,
}

// A client's streams have odd numbers.
func streamID(channel frameKind) spdy.StreamId { return spdy.StreamId(2*channel + 1) }

// open asks for all channels at once, which takes one round trip.
func (c *spdyCodec) open(withStdin bool) error {
	framer, err := spdy.NewFramer(c.out, c.in)
	if err != nil {
		return err
	}
	c.framer = framer
	channels := []frameKind{stdinFrame, stdoutFrame, stderrFrame, statusFrame}
	if !withStdin {
		channels = channels[1:]
	}
	for _, channel := range channels {
		request := &spdy.SynStreamFrame{
			StreamId: streamID(channel),
			Headers:  http.Header{corev1.StreamType: {streamTypes[channel]}},
		}
		if err := c.framer.WriteFrame(request); err != nil {
			return err
		}
	}
	if err := c.out.Flush(); err != nil {
		return err
	}
	return c.awaitSynReplies(len(channels))
}

func (c *spdyCodec) awaitSynReplies(count int) error {
	for count > 0 {
		answer, err := c.framer.ReadFrame()
		switch answer.(type) {
		case *spdy.SynReplyFrame:
			count--
		case *spdy.DataFrame, *spdy.RstStreamFrame, *spdy.GoAwayFrame:
			return errors.New("the server did not open the command's channels")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A data frame begins with a clear bit, 31 bits of stream ID, 8 of flags and 24 of length.
const (
	spdyHeaderSize = 8
	spdyControlBit = 0x80
	spdyLengthMask = 0xffffff
)

// read passes data on from the buffer that it came into. The framer would allocate each frame.
func (c *spdyCodec) read() (frame, error) {
	if c.remaining == 0 {
		header, err := c.in.Peek(spdyHeaderSize)
		if err != nil {
			return frame{}, err
		}
		if header[0]&spdyControlBit != 0 {
			return c.readControl()
		}
		c.channel = channelOf(spdy.StreamId(binary.BigEndian.Uint32(header)))
		c.remaining = int(binary.BigEndian.Uint32(header[4:]) & spdyLengthMask)
		isLast := spdy.DataFlags(header[4])&spdy.DataFlagFin != 0
		_, _ = c.in.Discard(len(header)) // It is buffered.
		if c.remaining == 0 && isLast && (c.channel == stdoutFrame || c.channel == stderrFrame) {
			return frame{kind: outputEndFrame}, nil
		}
	}
	data, err := c.in.Peek(min(c.remaining, c.in.Size()))
	_, _ = c.in.Discard(len(data)) // It is buffered.
	c.remaining -= len(data)
	return frame{c.channel, data}, err
}

// channelOf returns the kind of the data frames that the server sends on a stream.
func channelOf(id spdy.StreamId) frameKind {
	for _, channel := range []frameKind{stdoutFrame, stderrFrame, statusFrame} {
		if id == streamID(channel) {
			return channel
		}
	}
	return ignoredFrame
}

func (c *spdyCodec) readControl() (frame, error) {
	received, err := c.framer.ReadFrame()
	if err != nil {
		return frame{}, err
	}
	switch received := received.(type) {
	case *spdy.PingFrame:
		id := binary.BigEndian.AppendUint32(nil, received.Id)
		if received.Id%2 == 0 { // the server's own
			return frame{pingFrame, id}, nil
		}
		return frame{pongFrame, id}, nil
	case *spdy.RstStreamFrame:
		if received.StreamId == streamID(statusFrame) {
			return frame{}, io.EOF
		}
	case *spdy.GoAwayFrame:
		return frame{}, io.EOF
	}
	return frame{kind: ignoredFrame}, nil
}

func (c *spdyCodec) write(f frame) error {
	var encoded spdy.Frame
	switch f.kind {
	case stdinFrame:
		encoded = &spdy.DataFrame{StreamId: streamID(stdinFrame), Data: f.data}
	case stdinEndFrame:
		encoded = &spdy.DataFrame{StreamId: streamID(stdinFrame), Flags: spdy.DataFlagFin}
	case pingFrame, pongFrame:
		encoded = &spdy.PingFrame{Id: binary.BigEndian.Uint32(f.data)}
	default:
		return fmt.Errorf("cannot send a frame of kind %d", f.kind)
	}
	if err := c.framer.WriteFrame(encoded); err != nil {
		return err
	}
	return c.out.Flush()
}
