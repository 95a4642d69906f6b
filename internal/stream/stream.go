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

	"ferry.kube/internal/progress"
	"ferry.kube/internal/retry"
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
	// Repeatable says that the command does nothing by itself, so that it may be started again after any refusal.
	Repeatable bool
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
func (e Exec) Run(ctx context.Context, argv []string, s Streams) (rc int, err error) {
	limit := cmp.Or(e.patience, standardPatience).retry
	err = retry.Do(ctx, limit, isTransient, func() (err error) {
		rc, err = e.negotiate(ctx, argv, s)
		return err
	})
	if isTransient(err) && ctx.Err() == nil && restarting.MatchString(err.Error()) {
		err = fmt.Errorf("%w; that went on for %v, so check the kubelet and the runtime of the pod's node", err, limit)
	}
	return rc, err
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
		mayHaveStarted := !p.spdy && !refused.definite()
		switch {
		case mayHaveStarted && s.Repeatable && refused.isOutage():
			return 0, refused.toRetry()
		case mayHaveStarted:
			return 0, refused
		case refused.asksToWait():
			return 0, refused.toRetry()
		case p.spdy && refused.isOutage() && e.isCutOff(ctx): // a WebSocket's refusal would prove less
			return 0, refused.toRetry()
		case refused.code == http.StatusUnauthorized:
			return 0, &NotStartedError{refused}
		}
		refusals = append(refusals, refused)
	}
	return 0, allRefused(refusals)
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
	err = withoutSecret(err, argv[0])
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
