package podfs

import (
	"context"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/fstreetest"
	"ferry.kube/internal/target"
)

// toybox's sync is left out. It ignores its operands, and so cannot reject one.
const coreutils = "cat chmod chown cksum head ln md5sum mkdir mv readlink rm sha256sum sleep stat tail touch"

func TestConformance(t *testing.T) {
	for name, c := range map[string]struct {
		without     []string
		compression Compression
		multicall   string // a program, and those that it stands for
	}{
		"all programs":   {},
		"compressed":     {compression: CompressAlways},
		"the basic ones": {without: []string{"tar", "find", "gzip", "sha256sum", "dd"}},
		"toybox":         {without: []string{"dd", "gzip"}, multicall: "toybox find tar " + coreutils},
		"uutils":         {multicall: "coreutils dd sync " + coreutils},
	} {
		newFS := func(t *testing.T) *FS {
			container := fstreetest.NewContainer(t, c.without...)
			t.Cleanup(container.Wait)
			if words := strings.Fields(c.multicall); len(words) > 0 {
				container.UseMulticall(words[0], words[1:]...)
			}
			return New(Config{
				Runner:      container,
				State:       func(context.Context) target.State { return target.MayRun },
				Compression: c.compression,
				Log:         hclog.NewNullLogger(),
				Warn:        func(warning error) { t.Error(warning) },
			})
		}
		t.Run(name+", source", func(t *testing.T) {
			fstreetest.TestSource(t, func(t *testing.T) fstree.Source { return newFS(t) })
		})
		t.Run(name+", destination", func(t *testing.T) {
			fstreetest.TestDestination(t, func(t *testing.T) fstree.Destination { return newFS(t) })
		})
	}
}
