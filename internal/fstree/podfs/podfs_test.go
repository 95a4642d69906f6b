package podfs

import (
	"context"
	"testing"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/fstreetest"
	"ferry.kube/internal/target"
)

func TestConformance(t *testing.T) {
	for name, c := range map[string]struct {
		without     []string
		compression Compression
	}{
		"all programs":   {},
		"compressed":     {compression: CompressAlways},
		"the basic ones": {without: []string{"tar", "find", "gzip", "sha256sum", "dd"}},
	} {
		newFS := func(t *testing.T) *FS {
			container := fstreetest.NewContainer(t, c.without...)
			t.Cleanup(container.Wait)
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
