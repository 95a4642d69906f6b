package command

import "sync"

// event is something that happens once, and that other goroutines can wait for.
type event struct {
	once sync.Once
	done chan struct{}
}

func newEvent() *event { return &event{done: make(chan struct{})} }

func (e *event) fire() { e.once.Do(func() { close(e.done) }) }

func (e *event) hasFired() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}
