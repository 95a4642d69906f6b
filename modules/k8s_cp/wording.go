package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/podfs"
	"ferry.kube/internal/shell"
	"ferry.kube/internal/target"
	"ferry.kube/internal/transfer"
	"ferry.kube/internal/transfer/plan"
	"ferry.kube/internal/transfer/scan"
	"ferry.kube/modules/internal/message"
)

// wording turns the errors and events of a copy into the module's sentences.
type wording struct {
	isDownload bool
	// volumeAt names what is mounted at a mount point of the container.
	volumeAt func(mountPoint string) string
}

func (w wording) all() []message.Wording { return []message.Wording{w.sentenceFor, withWayOut} }

func (w wording) explain(err error) error { return message.Explain(err, w.all()...) }

// failure begins a message as kubernetes.core does.
func (w wording) failure(subject string, changed bool, cause error) (ansible.Result, error) {
	result, err := ansible.Result{"changed": changed}, w.explain(cause)
	if unreadable, ok := errors.AsType[*target.UnreadableError](err); ok {
		result["status"] = unreadable.Status
		result["reason"] = http.StatusText(unreadable.Status)
		return result, err
	}
	failedInContainer := is[*shell.ExitError](err)
	switch {
	case isComparedByPlaybooks(err):
		return result, err
	case w.isDownload && failedInContainer:
		return result, fmt.Errorf("Failed to copy file from Pod: %w", err)
	case !w.isDownload && (failedInContainer || is[*plan.ReadOnlyError](err)):
		return result, fmt.Errorf("Failed to copy local file/directory into Pod due to: %w", err)
	default:
		return result, fmt.Errorf("Failed to copy object due to: %s: %w", subject, err)
	}
}

// isComparedByPlaybooks holds for the failures whose whole text is kubernetes.core's, so nothing may be added to it.
func isComparedByPlaybooks(err error) bool {
	if unnamed, ok := errors.AsType[*plan.UnnamedSourceError](err); ok {
		return unnamed.Exists
	}
	return is[target.UnusableError](err) || is[*fstree.NotFoundError](err) || is[*fstree.UnreadableError](err)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// sentenceFor is the message.Wording for the errors whose whole text is the module's.
//
//nolint:errorlint // a Wording looks at one error of the chain
func (w wording) sentenceFor(err error) string {
	switch err {
	case podfs.ErrUnfitHelper:
		return "helper_image must have sh and the basic file utilities, as busybox does"
	case transfer.ErrUnconfirmedCommit:
		return "the container exited cleanly as the copy was put in place, so that last step went unconfirmed"
	}
	switch err := err.(type) {
	case *fstree.NotFoundError:
		if w.isDownload {
			return err.Path + " does not exist in remote pod filesystem"
		}
		return err.Path + " does not exist in local filesystem"
	case *plan.UnnamedSourceError:
		if err.Exists {
			return "When content is specified, remote path should not be an existing directory"
		}
		return fmt.Sprintf("content needs a file's name, and %s/ names a directory", err.Dir)
	case *plan.ReadOnlyError:
		if w.isDownload {
			return ""
		}
		return err.OnVolume(w.volumeAt(err.MountPoint))
	case *scan.DeleteInRootError:
		return fmt.Sprintf("delete refuses the destination %s, which is the root directory", err.Path)
	case *scan.MountsKeptWarning:
		return fmt.Sprintf("delete leaves alone what is mounted in %s: %s; exclude that to do without this warning",
			err.Root, fstree.QuotePaths(err.Mounts))
	case *transfer.InterruptedCommitError:
		if !err.DestinationExited {
			return ""
		}
		return fmt.Sprintf("the container exited while the copy was being put in place in %s, so some of it may be "+
			"missing; have it wait for a file that a later task copies", err.Base)
	case *transfer.LocatedError:
		return w.withLocation(err)
	case *transfer.UnreachableError:
		return (&transfer.UnreachableError{Failure: w.explain(err.Failure), Cause: w.explain(err.Cause)}).Error()
	default:
		return ""
	}
}

// withLocation names the base for an error of the destination, whose own paths are relative to that.
func (w wording) withLocation(err *transfer.LocatedError) string {
	root, base := shell.Shorten(err.Placement.RootPath()), err.Placement.Base
	switch {
	case w.isDownload && is[*fs.PathError](err):
		return fmt.Sprintf("copying to %s, in the local directory %s: %v", root, base, err)
	case !w.isDownload && is[*shell.ExitError](err):
		return fmt.Sprintf("copying to %s, in %s: %v", root, base, err)
	default:
		return ""
	}
}

// withWayOut is the message.Wording that adds to an engine's text what the user can do.
func withWayOut(err error) string {
	if wayOut := wayOutOf(err); wayOut != "" {
		return err.Error() + wayOut
	}
	return ""
}

//nolint:errorlint // a Wording looks at one error of the chain
func wayOutOf(err error) string {
	switch err {
	case fstree.ErrTooManyEntries:
		return "; copy it in parts, or exclude some"
	case transfer.ErrAttrIgnored:
		return "; leave the option out"
	case transfer.ErrConcurrentWrite:
		return "; stop that, and run the task again"
	}
	switch err := err.(type) {
	case *fstree.ChangedError:
		return "; stop what writes it, copy a snapshot, or exclude it"
	case *fstree.EndlessFileError:
		return "; exclude it"
	case *podfs.NoShellError:
		return "; set helper_image to reach it through an ephemeral container"
	case *shell.ExitError:
		if err.ProgramNotFound() {
			return "; a copy needs the basic file utilities in the container, or else helper_image"
		}
	case *plan.ConflictError:
		if err.DeleteWouldHelp {
			return ", or set delete"
		}
	case *plan.UnsearchableError:
		return ", or set force"
	case *scan.UnfollowableLinkError:
		return "; exclude it, or turn follow off"
	case *scan.NameCollisionError:
		return "; rename or exclude one, or copy to another file system"
	case *scan.NestedCopyWarning:
		return "; to update it in place, end the source with a trailing slash or set contents_only"
	case *transfer.OwnerLostWarning:
		return ", as the container does not permit that; " +
			"set no_preserve to use the container's user without this warning"
	case *transfer.DestinationMovedError:
		return "; run the task again"
	case *transfer.SourceRemovedError:
		return "; run the task again when it is at rest"
	case *transfer.InterruptedCommitError:
		return "; run the task again"
	}
	return ""
}
