//go:build integration

package integration

import (
	"fmt"
	"testing"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

var deltaAlways = args{"delta": "always"}

func TestOnlyTheChangedBytesTravel(t *testing.T) {
	old := tree.Random(1, 12*mib)
	// One file has each kind of edit.
	edited := old[:5000] + "inserted" + tree.Overwritten(old[5000:8*mib], 3, 8<<10) + old[9*mib:] +
		tree.Random(2, 50_000)
	forEachCopyKind(t, func(t *testing.T, v versions) {
		v.writeBoth(edited, old)
		connection, link := viaRelay(t, relay.Link{BytesPerSecond: mib})
		checked := v.pod.copy(v.options(), checkMode).changed(true)
		equal(t, "the bytes in check mode", fmt.Sprint(checked.BytesTransferred, checked.BytesReused),
			fmt.Sprint(len(edited), 0))
		r := v.pod.copy(v.options(), connection).changed(true)
		v.checkCopy()
		checkCarriedUnder(t, link, 2*mib)
		if r.Bytes != len(edited) || r.BytesReused+r.BytesTransferred != r.Bytes || r.BytesTransferred > 700<<10 {
			t.Errorf("got %s", r.raw)
		}

		v.atSource("echo appended >>new")
		grown := v.pod.copy(v.options(), deltaAlways).changed(true)
		equal(t, "the bytes of a file that grew", grown.BytesTransferred, 9)
		v.checkCopy()
		v.atSource("echo appended >>new")
		equal(t, "the bytes reused", v.pod.copy(v.options(), args{"delta": "never"}).changed(true).BytesReused, 0)
		v.checkCopy()
	})
}

func TestADeltaOutlastsCutsAndChanges(t *testing.T) {
	t.Parallel()
	old := tree.Random(1, 32*mib)
	edited := old[:4*mib] + tree.Random(2, 24*mib) + old[28*mib:]
	v := newVersions(t, copyKind{image: busybox}, "")
	for _, v.isUpload = range []bool{true, false} {
		v.writeBoth(edited, old)
		connection, link := viaRelay(t, relay.Link{Cut: relay.RST, CutAfter: 10 * mib, Cuts: 2})
		r := v.pod.copy(v.options(), deltaAlways, connection).changed(true)
		equal(t, "the cuts and the bytes reused", fmt.Sprint(link.Cuts(), r.BytesReused), fmt.Sprint(2, 8*mib))
		v.checkCopy()
		equal(t, "the stray processes", v.pod.strayProcesses(), "")

		// The change is in a block that was found in the old file.
		v.write(v.isUpload, "f", old)
		change := func() { v.atSource("echo changed | dd of=new conv=notrunc 2>/dev/null") }
		v.pod.runAndInterfere("k8s_cp", merged(v.options(), deltaAlways), change).changed(true)
		v.checkCopy()
	}
}

func TestASparseFileFitsASmallVolume(t *testing.T) {
	forEachCopyKind(t, func(t *testing.T, v versions) {
		v = v.onSmallVolumes()
		v.writeSparse(64 * mib)
		v.pod.copy(v.options()).failedWith("o space left")
		for range 2 { // the second time, there is an old version
			connection, link := viaRelay(t, relay.Link{})
			v.pod.copy(v.options(), args{"sparse": true}, deltaAlways, connection).changed(true)
			v.checkCopy()
			checkCarriedUnder(t, link, 1300<<10)
			v.atSource("echo more >>new")
		}
	})
}
