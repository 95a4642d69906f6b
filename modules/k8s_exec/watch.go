package main

import (
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"ferry.kube/internal/ansible"
	"ferry.kube/modules/internal/fanout"
	"ferry.kube/modules/internal/message"
)

// progressInterval is long, as the size of a command's output says little of how far it has come.
const progressInterval = 30 * time.Second

// watcher lets the user follow the task's commands while they run: by progress lines, live_output and output_log.
type watcher struct {
	task      *ansible.Task
	isLive    bool
	log       *ansible.LogFile // nil without output_log
	logPath   string
	namesPods bool
}

func newWatcher(task *ansible.Task, o options) (*watcher, error) {
	w := &watcher{task: task, namesPods: o.IsForSeveral()}
	if task.CheckMode {
		return w, nil
	}
	task.MaskOutput(secretsIn(o.Env)...)
	w.isLive = o.LiveOutput && task.CanShowOutput()
	if o.LiveOutput && !w.isLive && !task.HidesOutput() {
		task.Warn("live_output shows nothing for a task that has async, runs on another host than the controller, " +
			"or runs under a JSON callback. Set output_log, and follow that file with tail -f.")
	}
	if o.OutputLog == nil {
		return w, nil
	}
	w.logPath = *o.OutputLog
	log, err := ansible.OpenLogFile(w.logPath)
	if err != nil {
		return nil, fmt.Errorf("output_log %s cannot be written: %w", w.logPath, err)
	}
	w.log = log
	return w, nil
}

// close only warns. A full disk on this host is no reason to stop a migration, or to call it failed.
func (w *watcher) close() {
	if w.log == nil {
		return
	}
	if err := w.log.Close(); err != nil {
		w.task.Warn(fmt.Sprintf("output_log %s is incomplete, as it could not be written: %v", w.logPath, err))
	}
}

// tee gets a copy of one command's outputs. Its writers never fail.
type tee struct {
	stdout, stderr io.Writer
	// stops are called in the reverse order, as each writer passes its last bytes to one that was made before it.
	stops []func()
}

func (t *tee) stop() {
	for _, stop := range slices.Backward(t.stops) {
		stop()
	}
}

func (t *tee) closeOnStop(writer io.WriteCloser) io.Writer {
	t.stops = append(t.stops, func() { _ = writer.Close() })
	return writer
}

// startTee begins to follow a job's command. The caller must call stop.
func (w *watcher) startTee(job fanout.Job) *tee {
	pod := ""
	if w.namesPods {
		pod = job.Pod
	}
	size := &byteCounter{}
	reporter := job.NewProgressReporter().Every(progressInterval)
	reporter.Set(size.progress)
	result := &tee{stops: []func(){reporter.Stop}}

	var live *liveOutput
	if w.isLive {
		live = startLiveOutput(func(lines []ansible.OutputLine) { w.task.ShowOutput(pod, lines) })
		result.stops = append(result.stops, live.stop)
	}
	writerFor := func(output string) io.Writer {
		var copies []io.Writer
		if live != nil {
			copies = append(copies, live.writer(output))
		}
		if w.log != nil && pod != "" {
			copies = append(copies, result.closeOnStop(&prefixWriter{out: w.log, prefix: pod + ": "}))
		} else if w.log != nil {
			copies = append(copies, w.log)
		}
		if len(copies) == 0 {
			return size
		}
		return io.MultiWriter(size, result.closeOnStop(w.task.MaskingWriter(io.MultiWriter(copies...))))
	}
	result.stdout = writerFor("stdout")
	result.stderr = writerFor("stderr")
	return result
}

// byteCounter counts what is written to it.
type byteCounter struct{ bytes atomic.Int64 }

func (c *byteCounter) Write(data []byte) (int, error) {
	c.bytes.Add(int64(len(data)))
	return len(data), nil
}

func (c *byteCounter) progress() ansible.Progress {
	bytes := c.bytes.Load()
	return ansible.Progress{
		Detail: fmt.Sprintf("the command is running, with %s of output so far", message.Bytes(bytes)),
		Fields: []any{"bytes", bytes},
	}
}
