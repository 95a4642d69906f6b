// Package transfer is the engine of k8s_cp. Both directions take the same way: observe both sides, plan,
// stage, prove, commit. Until the commit the destination's files are untouched, and the commit renames
// wherever it can. A broken stream goes back to observing, and keeps what is staged.
package transfer

import (
	"context"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
)

// Files up to smallFile travel together in tar archives, which saves the container a process for each.
const smallFile = 1 << 20

// Copier copies to and from one container. In check mode it writes nothing.
type Copier struct {
	Options
	Runner          stream.Runner
	CheckMode, Diff bool
	Log             hclog.Logger
	Warn            func(string)
	// Fate tells whether it is worth trying to reach the container again.
	Fate func(context.Context) target.Fate
	// Volume, if set, names what is mounted at a mount point of the container.
	Volume func(mountPoint string) string
	// Helper, if set, stands in for a container that has no shell.
	Helper HelperFunc

	retry retryPolicy // zero, but for tests
}

// Outcome is what a copy did, or in check mode would do. With an error, only Changed counts.
type Outcome struct {
	Changed bool
	Files   int      // regular files that travelled
	Bytes   int64    // their sizes
	Deleted []string // relative to the copy's root; a directory stands for all that it held
	File    *File    // if the source is not a directory
	Diff    Diff
}

// File describes what a source other than a directory has become.
type File struct {
	Dest     string
	Size     int64
	Mode     uint32
	Checksum string // SHA-256, if it was computed
}
