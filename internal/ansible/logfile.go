package ansible

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"
)

// logWriteTimeout is how long a log file may hold a task up. A pipe's reader can stop, and a file server hang.
const logWriteTimeout = 5 * time.Second

// This many writes may wait for a file. One of a command's output can be a whole frame of its stream.
const (
	queuedRecords = 1024
	queuedOutput  = 32
)

// LogFile appends on a goroutine of its own, and gives up for good at the first failure. It is safe for concurrent use.
type LogFile struct {
	path   string
	lines  chan []byte
	opened chan struct{}
	ended  chan error // gets the goroutine's error, which is nil after the last line

	mu      sync.Mutex
	failure error
}

// startLogFile does not wait until the file is open.
func startLogFile(path string, queued int) *LogFile {
	l := &LogFile{path: path, lines: make(chan []byte, queued), opened: make(chan struct{}), ended: make(chan error, 1)}
	go func() { l.ended <- withoutPath(l.write()) }()
	return l
}

// OpenLogFile is for a command's output. It creates a missing file with mode 0600.
func OpenLogFile(path string) (*LogFile, error) {
	l := startLogFile(path, queuedOutput)
	select {
	case <-l.opened:
		return l, nil
	case err := <-l.ended:
		return nil, err
	case <-time.After(logWriteTimeout):
		return nil, errStalled
	}
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

var errStalled = fmt.Errorf("it took no more within %v; check what reads or locks it", logWriteTimeout)

// Write never fails. Close tells whether all has reached the file.
func (l *LogFile) Write(data []byte) (int, error) {
	if len(data) > 0 {
		l.add(bytes.Clone(data))
	}
	return len(data), nil
}

func (l *LogFile) add(line []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure != nil {
		return
	}
	select {
	case l.lines <- line:
	case l.failure = <-l.ended:
	case <-time.After(logWriteTimeout):
		l.failure = errStalled
	}
}

// Close returns why the file is incomplete, if it is.
func (l *LogFile) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.lines)
	if l.failure == nil {
		select {
		case l.failure = <-l.ended:
		case <-time.After(logWriteTimeout):
			l.failure = errStalled
		}
	}
	return l.failure
}

func (l *LogFile) write() error {
	if isOwnOutput(l.path) {
		return errors.New("it is the module's own output, which Ansible reads; in a pod, use /proc/1/fd/1")
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOCTTY, 0o600)
	if err != nil {
		return err
	}
	close(l.opened)
	for line := range l.lines {
		// A pipe takes a long line in parts, so all writers lock, the callback plugin too. Where that cannot
		// be done, a single write is the next best thing.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
		_, err = file.Write(line)
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		if err != nil {
			_ = file.Close()
			return err
		}
	}
	return file.Close()
}

// isOwnOutput makes an exception for a module that is a container's command, and so shares the container's log.
func isOwnOutput(path string) bool {
	isModuleOutput := isSameFile(path, "/dev/stdout") || isSameFile(path, "/dev/stderr")
	isContainerLog := isSameFile(path, "/proc/1/fd/1") || isSameFile(path, "/proc/1/fd/2")
	return isModuleOutput && !isContainerLog && !isSameFile(path, os.DevNull)
}

func isSameFile(pathA, pathB string) bool {
	a, errA := os.Stat(pathA)
	b, errB := os.Stat(pathB)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
