package command

import (
	"fmt"
	"strings"
	"testing"
)

func TestBadOptionsNameTheirCauseAndNoValue(t *testing.T) {
	ls := []string{"ls"}
	for want, o := range map[string]Options{
		"one of the following is required: command, argv": {},
		"mutually exclusive: command|argv":                {Command: new(""), Argv: ls},
		"mutually exclusive: stdin|stdin_file":            {Argv: ls, Stdin: new(""), StdinFile: new("f")},
		"stdout_file must not be empty":                   {Argv: ls, StdoutFile: new("")},
		"timeout must not be negative":                    {Argv: ls, Timeout: -1},
		"must not hold a NUL":                             {Argv: ls, Chdir: "a\x00"},
		`the name that begins with "A" holds "="`:         {Argv: ls, Env: map[string]string{"A=hush": ""}},
		"a name is empty":                                 {Argv: ls, Env: map[string]string{"": "hush"}},
		`"A" holds a NUL`:                                 {Argv: ls, Env: map[string]string{"A": "hush\x00"}},
		`"A" has 131074 bytes`:                            {Argv: ls, Env: map[string]string{"A": strings.Repeat("hush", 32<<10)}},
		"argv is empty":                                   {Argv: []string{}},
		"argv holds a NUL":                                {Argv: []string{"ls", "\x00"}},
		"command begins with an empty word":               {Command: new("'' a")},
	} {
		err := o.Validate()
		if err == nil {
			_, err = o.Words()
		}
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hush") {
			t.Errorf("got %.200s, want %s", got, want)
		}
	}
}
