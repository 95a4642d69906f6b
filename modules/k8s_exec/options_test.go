package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestBadOptionsNameTheirCauseAndNoValue(t *testing.T) {
	long := strings.Repeat("hush", 32<<10)
	ls := []string{"ls"}
	for _, c := range []struct {
		want    string
		options commandOptions
	}{
		{"one of the following is required: command, argv", commandOptions{}},
		{"mutually exclusive: command|argv", commandOptions{Command: new(""), Argv: ls}},
		{"mutually exclusive: stdin|stdin_file", commandOptions{Argv: ls, Stdin: new(""), StdinFile: new("f")}},
		{"stdout_file must not be empty", commandOptions{Argv: ls, StdoutFile: new("")}},
		{"timeout must not be negative", commandOptions{Argv: ls, Timeout: -1}},
		{"must not hold a NUL", commandOptions{Argv: ls, Chdir: "a\x00"}},
		{`the name that begins with "A" holds "="`, commandOptions{Argv: ls, Env: map[string]string{"A=hush": ""}}},
		{"a name is empty", commandOptions{Argv: ls, Env: map[string]string{"": "hush"}}},
		{`"A" holds a NUL`, commandOptions{Argv: ls, Env: map[string]string{"A": "hush\x00"}}},
		{`"A" has 131074 bytes`, commandOptions{Argv: ls, Env: map[string]string{"A": long}}},
		{"mutually exclusive: command|argv|shell", commandOptions{Argv: ls, Shell: new("True")}},
		{"shell is empty", commandOptions{Shell: new("\uFEFF\r\n")}},
		{"shell holds a NUL", commandOptions{Shell: new("hush\x00")}},
		{"argv is empty", commandOptions{Argv: []string{}}},
		{"argv holds a NUL", commandOptions{Argv: []string{"ls", "\x00"}}},
		{"command begins with an empty word", commandOptions{Command: new("'' a")}},
	} {
		err := c.options.validateCommand()
		if err == nil {
			_, err = c.options.toCommand()
		}
		if got := fmt.Sprint(err); !strings.Contains(got, c.want) || strings.Contains(got, "hush") {
			t.Errorf("got %.200s, want %s", got, c.want)
		}
	}
}

func TestAScriptFromWindowsIsLikeAnyOther(t *testing.T) {
	cmd, err := commandOptions{Shell: new("\uFEFFcd /\r\nprintf 'a\rb'\r")}.toCommand()
	if got := fmt.Sprintf("%q %v", cmd.Argv, err); got != `["sh" "-c" "cd /\nprintf 'a\rb'"] <nil>` {
		t.Errorf("got %s", got)
	}
}
