//go:build integration

package integration

import (
	"bufio"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

// records are a log's lines. Parsing holds each to the fields that all writers share.
type records []args

func parseLog(t *testing.T, text string) (all records) {
	t.Helper()
	for line := range strings.Lines(text) {
		var record args
		err := json.Unmarshal([]byte(line), &record)
		if err == nil {
			_, err = time.Parse(time.RFC3339, fmt.Sprint(record["@timestamp"]))
		}
		if err != nil || record["@level"] == nil || record["@message"] == nil || record["@module"] == nil {
			t.Fatalf("this line is no record (%v): %.500s", err, line)
		}
		all = append(all, record)
	}
	return all
}

func readLog(t *testing.T, path string) (records, string) {
	t.Helper()
	equal(t, "the log's mode", must(os.Stat(path)).Mode(), 0o600)
	text := string(must(os.ReadFile(path)))
	return parseLog(t, text), text
}

func (all records) where(key string, value any) records {
	return slices.DeleteFunc(slices.Clone(all), func(record args) bool { return record[key] != value })
}

// show gives a line for each record.
func (all records) show(keys ...string) string {
	var lines []string
	for _, record := range all {
		var values []string
		for _, key := range keys {
			if value, ok := record[key]; ok {
				values = append(values, fmt.Sprint(value))
			}
		}
		lines = append(lines, strings.Join(values, " "))
	}
	return strings.Join(lines, "\n")
}

func lacks(t *testing.T, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			t.Errorf("%s has %.20q: %.3000s", what, part, got)
		}
	}
}

func TestTheModulesLog(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	token, path := p.account("user", execRules), t.TempDir()+"/log"
	traced := merged(withToken(token), args{"log_file": path, "log_level": "trace"})
	r := p.copy(traced, args{"content": "content-4d1b", "remote_path": "/tmp/f"}).changed(true)
	equal(t, "the file", p.sh("cat /tmp/f"), "content-4d1b")
	lacks(t, "a plain success", r.raw, `"log"`)
	all, _ := readLog(t, path)
	contains(t, "client-go's records", all.where("@message", "client-go").show("line"), "Feature gate")
	all = slices.DeleteFunc(all, func(record args) bool { return record["@message"] == "client-go" })
	equal(t, "the story", all.show("@message", "user", "method", "status", "protocol", "bytes"), `module started
connecting system:serviceaccount:`+p.name+`:user
API call GET 200
API call POST 101
stream open SPDY v4
planned 12
planned entry 12
carried 12
committing
stream ended SPDY v4
module ended changed`)

	secrets := args{"argv": []string{"sh", "-c", "cat; env; exit 1", "argument-77c0"}, "stdin": "stdin-90ae", "env": args{"A": "env-e52f"}}
	r = run(t, "k8s_exec", p.ref(), traced, secrets).failedWith("non-zero return code")
	contains(t, "a failure", r.raw, `"log":[{`, "stdin-90ae", "env-e52f")
	all, text := readLog(t, path)
	equal(t, "the ends", all.where("@message", "module ended").show("@module", "@level", "error"), "k8s_cp info\nk8s_exec error non-zero return code")
	lacks(t, "the log", text, "content-4d1b", "argument-77c0", "stdin-90ae", "env-e52f", token[len(token)-20:])

	plain := merged(p.ref(), args{"kubeconfig": kubeconfig, "command": "true"})
	contains(t, "with ANSIBLE_DEBUG_LOGS", start(t, "k8s_exec", plain, "ANSIBLE_DEBUG_LOGS=True").wait().succeeded().raw, `"log":[{`, "API call")
	contains(t, "the warnings", start(t, "k8s_exec", plain, "FERRY_LOG_FILE=/dev/full").wait().succeeded().warnings(), "/dev/full", "no space left")
}

func TestASlowCopyLogsItsProgress(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	files := tree.Tree{"f": tree.File(tree.Random(9, 4<<20)), "g": tree.File("small"), "h": tree.File("too")}
	for name, r := range p.replacements(files) {
		connection, _ := through(t, relay.Link{BytesPerSecond: 400 << 10})
		path := t.TempDir() + "/log"
		p.copy(r.options, connection, args{"log_file": path, "compress": "never"}).changed(true)
		files.Expect(t, r.read())
		all, _ := readLog(t, path)
		lines := all.where("@message", "progress").show("detail")
		if !regexp.MustCompile(`copied [1-3]\.\d MiB of 4\.0 MiB in 3 files, [\d.]+ KiB/s, \w+s left`).MatchString(lines) {
			t.Errorf("%s: the progress is %q", name, lines)
		}
		equal(t, "the bytes that were counted "+name, all.where("@message", "carried")[0]["bytes"], any(float64(4<<20+8)))
	}
}

func TestPlaybookLogsEveryTask(t *testing.T) {
	t.Parallel()
	const secret = "text-b83d0"
	p := newPod(t, busybox)
	book := newPlay(t, "full_log", tree.Tree{"elsewhere": tree.Dir, "loaded.json": tree.File(`{"loaded": "` + secret + `"}`)})
	// A relative path must be one file, although the modules run in the playbook's directory.
	book.env = []string{"ANSIBLE_CALLBACKS_ENABLED=ferry.kube.full_log", "FERRY_LOG_FILE=run.log"}
	cmd := book.playbook(merged(p.vars(), args{"secret": secret}))
	cmd.Dir += "/elsewhere"
	contains(t, "the stdout callback's output", book.output(cmd), "TASK [Copy]", "PLAY RECAP")

	all, text := readLog(t, cmd.Dir+"/run.log")
	results := all.where("@module", "full_log")
	equal(t, "the results", results.show("task", "@message", "status", "@level"), `Copy task ended changed info
Read back item ended ok info
Read back task ended ok info
Hide item ended ok info
Hide task ended ok info
Use what was hidden item ended ok info
Use what was hidden task ended ok info
Load variables task ended ok info
Hide ours task ended failed warn
Loop item ended changed info
Loop item ended skipped info
Loop item ended failed warn
Loop task ended failed warn
Retry attempt ended retry warn
Retry task ended ok info
Skip task ended skipped info
Handle task ended ok info`)
	contains(t, "the first", results[:1].show("play", "action", "path", "host", "result"),
		"Every outcome ansible.builtin.copy "+book.dir+"/playbook.yml:11 localhost ", fmt.Sprintf("checksum:%x", sha1.Sum([]byte(secret))))
	equal(t, "whether it has a duration", results[0]["duration"].(float64) > 0, true)
	contains(t, "a loop whose no_log came out false", results[2:3].show("result"), "content:********", "item:copied")
	loop := results.where("task", "Loop")
	contains(t, "the loop's result", loop[3:].show("result"), "rc:2", "stdout_lines:[******** ********]")
	equal(t, "the modules' ends", all.where("@message", "module ended").show("task", "host", "task_id", "status"),
		fmt.Sprintf("Loop localhost %[1]s changed\nLoop localhost %[1]s failed", loop[0]["task_id"]))
	lacks(t, "the log", text, secret, "dGV4dC1iODNk")
}

func TestPlaybookShowsAWaitsProgress(t *testing.T) {
	t.Parallel()
	const line = `progress: [localhost] 0:00:0`
	book := newPlay(t, "slow_wait", nil)
	book.env = []string{"ANSIBLE_CALLBACKS_ENABLED=ferry.kube.full_log", "FERRY_LOG_FILE=" + book.dir}
	contains(t, "the output", book.run(nil), line, `waiting for pod deploy/ferry-test-absent: deployments.apps "ferry-test-absent" not found`,
		"ferry.kube.full_log is off", "(log_file or FERRY_LOG_FILE) cannot be written")
	book.env = nil
	lacks(t, "the output with no_log", book.run(args{"hide": true}), line)
	book.env = []string{"ANSIBLE_STDOUT_CALLBACK=ansible.posix.json", "ANSIBLE_DEPRECATION_WARNINGS=false"}
	if out := book.run(nil); !json.Valid([]byte(out)) {
		t.Errorf("stdout and stderr together are not JSON: %s", out)
	}
}

func TestPlaybookShowsADrainsProgressBeforeItEnds(t *testing.T) {
	n := newNamespace(t)
	node := nodeToDrain(t)
	n.place(node, app{name: "web"})
	n.budget("web", "web", "minAvailable: 1")
	held := n.kubectl("get", "pods", "--output", "jsonpath={.items[0].metadata.name}")
	cmd := newPlay(t, "slow_drain", nil).playbook(args{"node": node, "ns": n.name})
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	if cmd.Stderr = cmd.Stdout; cmd.Start() != nil {
		t.Fatal("the playbook did not start")
	}
	// The drain can only succeed if its progress is seen while it runs.
	var out strings.Builder
	for lines.Scan() {
		if fmt.Fprintln(&out, lines.Text()); strings.HasPrefix(lines.Text(), "progress: ") && strings.Contains(lines.Text(), "disruption budget") {
			n.kubectl("delete", "pdb", "web", "--ignore-not-found")
		}
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("%v: %s", err, &out)
	}
	contains(t, "the output", out.String(), "waiting for 1 of 1 pods: "+n.name+"/"+held+" (Cannot evict pod")
	equal(t, "the pods on the node", n.podsOn(node), "")
}
