package ansible

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// logWriteTimeout is how long a log file may hold a task up. A pipe's reader can stop, and a file server hang.
const logWriteTimeout = 5 * time.Second

// logFile appends lines on a goroutine of its own, and gives up for good at the first failure.
type logFile struct {
	path    string
	lines   chan []byte
	ended   chan error // gets the goroutine's error, which is nil after the last line
	failure error
}

func openLogFile(path string) *logFile {
	l := &logFile{path: path, lines: make(chan []byte, 1024), ended: make(chan error, 1)}
	go func() { l.ended <- l.write() }()
	return l
}

var errStalled = fmt.Errorf("it took no more within %v; check what reads or locks it", logWriteTimeout)

func (l *logFile) add(line []byte) {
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

func (l *logFile) close() error {
	close(l.lines)
	if l.failure == nil {
		select {
		case l.failure = <-l.ended:
		case <-time.After(logWriteTimeout):
			l.failure = errStalled
		}
	}
	if l.failure == nil {
		return nil
	}
	cause := l.failure
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathErr.Err
	}
	return fmt.Errorf("The log file %s (log_file or FERRY_LOG_FILE) cannot be written: %w", l.path, cause)
}

func (l *logFile) write() error {
	if isOwnOutput(l.path) {
		return errors.New("it is the module's own output, which Ansible reads; in a pod, use /proc/1/fd/1")
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOCTTY, 0o600)
	if err != nil {
		return err
	}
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
