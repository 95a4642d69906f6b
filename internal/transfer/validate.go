package transfer

import (
	"cmp"
	"context"
	"path"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/scan"
)

// StagedFile is a new file that waits for the commit, with its final mode and owner.
type StagedFile struct {
	// Path is absolute wherever the destination can tell its directory. It is as the destination's programs name it.
	Path string
	// Dest is where it will be, as the user would write that.
	Dest string
}

// checkValidatable comes before the comparison, so that a dry run and a repeated copy fail too.
func (c *copier) checkValidatable(source scan.Listing) error {
	if kind := source.Entries[0].Kind; c.options.Validate != nil && kind != fstree.File {
		return &NotValidatableError{Path: c.src.Path, Kind: kind}
	}
	return nil
}

// validate asks the caller about the staged file, if there is one. What is then put in place must still be the copy
// that was verified.
func (c *copier) validate(ctx context.Context, dest fstree.Info) error {
	file := c.summary.root
	if c.options.Validate == nil || !file.Transfers(fstree.File) {
		return nil
	}
	c.options.OnProgress(Progress{Phase: Validating})
	staged := StagedFile{Path: file.stagePath, Dest: c.destDir.FullPath(file.Want.Path)}
	if !path.IsAbs(staged.Path) {
		staged.Path = fstree.Join(cmp.Or(dest.WorkingDir, c.destDir.Base), staged.Path)
	}

	before, err := c.destDir.Stat([]string{file.stagePath}, false)
	if err != nil {
		return err
	}
	if err := c.options.Validate(ctx, staged); err != nil {
		return err
	}
	after, err := c.destDir.Stat([]string{file.stagePath}, false)
	if err != nil {
		return err
	}
	if after[0].Stamp() != before[0].Stamp() {
		return &ChangedByValidationError{Path: staged.Dest}
	}
	return nil
}
