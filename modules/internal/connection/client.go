package connection

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/command"
)

// resetTimeout is how long a reset waits for the streams to be closed. That goes on afterwards.
const resetTimeout = 5 * time.Second

// request is a line of JSON from plugin_utils/daemon.py. The first must be "open" or "reset". Bytes are in base64.
type request struct {
	Op            string
	Options       json.RawMessage // of open
	Argv          [][]byte        // of exec
	Stdin         []byte          // of exec
	Local, Remote []byte          // of put and fetch
}

// output is a line with a part of a command's output. Any number of them come before the reply.
type output struct {
	Stdout []byte `json:"stdout,omitempty"`
	Stderr []byte `json:"stderr,omitempty"`
}

// reply is the line that ends a request.
type reply struct {
	ansible.Report
	Unreachable bool   `json:"unreachable,omitempty"` // as opposed to a failed task
	RC          int    `json:"rc"`
	Namespace   string `json:"namespace,omitempty"` // of open
	Pod         string `json:"pod,omitempty"`       // of open and describe
	Container   string `json:"container,omitempty"` // of open and describe
}

// client is one plugin's socket.
type client struct {
	server  *server
	conn    net.Conn
	out     *json.Encoder
	session *session
}

func newClient(s *server, conn net.Conn) *client {
	return &client{server: s, conn: conn, out: json.NewEncoder(conn)}
}

func (c *client) serve(ctx context.Context) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer c.conn.Close()
	// A stopped task's command is stopped too, so the socket is read during a request as well.
	requests := make(chan request)
	go func() {
		defer utilruntime.HandleCrash()
		defer cancel(errors.New("the task was stopped"))
		c.read(ctx, requests)
	}()
	for {
		select {
		case <-ctx.Done():
			return
		case r := <-requests:
			answer, err := c.handle(ctx, r)
			answer.Report = c.server.plugin.Report(err)
			answer.Unreachable = isUnreachable(err)
			if err != nil {
				c.server.plugin.Log.Warn("request failed", "request", r.Op, "error", answer.Error)
			}
			_ = c.out.Encode(answer) // If the plugin is gone, read finds that out.
		}
	}
}

func (c *client) read(ctx context.Context, requests chan<- request) {
	in := json.NewDecoder(c.conn)
	for {
		var r request
		if in.Decode(&r) != nil {
			return
		}
		select {
		case requests <- r:
		case <-ctx.Done():
			return
		}
	}
}

func (c *client) handle(ctx context.Context, r request) (reply, error) {
	switch {
	case r.Op == "open":
		return c.open(r.Options)
	case r.Op == "reset":
		c.reset()
		return reply{}, nil
	case c.session == nil:
		return reply{}, errors.New("the connection is not open")
	case r.Op == "describe":
		container, err := c.session.host.Container(ctx)
		return reply{Pod: container.Pod, Container: container.Name}, c.session.connectError(err)
	case r.Op == "exec":
		return c.exec(ctx, r)
	case r.Op == "put":
		err := c.session.host.Put(ctx, string(r.Local), string(r.Remote))
		return reply{}, c.session.fileError(fmt.Sprintf("put %s into", r.Remote), err)
	case r.Op == "fetch":
		err := c.session.host.Fetch(ctx, string(r.Remote), string(r.Local))
		return reply{}, c.session.fileError(fmt.Sprintf("fetch %s from", r.Remote), err)
	default:
		return reply{}, fmt.Errorf("the request %q is not known", r.Op)
	}
}

func (c *client) open(options []byte) (reply, error) {
	opened, err := c.server.open(options)
	if err != nil {
		return reply{}, err
	}
	c.session = opened
	named := opened.options
	return reply{Namespace: named.Namespace, Pod: named.Pod, Container: named.Container}, nil
}

func (c *client) reset() {
	c.server.stopListening()
	select {
	case <-c.server.closeSession():
	case <-time.After(resetTimeout):
	}
}

func (c *client) exec(ctx context.Context, r request) (reply, error) {
	cmd := command.Command{
		Stdin:     string(r.Stdin),
		TeeStdout: outputWriter(func(data []byte) error { return c.out.Encode(output{Stdout: data}) }),
		TeeStderr: outputWriter(func(data []byte) error { return c.out.Encode(output{Stderr: data}) }),
		TeeOnly:   true,
	}
	for _, word := range r.Argv {
		cmd.Argv = append(cmd.Argv, string(word))
	}
	result, err := c.session.host.Run(ctx, cmd)
	return reply{RC: result.ExitCode}, c.session.commandError(err)
}

type outputWriter func([]byte) error

func (w outputWriter) Write(data []byte) (int, error) { return len(data), w(data) }
