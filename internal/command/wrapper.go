package command

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ferry.kube/internal/stream"
)

var (
	//go:embed enter.sh
	enterSource string
	//go:embed wrapper.sh
	wrapperSource string
)

// runVariable marks a command's processes, so that stop.sh finds those that detach.
const runVariable = "FERRY_KUBE_RUN"

// backstop is how long after the timeout the wrapper stops the command by itself.
const backstop = 10 * time.Second

var (
	shellName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// Shells refuse to set these, or give them values of their own. The first are our scripts'.
	shellsOwn = regexp.MustCompile(`^(_[a-z]*\d*|BASH.*|DIRSTACK|EPOCH.*|E?UID|FUNCNAME|GROUPS|HISTCMD|IFS|LINENO|(OLD)?PWD|OPTIND|` +
		`PIPESTATUS|PPID|PS\d|S?RANDOM|SECONDS|SHELLOPTS|SHLVL)$`)
)

// wrapper is the client's side of one run of wrapper.sh.
type wrapper struct {
	nonce string
	ready chan struct{} // closed at its greeting
	// exited is closed when the command's first process has ended, and all its output has arrived.
	exited chan struct{}
	// onEnd is called when the command has ended.
	onEnd func()

	greet, exit sync.Once
	pid, leader int
	beats       atomic.Bool

	// These may be read after exited is closed, or the stream has ended.
	refusal  string // why it did not start the command
	finished bool   // the command's first process has ended
	status   int    // its exit code
	flushed  bool   // stdout has arrived up to that point
}

func newWrapper(onEnd func()) *wrapper {
	return &wrapper{nonce: rand.Text(), ready: make(chan struct{}), exited: make(chan struct{}), onEnd: onEnd}
}

func (w *wrapper) argv(command []string) []string {
	return append([]string{"sh", "-c", stream.Compact(enterSource), w.nonce, stream.Compact(wrapperSource)}, command...)
}

func (w *wrapper) hear(note string) {
	switch word, rest, _ := strings.Cut(note, " "); word {
	case "ready":
		w.greet.Do(func() {
			var hasSleep string
			_, _ = fmt.Sscan(rest, &w.pid, &w.leader, &hasSleep) // stop checks the numbers
			w.beats.Store(hasSleep == "yes")
			close(w.ready)
		})
	case "refused":
		w.refusal = rest
	case "ended":
		status, err := strconv.Atoi(rest)
		w.status, w.finished = status, err == nil
		w.onEnd()
	case "flushed":
		w.flushed = true
	}
	if w.finished && w.flushed {
		w.exit.Do(func() { close(w.exited) })
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// settings returns the words that the script reads, in its order.
func (w *wrapper) settings(l launch) string {
	var input, seconds, stopper string
	var byEnv []string
	byShell := []string{runVariable + "=" + w.nonce}
	if l.stdin != nil {
		input = "yes"
	}
	if l.timeout > 0 {
		seconds, stopper = strconv.Itoa(int((l.timeout + backstop).Seconds())), stream.Compact(stopSource)
	}
	for _, name := range slices.Sorted(maps.Keys(l.env)) {
		if pair := name + "=" + l.env[name]; shellName.MatchString(name) && !shellsOwn.MatchString(name) {
			byShell = append(byShell, pair)
		} else {
			byEnv = append(byEnv, pair)
		}
	}
	dir := l.dir
	if dir != "" && !path.IsAbs(dir) {
		dir = "./" + dir // cd would read "-" as an option, and search CDPATH
	}
	var lines strings.Builder
	for _, word := range slices.Concat([]string{input, seconds, stopper}, byEnv, []string{""}, byShell, []string{"", dir}) {
		lines.WriteString(stream.Escape(word) + "\n")
	}
	return lines.String()
}

// refused words the script's refusal as the runtime, or ansible.builtin.command, would.
func (w *wrapper) refused(l launch) error {
	const chdir = "Unable to change directory before execution: chdir %s %s"
	switch w.refusal {
	case "directory":
		return fmt.Errorf(chdir, l.dir, "is not a directory in the container")
	case "entry":
		return fmt.Errorf(chdir, l.dir, "may not be entered by the container's user")
	case "program":
		return fmt.Errorf("exec: %q: executable file not found in $PATH", Program(l.argv))
	case "file":
		return fmt.Errorf("exec: %q: no such file or directory", Program(l.argv))
	case "permission":
		return fmt.Errorf("exec: %q: permission denied", Program(l.argv))
	default:
		return errors.New(`env has a name that sh cannot set; that needs the program env in the container, and a command whose name has no "="`)
	}
}
