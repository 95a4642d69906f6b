//go:build integration

package integration

import (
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

// records are a log's lines. readLog checks that each has the fields that all writers share.
type records []args

func readLog(t *testing.T, path string) (all records, text string) {
	t.Helper()
	equal(t, "the log's mode", must(os.Stat(path)).Mode(), 0o600)
	text = string(must(os.ReadFile(path)))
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
	return all, text
}

func (all records) withMessage(message string) records {
	return slices.DeleteFunc(slices.Clone(all), func(record args) bool { return record["@message"] != message })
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
	token := p.createAccount("user", execRules)
	path := t.TempDir() + "/log"
	traced := merged(withToken(token), args{"log_file": path, "log_level": "trace"})
	r := p.copy(traced, args{"content": "content-4d1b", "remote_path": "/tmp/f"}).changed(true)
	equal(t, "the file", p.sh("cat /tmp/f"), "content-4d1b")
	lacks(t, "a plain success", r.raw, `"log"`)
	all, _ := readLog(t, path)
	contains(t, "client-go's records", all.withMessage("client-go").show("line"), "Feature gate")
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
hanging up
stream ended SPDY v4
module ended changed`)

	secrets := args{
		"argv":  []string{"sh", "-c", "cat; env; exit 1", "argument-77c0"},
		"stdin": "stdin-90ae",
		"env":   args{"A": "env-e52f"},
	}
	r = run(t, "k8s_exec", p.ref(), traced, secrets).failedWith("non-zero return code")
	contains(t, "a failure", r.raw, `"log":[{`, "stdin-90ae", "env-e52f")
	all, text := readLog(t, path)
	equal(t, "the ends", all.withMessage("module ended").show("@module", "@level", "error"),
		"k8s_cp info\nk8s_exec error non-zero return code")
	lacks(t, "the log", text, "content-4d1b", "argument-77c0", "stdin-90ae", "env-e52f", token[len(token)-20:])

	plain := merged(p.ref(), args{"kubeconfig": kubeconfig, "command": "true"})
	debugged := start(t, "k8s_exec", plain, "ANSIBLE_DEBUG_LOGS=True").wait().succeeded()
	contains(t, "with ANSIBLE_DEBUG_LOGS", debugged.raw, `"log":[{`, "API call")
	unwritable := start(t, "k8s_exec", plain, "FERRY_LOG_FILE=/dev/full").wait().succeeded()
	contains(t, "the warnings", unwritable.warnings(), "/dev/full", "no space left")
}

func TestASlowCopyLogsItsProgress(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)
	files := tree.Tree{"f": tree.File(tree.Random(9, 4<<20)), "g": tree.File("small"), "h": tree.File("too")}
	for name, r := range p.replacements(files) {
		connection, _ := viaRelay(t, relay.Link{BytesPerSecond: 400 << 10})
		path := t.TempDir() + "/log"
		p.copy(r.options, connection, args{"log_file": path, "compress": "never"}).changed(true)
		files.Expect(t, r.read())
		all, _ := readLog(t, path)
		lines := all.withMessage("progress").show("detail")
		want := regexp.MustCompile(`copied [1-3]\.\d MiB of 4\.0 MiB in 3 files, [\d.]+ KiB/s, \w+s left`)
		if !want.MatchString(lines) {
			t.Errorf("%s: the progress is %q", name, lines)
		}
		equal(t, "the bytes that were counted "+name, all.withMessage("carried")[0]["bytes"], any(float64(4<<20+8)))
	}
}
