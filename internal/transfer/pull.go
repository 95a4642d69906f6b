package transfer

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// Pull copies remotePath out of the container.
func (c Copier) Pull(ctx context.Context, remotePath, localPath string) (changed bool, err error) {
	remote, err := openRemote(ctx, c.Runner)
	if err != nil {
		return false, err
	}
	local := &localFS{}
	d := &delivery{dest: local, warn: c.Warn}
	err = c.pull(remote, local, d, remotePath, localPath)
	if sweepErr := remote.close(ctx, false); sweepErr != nil && err != nil {
		c.warnOfLeftovers(remote, sweepErr)
	}
	return d.changed, errors.Join(err, local.close(err != nil))
}

func (c Copier) pull(remote *remoteFS, local *localFS, d *delivery, remotePath, localPath string) error {
	source, from, err := c.listRemote(remote, remotePath)
	if err != nil {
		return err
	}
	to := parsePath(localPath)
	if target, err := filepath.EvalSymlinks(to.path); err == nil {
		to.path = target // a link that the user names is followed, and not replaced
	}
	umask := syscall.Umask(0o077) // it can only be read by setting it
	syscall.Umask(umask)
	if d.plan, err = survey(local, source, from, to, downloadPolicy(c.NoPreserve, uint32(umask)), c.Warn); err != nil {
		return err
	}
	err = c.execute(d, func(files []*step) error {
		if !from.isDirectory {
			files[0].source = parsePath(remotePath).path
		}
		return download(remote.shell, local, files)
	})
	if _, isLocal := errors.AsType[*fs.PathError](err); isLocal {
		return fmt.Errorf("in the local directory %s: %w", d.plan.base, err)
	}
	return err
}

// listRemote follows a source that is a link, and leaves the shell in a source directory.
func (c Copier) listRemote(remote *remoteFS, written string) (manifest, origin, error) {
	at := parsePath(written)
	listing, err := remote.stat([]string{at.path}, true)
	if err != nil {
		return nil, origin{}, err
	}
	root := &listing[0]
	from := origin{name: path.Base(at.path), isDirectory: root.kind == directory, contentsOnly: at.directory || c.ContentsOnly}
	switch {
	case remote.unseen != nil && strings.HasSuffix(remote.unseen.text, "Permission denied"):
		return nil, from, remote.unseen
	case root.kind == missing || (at.directory && !from.isDirectory):
		return nil, from, RefusedError(written + " does not exist in remote pod filesystem")
	}
	root.path = "."
	if from.isDirectory {
		if err := remote.enter(at.path, false); err != nil {
			return nil, from, err
		}
		if listing, err = remote.list([]string{"."}); err != nil {
			return nil, from, err
		}
	}
	source, err := newManifest(listing, written, c.Warn)
	if err != nil {
		return nil, from, err
	}
	return source, from, readLinks(remote.shell, source)
}

func readLinks(from *shell, source manifest) error {
	var requests []request
	for i, e := range source {
		if e.kind == link {
			requests = append(requests, request{words: []string{"readlink", operand(e.path)}, output: func(r io.Reader) error {
				target, err := readShort(r)
				source[i].target = strings.TrimSuffix(target, "\n")
				return err
			}})
		}
	}
	return from.do(requests...)
}

// download has tar fetch the small files, and then cat all that is still missing. So whatever tar stumbles
// over, such as a hard link or a file that grows, is either fetched after all or fails with a precise reason.
func download(from *shell, to *localFS, files []*step) error {
	received := map[*step]bool{}
	if from.has("tar") && len(files) > 1 {
		if err := downloadArchives(from, to, files, received); err != nil {
			return err
		}
	}
	return from.exchange(func(yield func(request, error) bool) {
		for _, s := range files {
			fetch := request{words: []string{"cat", operand(s.source)}, output: func(r io.Reader) error {
				if err := to.remove([]string{s.staged}); err != nil {
					return err
				}
				return to.create(s, r)
			}}
			if !received[s] && !yield(fetch, nil) {
				return
			}
		}
	})
}

func downloadArchives(from *shell, to *localFS, files []*step, received map[*step]bool) error {
	var names []string
	awaited := map[string]*step{}
	for _, s := range files {
		// tar believes the size 0 of a file in /proc, and GNU tar reads a backslash as an escape.
		if s.size > 0 && s.size <= smallFile && !strings.Contains(s.source, `\`) {
			names, awaited[s.source] = append(names, s.source), s
		}
	}
	var batch []*step // the files of the archive that is being read
	unpack := func(r io.Reader) error {
		batch = nil
		for archive := tar.NewReader(r); ; {
			// A damaged archive is as good as a short one, and a lost stream is reported by the next read.
			header, err := archive.Next()
			if err != nil {
				return nil //nolint:nilerr // see above
			}
			// A name in the archive only selects among the planned files; it is never a path to write to.
			name := strings.TrimPrefix(header.Name, "./")
			s := awaited[name]
			if s == nil || header.Typeflag != tar.TypeReg {
				continue
			}
			delete(awaited, name)
			if err := to.create(s, archive); errors.Is(err, io.ErrUnexpectedEOF) {
				return nil
			} else if err != nil {
				return err
			}
			received[s], batch = true, append(batch, s)
		}
	}
	distrust := func(*ContainerError) { // tar pads a file that shrank, and only its status tells
		for _, s := range batch {
			delete(received, s)
		}
	}
	return from.do(batches(request{words: []string{"tar", "-cf", "-"}, output: unpack, declined: distrust}, names)...)
}
