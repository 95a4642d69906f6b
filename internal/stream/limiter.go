package stream

import (
	"context"
	"io"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"ferry.kube/internal/retry"
)

// stepsPerSecond keeps a limited stream even: no more than a second's bytes over this number pass at once.
const stepsPerSecond = 20

// Limiter holds the input and output of any number of streams to one rate. A nil one sets no limit.
type Limiter struct{ bucket *rate.Limiter }

// NewLimiter returns nil for a rate of 0.
func NewLimiter(bytesPerSecond int64) *Limiter {
	if bytesPerSecond == 0 {
		return nil
	}
	return &Limiter{rate.NewLimiter(rate.Limit(bytesPerSecond), int(max(bytesPerSecond/stepsPerSecond, 1)))}
}

// BytesPerSecond returns 0 if there is no limit.
func (l *Limiter) BytesPerSecond() int64 {
	if l == nil {
		return 0
	}
	return int64(l.bucket.Limit())
}

// Apply returns a runner whose commands share the limit. They must have stdin and stdout. Output is slowed only by
// being read late, so a caller should not ask for much at once.
func (l *Limiter) Apply(runner Runner) Runner {
	if l == nil {
		return runner
	}
	return limitedRunner{runner, l.bucket}
}

type limitedRunner struct {
	Runner
	bucket *rate.Limiter
}

func (r limitedRunner) Run(ctx context.Context, argv []string, s Streams) (int, error) {
	limited := limitedStreams{ctx: ctx, bucket: r.bucket, stdin: s.Stdin, stdout: s.Stdout}
	s.Stdin = limited
	s.Stdout = limited
	return r.Runner.Run(ctx, argv, s)
}

type limitedStreams struct {
	ctx    context.Context
	bucket *rate.Limiter
	stdin  io.Reader
	stdout io.Writer
}

func (s limitedStreams) Read(p []byte) (int, error) {
	n, err := s.stdin.Read(p[:min(len(p), s.bucket.Burst())])
	if err != nil {
		return n, err
	}
	return n, s.wait(n)
}

func (s limitedStreams) Write(data []byte) (int, error) {
	for step := range slices.Chunk(data, s.bucket.Burst()) {
		if err := s.wait(len(step)); err != nil {
			return 0, err
		}
	}
	return s.stdout.Write(data)
}

func (s limitedStreams) wait(bytes int) error {
	return retry.Sleep(s.ctx, s.bucket.ReserveN(time.Now(), bytes).Delay())
}
