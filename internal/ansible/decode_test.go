package ansible

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

type Shared struct {
	Token string `option:"token,secret"`
}

type inner struct {
	Wait    bool `option:"wait" default:"true"`
	Seconds *int `option:"seconds"`
}

type sample struct {
	Shared
	Name  string   `option:"name,required"`
	State string   `option:"state" default:"on" choices:"on,off"`
	Check *bool    `option:"check" aliases:"verify"`
	File  string   `option:"file,path"`
	Items []string `option:"items"`
	Inner inner    `option:"inner"`
	Any   any      `option:"any"`

	Texts map[string]string `option:"texts"`
}

func argsFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "args")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, text string) (*Task, sample, error) {
	t.Helper()
	task := newTask("sample")
	var options sample
	err := task.load(argsFile(t, text), &options)
	return task, options, err
}

func TestCoercion(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	t.Setenv("DIR", "d")
	for args, edit := range map[string]func(*sample){
		`"state": null, "check": null, "inner": null`: func(*sample) {},
		`"_ansible_future": [1]`:                      func(*sample) {},
		`"name": 12345678901234567890`:                func(s *sample) { s.Name = "12345678901234567890" },
		`"name": true`:                                func(s *sample) { s.Name = "True" },
		`"name": "\ufffd"`:                            func(s *sample) { s.Name = "\uFFFD" },
		`"name": {"z": [1.5, null], "a": "it's\n"}`:   func(s *sample) { s.Name = `{'z': [1.5, None], 'a': "it's\n"}` },
		`"check": " Yes\r"`:                           func(s *sample) { s.Check = new(true) },
		`"verify": 0`:                                 func(s *sample) { s.Check = new(false) },
		`"file": "~/$DIR/${DIR}/$NO_SUCH/$/~"`:        func(s *sample) { s.File = "/home/me/d/d/$NO_SUCH/$/~" },
		`"file": "~no-such-user/x"`:                   func(s *sample) { s.File = "~no-such-user/x" },
		`"items": "a,b"`:                              func(s *sample) { s.Items = []string{"a", "b"} },
		`"items": ["a", 1, false]`:                    func(s *sample) { s.Items = []string{"a", "1", "False"} },
		`"inner": {"seconds": " 5 "}`:                 func(s *sample) { s.Inner.Seconds = new(5) },
		`"inner": {"seconds": 0.0, "wait": "off"}`:    func(s *sample) { s.Inner = inner{Seconds: new(0)} },
		`"inner": "wait=no, seconds='7'"`:             func(s *sample) { s.Inner = inner{Seconds: new(7)} },
		`"inner": "{'wait': False}"`:                  func(s *sample) { s.Inner.Wait = false },
		`"texts": {"a": 5, "b": true, "c": null}`: func(s *sample) {
			s.Texts = map[string]string{"a": "5", "b": "True", "c": ""}
		},
		`"texts": "{'a': 'C:\\\\new\\n', 'b': None, 'c': 'None'}"`: func(s *sample) {
			s.Texts = map[string]string{"a": "C:\\new\n", "b": "", "c": "None"}
		},
		`"texts": "{a: it's True}"`: func(s *sample) { s.Texts = map[string]string{"a": "it's True"} },
		`"texts": "a='b c', d=e"`:   func(s *sample) { s.Texts = map[string]string{"a": "b c", "d": "e"} },
		`"any": {"a": ["b"]}`:       func(s *sample) { s.Any = map[string]any{"a": []any{"b"}} },
	} {
		want := sample{Name: "n", State: "on", Inner: inner{Wait: true}}
		edit(&want)
		_, got, err := load(t, "\uFEFF{\r\n\"name\": \"n\", "+args+"}\r\n")
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference:\n%s", args, err, diff)
		}
	}
}

func TestBadArguments(t *testing.T) {
	const convert = " and we were unable to convert to "
	for args, want := range map[string]string{
		`{}`:                           "missing required arguments: name",
		`{"name": null}`:               "missing required arguments: name",
		`[]`:                           "must hold one JSON object",
		`{"name": "n", "state": "ON"}`: "value of state must be one of: on, off, got: ON",
		`{"name": "a\udcffb"}`: "argument 'name' is of type str" + convert +
			"str: the value is not valid UTF-8 text",
		`{"name": "n", "check": 2}`: "argument 'check' is of type int" + convert +
			"bool: The value '2' is not a valid boolean.",
		`{"name": "n", "check": []}`: "argument 'check' is of type list" + convert +
			"bool: <class 'list'> cannot be converted to a bool",
		`{"name": "n", "items": {}}`: "argument 'items' is of type dict" + convert +
			"list: <class 'dict'> cannot be converted to a list",
		`{"name": "n", "inner": "a"}`: "argument 'inner' is of type str" + convert +
			"dict: dictionary requested, could not parse JSON or key=value",

		`{"name": "n", "inner": {"seconds": 1.5}}`: `argument 'seconds' is of type float found in 'inner'.` + convert +
			`int: "1.5" cannot be converted to an int`,
		`{"name": "n", "inner": {"seconds": "5m"}}`: `int: "'5m'" cannot be converted to an int`,
		`{"name": "n", "inner": {"seconds": 1e12}}`: "is out of range",
		`{"name": "n", "inner": {"wiat": 1}}`: "Unsupported parameters for (sample) module: inner.wiat. " +
			"Supported parameters include: seconds, wait.",
		`{"name": "n", "b": 1, "a": 1, "_ansible_module_name": "x.y.z"}`: "Unsupported parameters " +
			"for (x.y.z) module: a, b. " +
			"Supported parameters include: any, check, file, inner, items, name, state, texts, token (verify).",
	} {
		if _, _, err := load(t, args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func printed(t *testing.T, task *Task, result Result, failure error) map[string]any {
	t.Helper()
	var out bytes.Buffer
	var decoded map[string]any
	if err := errors.Join(task.print(&out, result, failure), json.Unmarshal(out.Bytes(), &decoded)); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestMasking(t *testing.T) {
	task, _, err := load(t, `{"name": "n", "token": "stdout", "check": 1, "verify": 1}`)
	if err != nil {
		t.Fatal(err)
	}
	task.Mask("stdout\"long", "")
	task.MaskDiagnostics("found")
	result := Result{
		"stdout": `a stdout"long found`,
		"list":   []string{"stdout"},
		"rc":     1,
		"pods":   []Result{{"stdout": "stdout found", "msg": "found", "warnings": []string{"was found"}}},
	}
	got := printed(t, task, result, errors.New("stdout, found"))
	const wholeValue = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
	want := map[string]any{
		"stdout": "a ******** found",
		"list":   []any{wholeValue},
		"rc":     1.0,
		"pods": []any{
			map[string]any{"stdout": "******** found", "msg": wholeValue, "warnings": []any{"was ********"}},
		},
		"log":      []any{},
		"changed":  false,
		"failed":   true,
		"msg":      "********, ********",
		"warnings": []any{"Both option check and its alias verify are set."},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"name": 1.50, "state": "off", "verify": " Yes", "items": "a,b", "inner": "wait=no, seconds='7'"}`)
	f.Add(`{"name": {"a": [null]}, "check": 0, "items": [1, true], "texts": "{'a': 5}", "inner": {"seconds": 1e3}}`)
	f.Add(`{"name": "n", "token": "t", "texts": {"a": null}, "any": [{}], "iner": {"wiat": 1}}`)
	f.Add(`{"name": "n", "pod": {"metadata": {"labels": "a=1"}, "spec": {"priority": "5", "tolerations": [{}]}}}`)
	type withPod struct {
		sample
		Pod Object[corev1.Pod] `option:"pod"`
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got withPod
		if newTask("").Decode([]byte(text), &got) != nil {
			return
		}
		if got.State != "on" && got.State != "off" {
			t.Errorf("%s: got the state %q", text, got.State)
		}
		// What was converted needs no more conversion, and means the same under an alias.
		plain, _ := json.Marshal(map[string]any{
			"name": got.Name, "token": got.Token, "state": got.State, "verify": got.Check, "items": got.Items,
			"texts": got.Texts, "any": got.Any,
			"inner": map[string]any{"wait": got.Inner.Wait, "seconds": got.Inner.Seconds},
		})
		again := sample{File: got.File}
		if err := newTask("").Decode(plain, &again); err != nil || !reflect.DeepEqual(again, got.sample) {
			t.Errorf("%s gave %+v, but %s gives %+v and %v", text, got.sample, plain, again, err)
		}
		if manifest, _ := json.Marshal(got.Pod); json.Unmarshal(manifest, new(corev1.Pod)) != nil {
			t.Errorf("%s gave %s, which is no pod", text, manifest)
		}
	})
}
