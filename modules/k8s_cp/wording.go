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
	warn     func(string)
}

func (w wording) explain(err error) error { return message.Explain(err, w.sentenceFor) }

func (w wording) explainWithRemedy(err error) error {
	return message.WithRemedy(w.explain(err), w.remedyFor)
}

// failure begins a message as kubernetes.core does.
func (w wording) failure(subject string, changed bool, cause error) (ansible.Result, error) {
	result := ansible.Result{"changed": changed}
	if isComparedByPlaybooks(cause) {
		w.warnOfRemedy(cause)
		return result, w.explain(cause)
	}
	err := w.explainWithRemedy(cause)
	if unreadable, ok := errors.AsType[*target.UnreadableError](err); ok {
		result["status"] = unreadable.Status
		result["reason"] = http.StatusText(unreadable.Status)
		return result, err
	}
	failedInContainer := is[*shell.ExitError](err)
	switch {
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
	return is[*target.NoContainerError](err) || is[*target.NotRunningError](err) ||
		is[*fstree.NotFoundError](err) || is[*fstree.UnreadableError](err)
}

// warnOfRemedy gives the help for which a message that playbooks compare has no room.
func (w wording) warnOfRemedy(err error) {
	var state string
	if notRunning, ok := errors.AsType[*target.NotRunningError](err); ok {
		state = fmt.Sprintf("Container %s is not running: %s", notRunning.Container, notRunning.Why)
	}
	w.warn(message.Paragraph(state, message.RemedyFor(err, w.remedyFor)))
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
	case *target.NoContainerError:
		if err.Name == "" {
			return "Pod contains more than 1 container, option 'container' should be set"
		}
		return "Pod has no container " + err.Name
	case *target.NotRunningError:
		return "Pod container " + err.Container + " is not started"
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
		return fmt.Sprintf("delete leaves alone what is mounted in %s: %s", err.Root, fstree.QuotePaths(err.Mounts))
	case *transfer.InterruptedCommitError:
		if !err.DestinationExited {
			return ""
		}
		return fmt.Sprintf("the container exited while the copy was being put in place in %s, so some of it may be "+
			"missing", err.Base)
	case *transfer.OwnerLostWarning:
		return err.Error() + ", as the container does not permit that"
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
