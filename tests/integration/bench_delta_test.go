//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ferry.kube/tests/bench"
	"ferry.kube/tests/tree"
)

// fileEdit is a change to a file of 128 MiB, with the targets for copying it over the far link.
type fileEdit struct {
	name, work        string
	maxPercent, ratio float64
	apply             func(old string) string
}

var fileEdits = []fileEdit{
	{"places", "20 places of 64 KiB", 5, 2.5, func(old string) string {
		return old[:1000] + tree.Overwritten(old[1000:], 20, 64<<10) // so that none is aligned with a block
	}},
	{"pages", "160 pages of 8 KiB", 15, 1.5, func(old string) string { return tree.Overwritten(old, 160, 8<<10) }},
	{"appended", "1 MiB appended", 2, 3, func(old string) string { return old + tree.Random(2, mib) }},
	{"inserted", "100 bytes inserted", 5, 2, func(old string) string {
		return old[:5000] + tree.Random(2, 100) + old[5000:]
	}},
	{"all", "All changed", 102, 1 / 1.15, func(old string) string { return tree.Random(2, len(old)) }},
}

func BenchmarkDelta(b *testing.B) {
	var races []race
	add := func(name string, setUp func(testing.TB, copyKind) bench.Race) {
		for _, kind := range copyKinds {
			setUpKind := func(b testing.TB) bench.Race {
				r := setUp(b, kind)
				r.Work += ", " + kind.label
				r.Target = float64(int(r.Target*100+0.5)) / 100
				return r
			}
			races = append(races, race{name + "-" + strings.ReplaceAll(kind.label, ", ", "-"), setUpKind})
		}
	}
	for _, edit := range fileEdits {
		add(edit.name, edit.farRace)
	}
	add("times", timesRace)
	add("sparse", sparseRace)
	add("near", fileEdits[0].nearRace)
	rows := runRaces(b, races, func(r *bench.Race) {
		limit(r, bench.Kubectl, 1) // the link alone sets its time
	})
	fmt.Println(bench.Traffic(rows))
}

// benchVersions copies the file "new" over a fresh "f" in each run.
type benchVersions struct {
	toolRunner
	versions
}

// newBenchVersions gives the pod a second container, which has rsync.
func newBenchVersions(k toolRunner, kind copyKind) benchVersions {
	return benchVersions{k, newVersions(k.t, kind, container("rsync", "rsync", versionMounts))}
}

// tool prepares the destination with a script, and checks the copy.
func (v benchVersions) tool(name, prepare string, copyIt runFunc) bench.Tool {
	want := v.sh(!v.isUpload, "md5sum <new")
	return bench.Tool{Name: name, RunOnce: func() (bench.Run, error) {
		v.sh(v.isUpload, prepare)
		syscall.Sync()
		run, err := copyIt()
		return run, checkOutcome(err, v.sh(v.isUpload, "md5sum <f"), want)
	}}
}

func (v benchVersions) withOurs(options args) runFunc {
	return func() (bench.Run, error) { return v.ours("k8s_cp", v.pod.ref(), v.options(), options) }
}

// withKubectl allows retries, without which the end of a slow download is lost to kubectl's own ping.
func (v benchVersions) withKubectl() (bench.Run, error) {
	from, to := v.ends(v.pod.pod + ":")
	return v.kubectl("cp", "--namespace", v.pod.name, "--container", "main", "--retries", "9", from, to)
}

func (v benchVersions) withRsync(options ...string) runFunc {
	shell := writeFile(v.t, "rsh", fmt.Sprintf(`#!/bin/sh
		shift && exec kubectl exec -i --namespace %s %s --container rsync -- "$@"`, v.pod.name, v.pod.pod))
	from, to := v.ends("pod:")
	tools := filepath.Join(filepath.Dir(os.Getenv("FERRY_TEST_CLUSTER")), "tools")
	rsync := strings.TrimSpace(string(must(exec.Command(tools, "server", "which", "rsync").Output())))
	argv := append([]string{rsync, "--blocking-io", "--rsh", shell, from, to}, options...)
	return func() (bench.Run, error) { return v.measure(10*time.Minute, argv...) }
}

// settle waits until the source is old enough to be trusted by its ctime, as a nightly backup would be.
func settle() { time.Sleep(3 * time.Second) }

const restoreOld = "rm -f f && cp old f"

func (e fileEdit) setUp(k toolRunner, kind copyKind) benchVersions {
	v, old := newBenchVersions(k, kind), tree.Random(1, 128*mib)
	v.write(!v.isUpload, "new", e.apply(old))
	v.write(v.isUpload, "old", old)
	settle()
	return v
}

func (e fileEdit) farRace(t testing.TB, kind copyKind) bench.Race {
	v := e.setUp(farToolRunner(t), kind)
	rival := v.tool(bench.Kubectl, restoreOld, v.withKubectl)
	if e.ratio < 1 {
		rival = v.tool(bench.Without, restoreOld, v.withOurs(args{"delta": "never"}))
	}
	return bench.Race{
		Work: e.work, Target: e.ratio, Size: 128 * mib, MaxPercent: e.maxPercent, Runs: 3, SkipWarmUp: true,
		Tools: []bench.Tool{
			v.tool(bench.Ours, restoreOld, v.withOurs(nil)), rival,
			v.tool(bench.Rsync, restoreOld, v.withRsync("--ignore-times")),
		},
	}
}

func (e fileEdit) nearRace(t testing.TB, kind copyKind) bench.Race {
	v := e.setUp(newToolRunner(t), kind)
	return bench.Race{Work: e.work + ", near", Target: 1 / 1.1, Runs: 7, Tools: []bench.Tool{
		v.tool(bench.Ours, restoreOld, v.withOurs(nil)),
		v.tool(bench.Without, restoreOld, v.withOurs(args{"delta": "never"})),
	}}
}

func timesRace(t testing.TB, kind copyKind) bench.Race {
	v, content := newBenchVersions(farToolRunner(t), kind), tree.Random(1, 256*mib)
	v.write(!v.isUpload, "new", content)
	v.write(v.isUpload, "f", content)
	v.sh(!v.isUpload, "touch -d @1000000000 new")
	v.sh(v.isUpload, "touch -d @1000000000 f")
	return bench.Race{Work: "256 MiB unchanged, `size_and_time`", Target: 3, Runs: 3, Tools: []bench.Tool{
		v.tool(bench.Ours, "true", v.withOurs(args{"compare": "size_and_time"})),
		v.tool(bench.Without, "true", v.withOurs(nil)),
		v.tool(bench.Rsync, "true", v.withRsync("--times")),
	}}
}

// sparseRace has a volume of 16 MiB at both ends.
func sparseRace(t testing.TB, kind copyKind) bench.Race {
	v := newBenchVersions(farToolRunner(t), kind)
	v.versions = v.onSmallVolumes()
	v.writeSparse(1024 * mib)
	settle()
	return bench.Race{
		Work: "1 GiB with 1 MiB of data, `sparse`", Size: 1024 * mib, MaxPercent: 1, Runs: 3, SkipWarmUp: true,
		Tools: []bench.Tool{
			v.tool(bench.Ours, "rm -f f", v.withOurs(args{"sparse": true})),
			v.tool(bench.Rsync, "rm -f f", v.withRsync("--sparse", "--compress")),
		},
	}
}
