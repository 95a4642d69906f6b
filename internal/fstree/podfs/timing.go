package podfs

import (
	"crypto/rand"
	"io"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
)

// TimeLink implements fstree.Remote. The bytes are random, as a tunnel may compress.
func (f *FS) TimeLink(bytes int64, direction fstree.Direction) (took, roundTrip time.Duration, err error) {
	request := optional("read_range", "/dev/urandom", "0", decimal(bytes))
	if direction == fstree.Upload {
		request = command("discard", decimal(bytes))
		request.Payload = io.LimitReader(rand.Reader, bytes)
	}
	took, roundTrip, err = f.time(request)
	if limit := f.config.Limiter.BytesPerSecond(); limit > 0 { // a few bytes pass a limiter at once
		took = max(took, time.Duration(bytes)*time.Second/time.Duration(limit))
	}
	return took, roundTrip, err
}

// TimeHashing implements fstree.Remote.
func (f *FS) TimeHashing(bytes int64) (time.Duration, error) {
	took, _, err := f.time(optional("piped", "sha256sum", "read_range", "/dev/zero", "0", decimal(bytes)))
	return took, err
}

// time sends a request right behind one that does nothing. The time between the two replies is then free of the round
// trip, and of its jitter.
func (f *FS) time(request shell.Request) (took, roundTrip time.Duration, err error) {
	storeIn := func(result *time.Duration) func(time.Duration) error {
		return func(waited time.Duration) error {
			*result = waited
			return nil
		}
	}
	nothing := shell.Request{Words: []string{":"}, InMainShell: true, OnSuccess: storeIn(&roundTrip)}
	request.OnSuccess = storeIn(&took)
	err = f.do(nothing, request)
	return took, roundTrip, err
}
