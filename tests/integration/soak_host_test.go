//go:build integration

package integration

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"strings"
	"syscall"

	"ferry.kube/tests/tree"
)

// hostTasks go on after a failure. The last one gives the connection a chance to end what a lost stream has left.
const hostTasks = `
	{name: put, use_connection: {put: %[1]s, to: /v/put}, ignore_unreachable: true},
	{name: run, use_connection: {run: "echo >>/v/runs; cat; exit 3", stdin: %[1]s},
		ignore_unreachable: true, ignore_errors: true},
	{name: fetch, use_connection: {fetch: /v/fetch, to: %[2]s/fetch}, ignore_unreachable: true},
	{name: last, raw: "true", ignore_unreachable: true, ignore_errors: true},
	{meta: reset_connection}`

// host puts a file, runs a command and fetches a file through the connection plugin. A signal goes to the process
// that keeps the connection.
func (r round) host() {
	p := r.newPlace("soak", inContainer, r.pickUser())
	s := p.pods[0]
	data := tree.Random(byte(r.Int()), r.upTo(4<<20))
	old := tree.File("old")
	tree.Tree{"put": old, "fetch": tree.File(data), "runs": tree.File("")}.Write(r.t, s.volume)
	p.chownVolumes()
	local := tree.Tree{"fetch": old}.Write(r.t, r.t.TempDir())
	persist := pick(r, 30, 30, 0)
	if r.protocol == webSocketV4 || r.quick { // only a kept stream can end an input there
		persist = 30
	}
	r.t.Logf("%d bytes, with persist %d", len(data), persist)

	c := newController(r.t)
	var running *play
	var results playResults
	unreachable := 0
	end := r.runWithFault(subject{
		traffic: 4*int64(len(data)) + 12<<10,
		start: func(connection args) *task {
			inventory := inventoryOf(r.t, args{"app": s.asHost(connection, args{"persist": persist})})
			running = c.startPlay(inventory, fmt.Sprintf(hostTasks, r.writeLocalFile(data), local))
			return &task{cmd: running.cmd}
		},
		finish: func(_ *task, exit error) (all result) {
			results = running.parseResults(exit)
			for _, name := range []string{"put", "run", "fetch", "last"} {
				unreachable += oneIf(results.of(name).Unreachable)
				all.Failed = all.Failed || results.of(name).Unreachable
				all.Msg += results.of(name).Msg
			}
			return all
		},
		deletePod: r.deleter(p),
		signal: func(_ *task, signal syscall.Signal) error {
			pids := daemonsOf(c.sockets)
			if len(pids) == 0 || syscall.Kill(pids[0], max(signal, syscall.SIGHUP)) != nil {
				return os.ErrProcessDone
			}
			return nil
		},
	})

	inPod, here := tree.Read(r.t, s.volume), tree.Read(r.t, local)
	for name, got := range map[string]string{"put": inPod["put"].Data, "fetch": here["fetch"].Data} {
		r.checkPromise(2, got == data || got == old.Data, "after %s, the file is neither the old nor the new one", name)
		r.checkPromise(1, got == data || results.of(name).Unreachable, "%s has succeeded, and the file is old", name)
	}
	r.checkHostCommand(results.of("run"), s.runs(), data)
	r.checkPromise(1, end.succeeded() || end.faultHit, "a task failed without a fault: %s", end.Msg)
	// The link is cut twice at most, and any other fault strikes once. The connection must then work again.
	r.checkPromise(1, unreachable <= 2 || r.fault == podDeleted, "%d tasks were unreachable: %s", unreachable, end.Msg)
	r.checkPromise(3, !cryptic.MatchString(end.Msg), "the message does not give the cause in plain words: %s", end.Msg)
	isReported := strings.Contains(end.Msg, "still be running") && persist == 0
	if r.fault != killed && r.fault != podDeleted && !results.of("last").Unreachable && !isReported {
		r.checkNoLeftovers(p)
		inPod = tree.Read(r.t, s.volume)
		r.checkPromise(6, maps.Equal(visible(inPod), inPod) && maps.Equal(visible(here), here), "a hidden file is left")
	}
}

func (r round) checkHostCommand(got hostResult, runs int, data string) {
	r.t.Helper()
	r.checkPromise(1, runs <= 1, "the command ran %d times", runs)
	if got.Unreachable || r.fault == podDeleted && *got.RC > killedBySignal {
		return
	}
	want := fmt.Sprintf(`3 "%x" "%x"`, sha256.Sum256([]byte(data)), sha256.Sum256(nil))
	r.checkPromise(1, runs == 1 && got.outputs() == want, "after %d runs, the outputs are %s", runs, got.outputs())
}
