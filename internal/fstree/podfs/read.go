package podfs

import (
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
)

// ReadHeads implements fstree.Reader.
func (f *FS) ReadHeads(paths []string, limit int64) (map[string]string, error) {
	heads := map[string]string{}
	requests := make([]shell.Request, len(paths))
	for i, name := range paths {
		store := func(head string) { heads[name] = head }
		requests[i] = query(limit, store, "read_range", f.operand(name), "0", decimal(limit))
	}
	return heads, f.do(requests...)
}

// hashingTime allows for 1 MiB a second. Hashing is silent, and must not pass for a hung file system.
func hashingTime(size int64) time.Duration { return time.Duration(min(size>>20, 1<<20)) * time.Second }

// minParallelHashing is the size of all files from which a second sha256sum saves more time than its start takes.
const minParallelHashing = 4 << 20

// Digests implements fstree.Reader.
func (f *FS) Digests(files []fstree.Extent, found func(path, digest string)) error {
	var requests []shell.Request
	var operands []string
	pathsByOperand := map[string][]string{} // those without a digest yet. Through a helper, two paths can be one.
	var extraTimeout time.Duration
	var totalSize int64
	for _, file := range files {
		totalSize += file.Size
		extraTimeout += hashingTime(file.Size)
		operand := f.operand(file.Path)
		// Each sha256sum has its own way to print such a name.
		isChangedInOutput := strings.ContainsAny(operand, "\\\r\n") || !utf8.ValidString(operand)
		if file.IsPrefix || isChangedInOutput || !f.session.Has("sha256sum") {
			requests = append(requests, f.digestRequest(file, found))
			continue
		}
		if pathsByOperand[operand] == nil {
			operands = append(operands, operand)
		}
		pathsByOperand[operand] = append(pathsByOperand[operand], file.Path)
	}

	batch := optional("sha256sum")
	if totalSize >= minParallelHashing {
		batch = optional("digests_in_parallel")
	}
	batch.OnOutput = func(output io.Reader) error {
		return parseDigests(output, func(operand, digest string) {
			for _, name := range pathsByOperand[operand] {
				found(name, digest)
			}
			delete(pathsByOperand, operand)
		})
	}
	if err := f.doHashing(extraTimeout, append(requests, shell.Batches(batch, operands)...)); err != nil {
		return err
	}

	// uutils' sha256sum stops at a file that it cannot open, and so leaves out others.
	missed := slices.DeleteFunc(operands, func(operand string) bool { return pathsByOperand[operand] == nil })
	batch.Words = []string{"digests_one_by_one"}
	return f.doHashing(extraTimeout, shell.Batches(batch, missed))
}

func (f *FS) doHashing(extraTimeout time.Duration, requests []shell.Request) error {
	for i := range requests {
		requests[i].ExtraTimeout = extraTimeout
	}
	return f.do(requests...)
}

// digestRequest is for one file. If the container cannot hash it, the content is hashed here.
func (f *FS) digestRequest(file fstree.Extent, found func(path, digest string)) shell.Request {
	request := optional(catWords(f.operand(file.Path))...)
	if file.IsPrefix {
		request = optional("read_range", f.operand(file.Path), "0", decimal(file.Size))
	}
	request.Window = shell.BatchWindow

	var digest string
	if f.session.Has("sha256sum") {
		request.Words = append([]string{"piped", "sha256sum"}, request.Words...)
		request.OnOutput = func(output io.Reader) error {
			return parseDigests(output, func(_, printed string) { digest = printed })
		}
	} else {
		request.OnOutput = func(output io.Reader) (err error) {
			digest, err = fstree.Digest(io.LimitReader(output, file.Size+fstree.MaxUnlistedSize))
			return err
		}
	}
	request.OnSuccess = func(time.Duration) error {
		found(file.Path, digest)
		return nil
	}
	return request
}
