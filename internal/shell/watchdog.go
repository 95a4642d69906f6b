package shell

import (
	"sync"
	"time"
)

// watchdog calls a function if, while it is started, nothing is written to it for too long.
type watchdog struct {
	mu      sync.Mutex
	timer   *time.Timer
	timeout time.Duration // 0 while it is stopped
}

func newWatchdog(onTimeout func()) *watchdog {
	w := &watchdog{timer: time.AfterFunc(stallTimeout, onTimeout)}
	w.stop()
	return w
}

func (w *watchdog) start(timeout time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timeout = timeout
	w.timer.Reset(timeout)
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timeout = 0
	w.timer.Stop()
}

func (w *watchdog) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timeout > 0 {
		w.timer.Reset(w.timeout)
	}
	return len(data), nil
}
