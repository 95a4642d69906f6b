package drain

import (
	"testing"
	"time"

	"ferry.kube/internal/drain/fake"
)

func TestADrainThatTimesOutRecordsWhatItWaitsFor(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("web-a", ofWeb, fake.Ready, fake.WithClaim))
	cluster.AttachedVolumes = []string{"pv-data", "pv-other"}
	got := runDrain(t, cluster, func(o *Options) {
		o.WaitForReplacements = true
		o.WaitForVolumeDetach = true
		o.Timeout = time.Minute
		o.Selector = "pod-template-hash=v1"
	})
	expect(t, "the drain", "true "+fake.RecordVersion1, got.err != nil, cluster.Record)
	expect(t, "the lists of all VolumeAttachments", "1", cluster.Calls.FullAttachmentLists)
}
