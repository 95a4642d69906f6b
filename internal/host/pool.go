package host

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/command"
	"ferry.kube/internal/target"
)

// keptStream is a kept shell in one container.
type keptStream struct {
	shell         *command.KeptShell
	container     target.Container
	lastCommandAt time.Time // when that started
	idleTimer     *time.Timer
}

// pool holds the streams that no command uses, and closes them in the background.
type pool struct {
	persist time.Duration
	log     hclog.Logger

	mu   sync.Mutex
	idle []*keptStream // the last was used last
	// unclosed are those whose container could not be reached. Their shells may still be there.
	unclosed []*keptStream
	isClosed bool
	closing  int       // how many streams are being closed
	changed  sync.Cond // of closing
}

func newPool(persist time.Duration, log hclog.Logger) *pool {
	p := &pool{persist: persist, log: log}
	p.changed.L = &p.mu
	return p
}

// take returns the stream that was used last, or nil.
func (p *pool) take() *keptStream {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	kept := p.idle[len(p.idle)-1]
	p.removeIdle(kept)
	return kept
}

// put takes a stream back after a command.
func (p *pool) put(kept *keptStream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed || p.persist == 0 || !kept.shell.IsUsable() {
		p.startClosing(kept)
		return
	}
	p.idle = append(p.idle, kept)
	kept.idleTimer = time.AfterFunc(p.persist, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if slices.Contains(p.idle, kept) {
			p.removeIdle(kept)
			p.startClosing(kept)
		}
	})
}

// discard closes a stream that was taken.
func (p *pool) discard(kept *keptStream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.startClosing(kept)
}

// retryClosing makes another attempt for each stream that could not be closed.
func (p *pool) retryClosing() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, kept := range p.unclosed {
		p.startClosing(kept)
	}
	p.unclosed = nil
}

// close waits until all streams that are not in use have been closed. It keeps none from then on.
func (p *pool) close() {
	p.retryClosing()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isClosed = true
	for _, kept := range slices.Clone(p.idle) {
		p.removeIdle(kept)
		p.startClosing(kept)
	}
	for p.closing > 0 {
		p.changed.Wait()
	}
}

// removeIdle needs p.mu.
func (p *pool) removeIdle(kept *keptStream) {
	kept.idleTimer.Stop()
	p.idle = slices.DeleteFunc(p.idle, func(other *keptStream) bool { return other == kept })
}

// startClosing needs p.mu.
func (p *pool) startClosing(kept *keptStream) {
	p.closing++
	go func() {
		defer utilruntime.HandleCrash()
		ctx := context.Background() // Both calls have a time limit of their own.
		err := kept.shell.Close(ctx)
		mayBeLeft := err != nil && kept.container.CurrentState(ctx) == target.MayRun
		if mayBeLeft {
			p.log.Warn("the shell of a kept stream could not be ended", "pod", kept.container.Pod, "error", err)
		}

		p.mu.Lock()
		defer p.mu.Unlock()
		if mayBeLeft {
			p.unclosed = append(p.unclosed, kept)
		}
		p.closing--
		p.changed.Broadcast()
	}()
}
