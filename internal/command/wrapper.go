package command

import (
	"context"
	_ "embed"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ferry.kube/internal/shell"
)

//go:embed wrapper.sh
var wrapperSource string

// nonceVariable marks a command's processes, so that stop.sh finds those that detach.
const nonceVariable = "FERRY_KUBE_RUN"

// selfStopDelay is how long after the timeout the wrapper stops the command by itself, in case the client is gone.
const selfStopDelay = 10 * time.Second

// wrapper is the client's side of one run of wrapper.sh, the command's parent shell. Its markers fill the fields in.
type wrapper struct {
	*parentShell
	// onCommandEnd is called when the command's first process has ended.
	onCommandEnd func()

	// exited fires when the command's first process has ended, and all its output has arrived. The next fields may be
	// read from then on, or once the stream has ended.
	exited        *event
	startFailure  string // why the wrapper did not start the command
	commandEnded  bool
	exitCode      int
	stdoutFlushed bool // stdout has arrived up to the command's end
}

func newWrapper(executor Executor, onCommandEnd func()) *wrapper {
	return &wrapper{
		parentShell:  newParentShell(executor, wrapperSource, "sleep"),
		onCommandEnd: onCommandEnd,
		exited:       newEvent(),
	}
}

func (w *wrapper) onMarker(text string) {
	if w.exited.hasFired() { // Another goroutine reads the fields now.
		return
	}
	name, value, _ := strings.Cut(text, " ")
	switch name {
	case "failed":
		w.startFailure = value
	case "ended":
		code, err := strconv.Atoi(value)
		w.exitCode = code
		w.commandEnded = err == nil
		w.onCommandEnd()
	case "flushed":
		w.stdoutFlushed = true
	}
	if w.commandEnded && w.stdoutFlushed {
		w.exited.fire()
	}
}

// stopCommand ends the command and its children. wasRunning says whether any of them ran.
func (w *wrapper) stopCommand(ctx context.Context) (wasRunning bool, err error) {
	if w.readyLine.PID <= 1 || w.leaderPID <= 1 {
		return false, errUnknownProcess
	}
	return w.stopProcesses(ctx, processes{parentPID: w.readyLine.PID, leaderPID: w.leaderPID, tag: w.Nonce})
}

// settings returns the words that the script reads, in its order.
func (w *wrapper) settings(inv invocation) string {
	var hasInput, selfStopAfter, stopScript string
	if inv.stdin != nil {
		hasInput = "yes"
	}
	if inv.timeout > 0 {
		selfStopAfter = strconv.Itoa(int((inv.timeout + selfStopDelay).Seconds()))
		stopScript = shell.Compact(stopSource)
	}
	setByShell, setByEnv := splitVariables(inv.env)
	dir := inv.dir
	if dir != "" && !path.IsAbs(dir) {
		dir = "./" + dir // cd would read "-" as an option, and search CDPATH.
	} else if dir != "" {
		dir = inv.Root + dir
	}
	endOfList := []string{""}
	return shell.EscapeLines(slices.Concat(
		[]string{hasInput, selfStopAfter, stopScript},
		setByEnv, endOfList,
		[]string{nonceVariable + "=" + w.Nonce}, setByShell, endOfList,
		[]string{dir},
	))
}

var (
	shellName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// Shells refuse to set these, or give them values of their own. The first are our scripts'.
	reservedName = regexp.MustCompile(`^(_[a-z]*\d*|BASH.*|DIRSTACK|EPOCH.*|E?UID|FUNCNAME|GROUPS|HISTCMD|IFS|LINENO|` +
		`(OLD)?PWD|OPTIND|PIPESTATUS|PPID|PS\d|S?RANDOM|SECONDS|SHELLOPTS|SHLVL)$`)
)

// splitVariables returns NAME=value for the variables that a shell can export, and for those that need the program env.
func splitVariables(env map[string]string) (setByShell, setByEnv []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pair := name + "=" + env[name]
		if shellName.MatchString(name) && !reservedName.MatchString(name) {
			setByShell = append(setByShell, pair)
		} else {
			setByEnv = append(setByEnv, pair)
		}
	}
	return setByShell, setByEnv
}

// startError says why the wrapper did not start the command.
func (w *wrapper) startError(inv invocation) error {
	switch w.startFailure {
	case "directory":
		return &DirError{Dir: inv.dir}
	case "denied":
		return &DirError{Dir: inv.dir, Denied: true}
	case "program":
		return &ProgramError{Program: Program(inv.argv)}
	case "permission":
		return &ProgramError{Program: Program(inv.argv), Denied: true}
	default:
		return ErrCannotSetEnv
	}
}
