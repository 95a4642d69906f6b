package host

import (
	"context"
	"maps"
	"sync"
)

// running holds the commands that are under way. A caller does not wait while its command is stopped, and that takes
// some seconds. The next command must not overlap with it.
type running struct {
	mu sync.Mutex
	// contexts has each command's, by a channel that is closed when the command has ended.
	contexts map[chan struct{}]context.Context
}

// add waits for the commands that are being stopped, or until ctx ends. remove must be called after the new command.
func (r *running) add(ctx context.Context) (remove func()) {
	ended := make(chan struct{})
	r.mu.Lock()
	others := maps.Clone(r.contexts)
	r.contexts[ended] = ctx
	r.mu.Unlock()

	for otherEnded, otherCtx := range others {
		if otherCtx.Err() == nil {
			continue
		}
		select {
		case <-otherEnded:
		case <-ctx.Done():
		}
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.contexts, ended)
		close(ended)
	}
}
