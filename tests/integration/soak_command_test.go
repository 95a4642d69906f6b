//go:build integration

package integration

import (
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"strings"

	"ferry.kube/tests/tree"
)

// commandJob is a command that notes each of its runs, sums up its input, prints a file and exits.
type commandJob struct {
	options args
	rc      int
	stdout  string
	outputs string // the directory of stdout_file
}

var oldOutput = tree.Tree{"out": tree.File("old")}

func (r round) newCommandJob(s roundPod) commandJob {
	input := ""
	output := hex.EncodeToString([]byte(tree.Random(byte(r.Int()), r.upTo(4<<20))))
	j := commandJob{rc: pick(r, 0, 0, 0, 3), outputs: r.t.TempDir()}
	script := fmt.Sprintf("echo >>/v/runs; md5sum; sleep %s; cat /v/output; echo note >&2; exit %d",
		pick(r, "0", "0.5"), j.rc)
	j.options = merged(s.ref(), args{"argv": []string{"sh", "-c", script}},
		pick(r, nil, nil, args{"timeout": 600}, args{"chdir": "/v", "env": args{"A": "b"}}),
		pick(r, nil, args{"stdout_file": j.outputs + "/out"}))
	if r.oneIn(2) {
		input = tree.Random(byte(r.Int()), r.upTo(8<<20))
		j.options["stdin_file"] = writeFile(r.t, "input", input)
	}
	j.stdout = fmt.Sprintf("%x  -\n%s", md5.Sum([]byte(input)), output)
	tree.Tree{"output": tree.File(output), "runs": tree.File("")}.Write(r.t, s.volume)
	s.chownVolume()
	return j
}

func (r round) command() {
	s := r.newRoundPod()
	j := r.newCommandJob(s)
	runs := func() int { return len(must(os.ReadFile(s.volume + "/runs"))) }
	predicted := run(r.t, "k8s_exec", j.options, checkMode)
	r.checkPromise(4, predicted.Skipped && runs() == 0, "check mode ran the command")
	oldOutput.Write(r.t, j.outputs)
	done, traffic := r.runWithoutFault("k8s_exec", j.options)
	r.checkCommand(j, taskOutcome{result: done, hasResult: true}, runs())

	oldOutput.Write(r.t, j.outputs)
	end := r.runWithFault("k8s_exec", j.options, traffic, s.pod)
	// Kubernetes has no way to end a command, so one that the task reports may stay.
	if end.hasResult && r.fault != podDeleted && !strings.Contains(end.Msg, "still be running") {
		r.checkNoLeftovers(s)
	}
	r.checkCommand(j, end, runs()-1)
	if end.RC == nil {
		r.checkMessage(end, s.pod.pod, "Failed to execute on pod "+s.pod.pod+" due to : ")
	}
}

func (r round) checkCommand(j commandJob, end taskOutcome, runs int) {
	r.t.Helper()
	files := tree.Read(r.t, j.outputs)
	toFile := j.options["stdout_file"] != nil
	replaced := toFile && j.rc == 0 && files["out"].Data == j.stdout
	r.checkPromise(2, replaced || files["out"] == oldOutput["out"], "stdout_file is neither the old nor the new one")
	r.checkPromise(1, runs <= 1, "the command ran %d times", runs)
	if !end.hasResult {
		return
	}
	r.checkPromise(6, maps.Equal(visible(files), files), "a hidden file is left beside stdout_file")
	r.checkPromise(4, end.Changed || runs == 0, "the command ran, and changed is false")
	const killedBySignal = 128 // a deleted pod's runtime gives that code, truthfully
	if end.RC == nil || *end.RC > killedBySignal && r.fault == podDeleted {
		r.checkPromise(1, end.Failed && end.faultHit && !replaced, "there is no exit code: %s", end.Msg)
		return
	}
	arrived := replaced || toFile && j.rc != 0 || end.Stdout == j.stdout
	r.checkPromise(1, runs == 1 && *end.RC == j.rc && arrived && end.Stderr == "note\n",
		"after %d runs, rc is %d for %d, stdout has %d bytes for %d, and stderr is %q",
		runs, *end.RC, j.rc, len(end.Stdout), len(j.stdout), end.Stderr)
	r.checkPromise(5, end.ReturnCode != nil && *end.ReturnCode == j.rc && end.Failed == (j.rc != 0),
		"return_code or failed is wrong")
}
