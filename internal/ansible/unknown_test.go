package ansible

import (
	"strings"
	"testing"
)

func TestTheOptionThatIsMeant(t *testing.T) {
	type options struct {
		Pod     string `option:"pod"`
		Command string `option:"command" suggestFor:"cmd"`
		Path    string `option:"remote_path" aliases:"destination"`
		Wait    bool   `option:"wait"`
		Inner   struct {
			Wait    bool `option:"wait"`
			Timeout int  `option:"wait_timeout"`
		} `option:"inner"`
	}
	const all = "Supported parameters include: command, inner, pod, remote_path, wait (destination)."
	for args, want := range map[string]string{
		`{"comand": 1}`:                 "comand. Did you mean command?",
		`{"Remote-Path": 1}`:            "Remote-Path. Did you mean remote_path?",
		`{"destinations": 1}`:           "destinations. Did you mean remote_path?",
		`{"cmd": 1, "pods": 1}`:         "cmd, pods. Did you mean command and pod?",
		`{"wait_timeout": 1}`:           "wait_timeout. Did you mean inner.wait_timeout?",
		`{"waits": 1}`:                  "waits. Did you mean wait?",
		`{"inner": {"waits": 1}}`:       "inner.waits. Did you mean inner.wait?",
		`{"inner": {"remote_path": 1}}`: "inner.remote_path. Did you mean remote_path outside inner?",
		`{"foo": 1}`:                    "foo. " + all,
		`{"foo": 1, "cmd": 1}`:          "cmd, foo. " + all + " Did you mean command?",
	} {
		_, got, _ := strings.Cut(Check[options]([]byte(args)).Error(), "module: ")
		if got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}
