//go:build integration

package integration

import (
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"ferry.kube/tests/tree"
)

// commandJob is a command that notes each of its runs, sums up its input, prints a file and exits.
type commandJob struct {
	options args
	rc      int
	output  string // the file that it prints
	stdout  string
	outputs string // the directory of stdout_file
}

// killedBySignal is the exit code above which a deleted pod's runtime reports its command, truthfully.
const killedBySignal = 128

var oldOutput = tree.Tree{"out": tree.File("old")}

func (r round) newCommandJob(p place) commandJob {
	input := ""
	output := hex.EncodeToString([]byte(tree.Random(byte(r.Int()), r.upTo(4<<20))))
	if r.quick { // the fault must strike while the command runs
		output += strings.Repeat("x", 1<<20)
	}
	j := commandJob{rc: pick(r, 0, 0, 0, 3), outputs: publicDir(r.t)}
	script := fmt.Sprintf("echo >>runs; md5sum; sleep %s; cat output; echo note >&2; exit %d",
		pick(r, "0", "0.5"), j.rc)
	j.options = merged(args{"argv": []string{"sh", "-c", script}},
		pick(r, nil, nil, args{"timeout": 600}, args{"chdir": p.mount + "/", "env": args{"A": "b"}}))
	if r.route == viaHelper { // it would start in its own files
		j.options["chdir"] = p.mount
	}
	if r.oneIn(2) && r.route != inAllPods {
		j.options["stdout_file"] = j.outputs + "/out"
	}
	if r.oneIn(2) && r.protocol != webSocketV4 { // it cannot end an input
		input = tree.Random(byte(r.Int()), r.upTo(8<<20))
		j.options["stdin_file"] = r.writeLocalFile(input)
	}
	j.output = output
	j.stdout = fmt.Sprintf("%x  -\n%s", md5.Sum([]byte(input)), output)
	return j
}

// prepare resets the count of runs and the file for the output, and returns the task's options.
func (r round) prepare(j commandJob, p place) args {
	for _, s := range p.pods {
		tree.Tree{"output": tree.File(j.output), "runs": tree.File("")}.Write(r.t, s.volume)
	}
	p.chownVolumes()
	oldOutput.Write(r.t, j.outputs)
	chown(r.localOwner(), j.outputs)
	return merged(p.options, j.options)
}

func (s roundPod) runs() int { return len(must(os.ReadFile(s.volume + "/runs"))) }

func (r round) command() {
	user := r.pickUser()
	p := r.newPlace("soak", r.route, user)
	j := r.newCommandJob(p)
	options := r.prepare(j, p)
	predicted := r.start("k8s_exec", options, checkMode).wait()
	r.checkPromise(4, predicted.Skipped && p.pods[0].runs() == 0, "check mode ran the command")
	done, traffic := r.runWithoutFault("k8s_exec", options)
	r.checkCommands(j, p, taskOutcome{result: done, hasResult: true})

	if r.route == viaHelper && r.oneIn(2) { // the fault may then strike while the helper is added
		p = r.newPlace("fresh", r.route, user)
	}
	s := r.moduleSubject("k8s_exec", r.prepare(j, p), traffic)
	s.deletePod = r.deleter(p)
	end := r.runWithFault(s)
	// Kubernetes has no way to end a command, so one that the task reports may stay.
	if end.hasResult && r.fault != podDeleted && !slices.ContainsFunc(end.byPod(), saysItMayRun) {
		r.checkNoLeftovers(p)
	}
	r.checkCommands(j, p, end)
}

func saysItMayRun(r result) bool { return strings.Contains(r.Msg, "still be running") }

// checkCommands checks the command in each pod.
func (r round) checkCommands(j commandJob, p place, end taskOutcome) {
	r.t.Helper()
	anyFailed := false
	for _, s := range p.pods {
		own := end
		if i := slices.IndexFunc(end.Pods, func(in result) bool { return in.Pod == s.pod.pod }); i >= 0 {
			own.result = end.Pods[i]
		} else if r.route == inAllPods && r.fault == podDeleted && len(end.Pods) > 0 { // it was gone before
			r.checkPromise(1, s.runs() == 0, "the command ran in %s, which the result lacks", s.pod.pod)
			continue
		}
		r.checkCommand(j, own, s.runs())
		if own.RC == nil {
			r.checkMessage(own.result, p.name, "Failed to execute on pod "+p.name+" due to : ")
		}
		anyFailed = anyFailed || own.Failed
	}
	r.checkPromise(1, end.Failed == anyFailed, "failed is %v, unlike the results of the pods", end.Failed)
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
