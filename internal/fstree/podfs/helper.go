package podfs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
)

// HelperFunc returns a running helper for the container. as, if not nil, is the user that it must run as.
type HelperFunc func(ctx context.Context, as *target.User) (stream.Runner, target.Helper, error)

// ErrUnfitHelper means that a helper lacks what it was to bring.
var ErrUnfitHelper = errors.New("the helper's image lacks sh or one of the basic file utilities")

// connectThroughHelper starts the script in a helper. Only the user of the container's process may reach its files,
// and a pod does not always show who that is. So a first helper may only serve to find that out.
func (f *FS) connectThroughHelper(ctx context.Context) error {
	runner, helper, err := f.config.Helper(ctx, f.dialer.helperAs)
	if err != nil {
		return err
	}
	f.config.Log.Info("working through a helper", "container", helper.Name)
	err = f.startSession(ctx, runner)
	if stream.Lacks(err, "sh") || (err == nil && !f.hasRequiredPrograms()) {
		return ErrUnfitHelper
	}
	if err != nil {
		return err
	}

	f.procRoot = nil
	process, err := f.findProcess(helper)
	if err != nil {
		return err
	}
	if process.workingDir != "" {
		f.procRoot = newProcRoot(process.procDir, process.workingDir)
		return f.chdirThroughProc(".")
	}

	f.quit()
	if f.dialer.helperAs != nil || process.user.Owner == process.helperUser.Owner {
		return fmt.Errorf("the helper %s may not look at the container's files, although it has the same user; "+
			"the container's process has gained privileges, or a security policy forbids it", helper.Name)
	}
	f.dialer.helperAs = &target.User{UID: int64(process.user.UID), GID: int64(process.user.GID)}
	return f.connectThroughHelper(ctx)
}

// containerProcess is the container's first process, as a helper sees it.
type containerProcess struct {
	procDir          string // its directory in /proc
	workingDir       string // "" if the helper may not reach its files
	user, helperUser fstree.User
}

// findProcess also tells the helper that it is in use.
func (f *FS) findProcess(helper target.Helper) (containerProcess, error) {
	var process containerProcess
	var pids []int
	readPIDs := func(output string) {
		for word := range strings.FieldsSeq(output) {
			if pid, err := strconv.Atoi(word); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	err := f.do(
		queryOwnUser(&process.helperUser),
		optional("overwrite", "/proc/self/stat", target.HelperKeepAliveFile),
		query(maxSystemFile, readPIDs, "pids_with_mount", helper.MountMarker))
	if err != nil {
		return process, err
	}
	if len(pids) == 0 {
		return process, fmt.Errorf("the helper %s does not see the container's processes; "+
			"the node's runtime may not support that", helper.Name)
	}

	process.procDir = fmt.Sprint("/proc/", slices.Min(pids))
	err = f.do(
		queryUser(&process.user, process.procDir),
		queryPath(func(dir string) { process.workingDir = dir }, "readlink", process.procDir+"/cwd"))
	return process, err
}
