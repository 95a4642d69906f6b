package main

import (
	"cmp"
	"slices"
	"sync"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/ansible"
)

// showInterval and the action plugin's poll together stay well below a second.
const showInterval = 200 * time.Millisecond

// liveOutput shows the lines of a command's outputs on a goroutine of its own. So a slow screen never holds the
// command up.
type liveOutput struct {
	show    func([]ansible.OutputLine)
	stopped chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	queues []*lineQueue // one for each output, so that a flood on one does not hide the other
	writes int
}

func startLiveOutput(show func([]ansible.OutputLine)) *liveOutput {
	l := &liveOutput{show: show, stopped: make(chan struct{})}
	l.running.Go(func() {
		defer utilruntime.HandleCrash()
		for {
			select {
			case <-time.After(showInterval):
				l.showLatest()
			case <-l.stopped:
				return
			}
		}
	})
	return l
}

// writer returns the writer for the output of that name.
func (l *liveOutput) writer(output string) liveWriter {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := newLineQueue(output)
	l.queues = append(l.queues, queue)
	return liveWriter{live: l, queue: queue}
}

type liveWriter struct {
	live  *liveOutput
	queue *lineQueue
}

func (w liveWriter) Write(data []byte) (int, error) {
	w.live.mu.Lock()
	defer w.live.mu.Unlock()
	w.live.writes++
	w.queue.add(data, w.live.writes)
	return len(data), nil
}

// stop shows the last lines. It comes after the last write.
func (l *liveOutput) stop() {
	close(l.stopped)
	l.running.Wait()
	for _, queue := range l.queues {
		queue.end()
	}
	l.showLatest()
}

func (l *liveOutput) showLatest() {
	var taken []queuedLine
	l.mu.Lock()
	for _, queue := range l.queues {
		taken = append(taken, queue.take()...)
	}
	l.mu.Unlock()
	if len(taken) == 0 {
		return
	}

	slices.SortStableFunc(taken, func(a, b queuedLine) int { return cmp.Compare(a.write, b.write) })
	lines := make([]ansible.OutputLine, len(taken))
	for i, line := range taken {
		lines[i] = line.OutputLine
	}
	l.show(lines)
}
