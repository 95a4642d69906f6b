package stream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

const maxStatusSize = 1 << 20

// connection is one command on one upgraded connection. The caller's goroutine reads and never waits for a
// write, which can block for as long as the command ignores its input.
type connection struct {
	streams  Streams
	timeouts timeouts

	socket  io.Closer
	reader  *idleReader
	codec   codec
	writeMu sync.Mutex

	upload       *uploadTracker
	control      chan frame // pings and pongs to send
	outputsEnded atomic.Int32
}

func newConnection(socket io.ReadWriteCloser, p *protocol, streams Streams, timeouts timeouts) *connection {
	reader := &idleReader{in: socket}
	return &connection{
		streams:  streams,
		timeouts: timeouts,
		socket:   socket,
		reader:   reader,
		codec:    p.newCodec(bufio.NewReaderSize(reader, 64<<10), bufio.NewWriterSize(socket, 16<<10)),
		upload:   newUploadTracker(),
		control:  make(chan frame, 1),
	}
}

func (c *connection) run(ctx context.Context) (int, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	// Closing the socket is what ends a blocked read or write.
	context.AfterFunc(ctx, func() { _ = c.socket.Close() })
	spawn := func(work func(context.Context) error) {
		go func() {
			defer utilruntime.HandleCrash()
			if err := work(ctx); err != nil {
				abort(err)
			}
		}()
	}

	spawn(c.monitorLiveness)
	if err := c.codec.open(c.streams.Stdin != nil); err != nil {
		return 0, cmp.Or(context.Cause(ctx), brokenError(err))
	}
	spawn(c.sendControlFrames)
	if c.streams.Stdin != nil {
		spawn(c.sendStdin)
	}
	status, err := c.receive()
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	return exitCode(status)
}

// receive returns at the status. The runtime sends it after all output, and one connection keeps that order.
func (c *connection) receive() (metav1.Status, error) {
	var statusJSON []byte
	for {
		f, err := c.codec.read()
		if err != nil {
			return metav1.Status{}, brokenError(err)
		}
		if f.kind != statusFrame {
			if err := c.handleFrame(f); err != nil {
				return metav1.Status{}, err
			}
			continue
		}
		statusJSON = append(statusJSON, f.data...)
		var status metav1.Status
		// Whether the bytes that follow the status have arrived yet is chance, so they must not matter.
		if json.NewDecoder(bytes.NewReader(statusJSON)).Decode(&status) == nil {
			return status, nil
		}
		if len(statusJSON) > maxStatusSize {
			return metav1.Status{}, brokenError(errors.New("the status cannot be read"))
		}
	}
}

func (c *connection) handleFrame(f frame) error {
	switch f.kind {
	case stdoutFrame:
		return writeOutput(c.streams.Stdout, f.data)
	case stderrFrame:
		return writeOutput(c.streams.Stderr, f.data)
	case outputEndFrame:
		c.outputsEnded.Add(1)
	case pingFrame:
		c.queueControlFrame(frame{pongFrame, slices.Clone(f.data)})
	case pongFrame:
		c.upload.onPong(f.data, time.Now())
	}
	return nil
}

func writeOutput(w io.Writer, data []byte) error {
	if err := writeNonEmpty(w, data); err != nil {
		return fmt.Errorf("writing the command's output: %w", err)
	}
	return nil
}

// queueControlFrame drops a ping or pong if the last one is still waiting for its turn.
func (c *connection) queueControlFrame(f frame) {
	select {
	case c.control <- f:
	default:
	}
}

func (c *connection) sendControlFrames(ctx context.Context) error {
	for {
		select {
		case f := <-c.control:
			c.send(f)
		case <-ctx.Done():
			return nil
		}
	}
}

// send only reports whether it worked. A failed write does not fail the run: a command that exits early makes
// writes fail while its output and status are still there to be read.
func (c *connection) send(frames ...frame) bool {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	for _, f := range frames {
		if c.codec.write(f) != nil {
			return false
		}
	}
	return true
}

func (c *connection) sendStdin(context.Context) error {
	var buffer []byte
	for {
		size := c.upload.frameSize()
		buffer = slices.Grow(buffer[:0], size)[:size]
		n, err := c.streams.Stdin.Read(buffer)
		if n > 0 {
			sent := c.send(c.upload.dataFrames(buffer[:n])...)
			if !sent {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			c.send(c.upload.endFrames(c.streams.UserStdin)...)
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading the command's input: %w", err)
		}
	}
}
