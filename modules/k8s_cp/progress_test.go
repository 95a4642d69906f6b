package main

import (
	"testing"
	"time"

	"ferry.kube/internal/transfer"
)

func TestProgressOfATransfer(t *testing.T) {
	const mib = 1 << 20
	for want, c := range map[string]transfer.Transferred{
		"copied 0 B of 3.0 GiB": {Files: 1, Total: 3 << 30},
		"copied 10.0 MiB of 100.0 MiB, 1.0 MiB/s, 1m30s left": {
			Files: 1, Total: 100 * mib, Done: 10 * mib, Sent: 10 * mib,
		},
		"copied 90.0 MiB of 100.0 MiB in 2 files, 512.0 KiB/s, 20s left": {
			Files: 2, Total: 100 * mib, Done: 90 * mib, Sent: 5 * mib,
		},
		"copied 10.0 MiB of 10.0 MiB, 2.0 MiB/s, 0s left": {Files: 1, Total: 10 * mib, Done: 10 * mib, Sent: 20 * mib},
	} {
		c.Elapsed = 10 * time.Second
		if got := describeTransfer(c).Detail; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
