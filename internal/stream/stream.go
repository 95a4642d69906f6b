// Package stream runs one command in a container, over a stream that can be trusted: an exit code is
// returned only if the runtime sent it, and a dead link ends the run.
package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/progress"
)

// Streams are a command's standard streams. Stdin may be nil.
//
// Run does not wait for a Read of Stdin that is still blocked when the command ends; the caller unblocks it.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// ForeignStdin says that the reader of Stdin is not one of our scripts: it must be told where its
	// input ends, and it may leave that input unread for as long as it likes.
	ForeignStdin bool
	// Beats, if set, reports whether the far end writes something every few seconds, so that unread input is no
	// excuse for silence.
	Beats func() bool
}

// Runner runs commands in one container. An error means that there is no exit code. It is a
// *NotStartedError only if the command is known not to have run.
type Runner interface {
	Run(ctx context.Context, argv []string, s Streams) (rc int, err error)
}

// API sends a handshake to a pod's exec endpoint. *kube.Client is one.
type API interface {
	Exec(ctx context.Context, namespace, pod string, query url.Values, method string, header http.Header) (*http.Response, error)
}

// Exec is the Runner for a container of a pod. An empty Container leaves the choice to the API server.
type Exec struct {
	API                       API
	Namespace, Pod, Container string
	Log                       hclog.Logger
	Warn                      func(string)

	patience patience // zero, but for tests
}

// Run implements Runner. It tries again, or another protocol, only while the command is known not to have started.
func (e Exec) Run(ctx context.Context, argv []string, s Streams) (int, error) {
	limit := cmp.Or(e.patience, standardPatience).restart
	for began := time.Now(); ; {
		rc, err := e.negotiate(ctx, argv, s)
		switch refused, _ := errors.AsType[*refusal](err); {
		case refused == nil || !refused.nodeIsDown():
			return rc, err
		case time.Since(began) >= limit:
			return 0, &NotStartedError{fmt.Errorf("%w; that went on for %v, so check the kubelet and the runtime of the pod's node", refused, limit)}
		case !clock.Sleep(ctx, limit/20):
			return 0, &NotStartedError{context.Cause(ctx)}
		}
	}
}

func (e Exec) negotiate(ctx context.Context, argv []string, s Streams) (int, error) {
	var refusals []*refusal
	for _, p := range protocolsFor(s) {
		run := e.run
		if p == webSocketV5 {
			run = e.runMarked
		}
		rc, err := run(ctx, p, argv, s)
		refused, ok := errors.AsType[*refusal](err)
		if !ok {
			return rc, err
		}
		e.Log.Info("stream refused", "protocol", p.name, "answer", refused.Error())
		if refused.nodeIsDown() || !p.spdy && !refused.definite() {
			return 0, refused
		}
		if refusals = append(refusals, refused); refused.code == http.StatusUnauthorized {
			break
		}
	}
	return 0, &NotStartedError{mostTelling(refusals)}
}

func (e Exec) run(ctx context.Context, p *protocol, argv []string, s Streams) (int, error) {
	query := url.Values{"command": argv, "stdout": {"true"}, "stderr": {"true"}, "stdin": {strconv.FormatBool(s.Stdin != nil)}}
	if e.Container != "" {
		query.Set("container", e.Container)
	}
	conn, err := e.handshake(ctx, p, query)
	if err != nil {
		return 0, err
	}
	began, log := time.Now(), e.Log.With("protocol", p.name, "pod", e.Pod, "container", e.Container)
	log.Info("stream open")
	rc, err := newSession(conn, p, s, e.patience).run(ctx)
	switch log = log.With("duration", progress.Since(began)); {
	case err == nil:
		log.Info("stream ended", "rc", rc)
	case errors.Is(err, ErrBroken):
		log.Warn("stream ended", "error", err)
	default: // the caller has hung up, or the program could not start
		log.Info("stream ended", "error", err)
	}
	return rc, err
}
