package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/retry"
)

// API sends a handshake to a pod's exec endpoint. *kube.Client is one.
type API interface {
	Exec(
		ctx context.Context, namespace, pod string, query url.Values, method string, header http.Header,
	) (*http.Response, error)
}

// Exec is the Runner for a container of a pod. An empty Container leaves the choice to the API server.
type Exec struct {
	API                       API
	Namespace, Pod, Container string
	Log                       hclog.Logger
	Warn                      func(string)

	timeouts timeouts // Only tests set it.
}

// Run implements Runner. It tries again, or another protocol, only while the command is known not to have started.
func (e Exec) Run(ctx context.Context, argv []string, s Streams) (rc int, err error) {
	e.timeouts = cmp.Or(e.timeouts, defaultTimeouts)
	err = retry.ForRequests(e.timeouts.retry, isTransient).Do(ctx, func() (err error) {
		rc, err = e.negotiate(ctx, argv, s)
		return err
	})
	if isTransient(err) && ctx.Err() == nil && nodeRestarting.MatchString(err.Error()) {
		err = fmt.Errorf("%w; that went on for %v, so check the kubelet and the runtime of the pod's node",
			err, e.timeouts.retry)
	}
	return rc, err
}

// negotiate runs the command over the first protocol that is not refused.
func (e Exec) negotiate(ctx context.Context, argv []string, s Streams) (int, error) {
	var refusals []*refusal
	for _, p := range protocolsFor(s) {
		run := e.runOver
		if p == webSocketV5 {
			run = e.runWithMarkers
		}
		rc, err := run(ctx, p, argv, s)
		refused, ok := errors.AsType[*refusal](err)
		if !ok {
			return rc, err
		}
		e.Log.Info("stream refused", "protocol", p.name, "answer", refused.Error())
		if err := e.checkFallback(ctx, p, refused, s.Repeatable); err != nil {
			return 0, err
		}
		refusals = append(refusals, refused)
	}
	return 0, allRefusedError(refusals)
}

// checkFallback returns nil if the next protocol may be tried after a refusal, and else the error of this attempt.
func (e Exec) checkFallback(ctx context.Context, p *protocol, refused *refusal, repeatable bool) error {
	mayHaveStarted := !p.spdy && refused.mayHaveReachedRuntime()
	switch {
	case mayHaveStarted && repeatable && refused.isOutage():
		return refused.asTransient()
	case mayHaveStarted:
		return refused
	case refused.asksToWait():
		return refused.asTransient()
	case p.spdy && refused.isOutage() && e.confirmOutage(ctx): // A WebSocket's refusal would prove less.
		return refused.asTransient()
	default:
		return nil
	}
}

func execQuery(argv []string, hasStdin bool) url.Values {
	return url.Values{"command": argv, "stdin": {strconv.FormatBool(hasStdin)}, "stdout": {"true"}, "stderr": {"true"}}
}

// runOver makes one handshake, and runs the command on its connection.
func (e Exec) runOver(ctx context.Context, p *protocol, argv []string, s Streams) (int, error) {
	query := execQuery(argv, s.Stdin != nil)
	if e.Container != "" {
		query.Set("container", e.Container)
	}
	upgraded, err := e.handshake(ctx, p, query)
	if err != nil {
		return 0, err
	}

	began := time.Now()
	log := e.Log.With("protocol", p.name, "pod", e.Pod, "container", e.Container)
	log.Info("stream open")
	rc, err := newConnection(upgraded, p, s, e.timeouts).run(ctx)
	err = redactProgram(err, argv[0])

	log = log.With("duration", time.Since(began).Seconds())
	switch {
	case err == nil:
		log.Info("stream ended", "rc", rc)
	case errors.Is(err, ErrBroken):
		log.Warn("stream ended", "error", err)
	default: // The caller has closed the stream, or the program could not start.
		log.Info("stream ended", "error", err)
	}
	return rc, err
}
