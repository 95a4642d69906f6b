package podfs

import (
	"crypto/rand"
	"io"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
)

// TimeRoundTrip implements fstree.Remote.
func (f *FS) TimeRoundTrip() (time.Duration, error) {
	if err := f.session.Flush(); err != nil {
		return 0, f.treeError(err)
	}
	return f.time(shell.Request{Words: []string{":"}, InMainShell: true})
}

// TimeLink implements fstree.Remote. The bytes are random, as a tunnel may compress.
func (f *FS) TimeLink(bytes int64, direction fstree.Direction) (time.Duration, error) {
	if direction == fstree.Download {
		return f.time(optional("read_range", "/dev/urandom", "0", decimal(bytes)))
	}
	request := command("discard", decimal(bytes))
	request.Payload = io.LimitReader(rand.Reader, bytes)
	return f.time(request)
}

// TimeHashing implements fstree.Remote.
func (f *FS) TimeHashing(bytes int64) (time.Duration, error) {
	return f.time(optional("piped", "sha256sum", "read_range", "/dev/zero", "0", decimal(bytes)))
}

// BandwidthLimit implements fstree.Remote.
func (f *FS) BandwidthLimit() int64 { return f.config.Limiter.BytesPerSecond() }

func (f *FS) time(request shell.Request) (time.Duration, error) {
	began := time.Now()
	err := f.do(request)
	return time.Since(began), err
}
