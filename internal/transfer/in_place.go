package transfer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/retry"
	"ferry.kube/internal/transfer/plan"
)

// overwriteInPlace is for a file that no rename can replace. It is not atomic, so the record names the file meanwhile.
func (c committer) overwriteInPlace(it *item) error {
	fullPath := c.destDir.FullPath(it.Want.Path)
	c.record.clearLastStep()
	if err := c.destDir.TryOpen([]string{it.Want.Path}); err != nil {
		return fmt.Errorf("%s can be neither replaced nor written: %w", fullPath, err)
	}

	// A mode that is meant to hide the new content must be there before it.
	it.Want = c.attrs.options.InPlace(it.Want, it.Have)
	withoutTime := it.Want
	withoutTime.ModTime = time.Time{}
	if err := c.setAttrsInPlace(withoutTime, it.Have); err != nil {
		return err
	}

	c.record.changed = true
	c.record.tornFile = fullPath
	c.record.leftovers = append(c.record.leftovers, it.stagePath)
	if err := c.destDir.overwriteUntilIntact(it); err != nil {
		return err
	}
	c.record.tornFile = ""
	c.options.Warn(fmt.Errorf("%s cannot be replaced, as it is mounted on its own or its directory is read-only; "+
		"it was written in place, which is not atomic, and keeps its mode and owner unless they are asked for",
		fullPath))
	if it.Want.ModTime.IsZero() {
		return nil
	}
	return c.setAttrsInPlace(it.Want, withoutTime)
}

func (c committer) setAttrsInPlace(want, have fstree.Entry) error {
	existing := newItem(plan.Step{Action: plan.SetAttrs, Want: want, Have: have})
	return c.setAttrs(appendIfNeeded(nil, attrChange{item: existing, have: have, want: want, isLast: true}))
}

// overwriteUntilIntact reads the file back, as two copies that write it at once leave a mix. The one that ends last
// sees that, and writes it again.
func (d *destDir) overwriteUntilIntact(it *item) error {
	var lastWrite time.Duration
	policy := retry.Policy{
		MaxAttempts: 5,
		// The delay is random, and about as long as a write, or the two would meet again.
		Backoff: func(attempt int, _ time.Duration) time.Duration {
			return rand.N(min(time.Duration(attempt)*lastWrite, 2*time.Second) + 1)
		},
	}
	// The tree's own calls stop with the copy.
	err := policy.Poll(context.Background(), func() (bool, error) {
		began := time.Now()
		if err := d.Overwrite(it.stagePath, it.Want.Path); err != nil {
			return false, err
		}
		mixed, err := d.isMixed(it)
		lastWrite = time.Since(began)
		return !mixed, err
	})
	if errors.Is(err, retry.ErrExhausted) {
		return ErrConcurrentWrite
	}
	return err
}

// isMixed reports whether a file differs from its stage. That holds only for one that can be read, and keeps what is
// written to it. A setting in /proc or /sys does not.
func (d *destDir) isMixed(it *item) (bool, error) {
	want := it.Want
	digests := map[string]string{}
	files := []fstree.Extent{{Path: it.stagePath, Size: want.Size}, {Path: want.Path, Size: want.Size}}
	err := d.Digests(files, func(path, digest string) { digests[path] = digest })
	if err != nil || digests[want.Path] == "" || digests[want.Path] == digests[it.stagePath] {
		return false, err
	}
	found, err := d.Stat([]string{want.Path}, false)
	if err != nil {
		return false, err
	}
	size := found[0].Size
	isSetting := fstree.MayMisreportSize(it.Have.Size) && size == it.Have.Size && size != want.Size
	return !isSetting, nil
}
