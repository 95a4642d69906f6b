package stream

import (
	"bufio"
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

const maxStatus = 1 << 20

// session is one command on one upgraded connection. The caller's goroutine reads and never waits for a
// write, which can block for as long as the command ignores its input.
type session struct {
	streams  Streams
	conn     io.Closer
	ear      *ear
	patience patience
	upload   *upload
	control  chan frame // pings and pongs to send

	outputsEnded atomic.Int32

	writing sync.Mutex
	wire    wire
}

func newSession(conn io.ReadWriteCloser, p *protocol, streams Streams, wait patience) *session {
	s := &session{
		streams: streams, conn: conn, ear: &ear{conn: conn}, patience: cmp.Or(wait, standardPatience),
		upload: newUpload(), control: make(chan frame, 1),
	}
	in, out := bufio.NewReaderSize(s.ear, 64<<10), bufio.NewWriterSize(conn, 16<<10)
	s.wire = &webSocketWire{in: in, out: out, canEnd: p == webSocketV5}
	if p.spdy {
		s.wire = &spdyWire{in: in, out: out}
	}
	return s
}

func (s *session) run(ctx context.Context) (int, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	// Closing the connection is what ends a blocked read or write.
	context.AfterFunc(ctx, func() { _ = s.conn.Close() })
	spawn := func(work func(context.Context) error) {
		go func() {
			defer utilruntime.HandleCrash()
			if err := work(ctx); err != nil {
				abort(err)
			}
		}()
	}

	spawn(s.watch)
	if err := s.wire.open(s.streams.Stdin != nil); err != nil {
		return 0, cmp.Or(context.Cause(ctx), broken(err))
	}
	spawn(s.sendControl)
	if s.streams.Stdin != nil {
		spawn(s.sendStdin)
	}
	verdict, err := s.receive()
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	return exitCode(verdict)
}

func broken(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: the link was closed, or the node's kubelet or runtime stopped", ErrBroken)
	}
	return fmt.Errorf("%w: %w", ErrBroken, cause)
}

// receive returns at the status. The runtime sends it after all output, and one connection keeps that order.
func (s *session) receive() (metav1.Status, error) {
	var text []byte
	for {
		f, err := s.wire.read()
		if err != nil {
			return metav1.Status{}, broken(err)
		}
		switch f.kind {
		case stdout:
			err = deliver(s.streams.Stdout, f.data)
		case outputEnd:
			s.outputsEnded.Add(1)
		case stderr:
			err = deliver(s.streams.Stderr, f.data)
		case status:
			var verdict metav1.Status
			if text = append(text, f.data...); json.Unmarshal(text, &verdict) == nil {
				return verdict, nil
			}
			if len(text) > maxStatus {
				err = broken(errors.New("the status cannot be read"))
			}
		case ping:
			s.offer(frame{pong, slices.Clone(f.data)})
		case pong:
			s.upload.confirm(f.data, time.Now())
		}
		if err != nil {
			return metav1.Status{}, err
		}
	}
}

func deliver(w io.Writer, data []byte) error {
	if err := writeSome(w, data); err != nil {
		return fmt.Errorf("writing the command's output: %w", err)
	}
	return nil
}

// offer drops a ping or pong if the last one is still waiting for its turn.
func (s *session) offer(control frame) {
	select {
	case s.control <- control:
	default:
	}
}

func (s *session) sendControl(ctx context.Context) error {
	for {
		select {
		case control := <-s.control:
			s.send(control)
		case <-ctx.Done():
			return nil
		}
	}
}

// send only says whether it worked. A failed write is not the verdict: a command that exits early makes
// writes fail while its output and status are still there to be read.
func (s *session) send(frames ...frame) bool {
	s.writing.Lock()
	defer s.writing.Unlock()
	for _, f := range frames {
		if s.wire.write(f) != nil {
			return false
		}
	}
	return true
}

func (s *session) sendStdin(context.Context) error {
	var buffer []byte
	for {
		size := s.upload.frameSize()
		buffer = slices.Grow(buffer[:0], size)[:size]
		n, err := s.streams.Stdin.Read(buffer)
		if n > 0 && !s.send(s.upload.data(buffer[:n])...) {
			return nil
		}
		if errors.Is(err, io.EOF) {
			s.send(s.upload.end(s.streams.ForeignStdin)...)
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading the command's input: %w", err)
		}
	}
}
