// Package helper reaches a container through a helper: an ephemeral container that shares its processes. The helper
// sees the container's files in /proc, as the root directory of one of those processes.
package helper

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
)

var (
	//go:embed inspect.sh
	inspectSource string
	//go:embed resolve.sh
	resolveSource string
)

const (
	// scriptTimeout ends a script on a file system that hangs.
	scriptTimeout = 2 * time.Minute
	maxAnswerSize = 4 << 20
)

// ErrUnfit means that a helper lacks what it was to bring.
var ErrUnfit = errors.New("the helper's image lacks sh or one of the basic file utilities")

// Dialer connects to the helpers of one container. It serves one goroutine at a time.
type Dialer struct {
	// Start returns a running helper. as, if not nil, is the user that it must run as.
	Start func(ctx context.Context, as *target.User) (stream.Runner, target.Helper, error)
	Log   hclog.Logger

	as *target.User // nil until a guess at the container's user has proved wrong
}

// Access is a running helper, and its way to the container's files.
type Access struct {
	// Runner runs commands in the helper.
	Runner stream.Runner
	// ProcDir is the directory in /proc of the container's first process.
	ProcDir string
	// WorkingDir is that of the process, as the container names it.
	WorkingDir string
	// Denied says why the helper may not reach the container's files, if that is so. WorkingDir is then empty.
	Denied error
}

// Root returns the path by which the helper reaches the container's root directory.
func (a Access) Root() string { return a.ProcDir + "/root" }

// Dial returns a helper that runs as the user of the container's process, as no other may reach its files. A pod does
// not always show who that is, so a first helper may only serve to find that out.
func (d *Dialer) Dial(ctx context.Context) (Access, error) {
	runner, helper, err := d.Start(ctx, d.as)
	if err != nil {
		return Access{}, err
	}
	d.Log.Info("working through a helper", "container", helper.Name)
	first, err := inspect(ctx, runner, helper)
	if err != nil {
		return Access{}, err
	}

	access := Access{Runner: runner, ProcDir: fmt.Sprint("/proc/", first.pid), WorkingDir: first.workingDir}
	if first.workingDir != "" {
		return access, nil
	}
	if d.as == nil && first.owner != first.helperOwner {
		d.as = &target.User{UID: int64(first.owner.UID), GID: int64(first.owner.GID)}
		return d.Dial(ctx)
	}
	access.Denied = fmt.Errorf("the helper %s may not look at the container's files, although it has the same user; "+
		"the container's process has gained privileges, or a security policy forbids it", helper.Name)
	return access, nil
}

// process is the container's first process, as a helper sees it.
type process struct {
	pid                int
	workingDir         string // "" if the helper may not reach its files
	owner, helperOwner fstree.Owner
}

// inspect also tells the helper that it is in use.
func inspect(ctx context.Context, runner stream.Runner, helper target.Helper) (process, error) {
	answers, err := ask(ctx, runner, inspectSource, 4, helper.MountMarker, target.HelperKeepAliveFile)
	if err != nil {
		return process{}, err
	}
	pid, pidErr := strconv.Atoi(answers[0])
	helperUser, _ := fstree.ParseProcStatus(answers[1]) // if it cannot be read, root is assumed
	user, isKnown := fstree.ParseProcStatus(answers[2])
	if pidErr != nil || !isKnown {
		return process{}, fmt.Errorf("the helper %s does not see the container's processes; "+
			"the node's runtime may not support that", helper.Name)
	}
	workingDir := strings.TrimSuffix(answers[3], "\n")
	return process{pid: pid, workingDir: workingDir, owner: user.Owner, helperOwner: helperUser.Owner}, nil
}

// Resolve follows the links in a path of the container, so that the helper finds it below Root. The kernel would
// resolve an absolute link from the helper's own root. A relative path starts at WorkingDir.
func (a Access) Resolve(ctx context.Context, path string) (string, error) {
	if a.Denied != nil {
		return "", a.Denied
	}
	if !strings.HasPrefix(path, "/") {
		path = a.WorkingDir + "/" + path
	}
	answers, err := ask(ctx, a.Runner, resolveSource, 1, a.Root(), path)
	if err != nil {
		return "", err
	}
	if answers[0] == "" {
		return "", fmt.Errorf("%s has too many levels of symbolic links", path)
	}
	return answers[0], nil
}

// ask runs a script that prints a NUL, and then count answers that each end with a NUL.
func ask(ctx context.Context, runner stream.Runner, script string, count int, args ...string) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, scriptTimeout,
		fmt.Errorf("the helper did not answer within %v; check the container's file systems", scriptTimeout))
	defer cancel()
	stdout := &stream.FirstBytes{Limit: maxAnswerSize}
	streams := stream.Streams{Stdout: stdout, Stderr: stream.NewStderrExcerpt(), Repeatable: true}
	_, err := runner.Run(ctx, append([]string{"sh", "-c", shell.Compact(script), "sh"}, args...), streams)
	if err != nil && !stream.Lacks(err, "sh") {
		return nil, err
	}
	parts := strings.Split(stdout.String(), "\x00")
	if len(parts) != count+2 {
		return nil, ErrUnfit
	}
	return parts[1 : count+1], nil
}
