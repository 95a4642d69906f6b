package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"ferry.kube/internal/command"
)

func TestTheWordsOfValidate(t *testing.T) {
	const plainPath, oddPath = "/é/.ferry-A", "/a b/%s"
	for _, c := range []struct{ option, path, want string }{
		{"nginx -t -c %s", oddPath, `["nginx" "-t" "-c" "/a b/%s"]`},
		{"\uFEFFcheck '%s' \"%s\"\r\n", oddPath, `["check" "/a b/%s" "/a b/%s"]`},
		{"check --config=%s 100%% 5% %%s", oddPath, `["check" "--config=/a b/%s" "100%" "5%" "%s"]`},
		{"sh -c 'a %s | b'", plainPath, `["sh" "-c" "a /é/.ferry-A | b"]`},
		{"sh -c 'a %s | b'", oddPath, `["sh" "-c" "a \"$FERRY_KUBE_STAGED\" | b"]`},
		{`sh -c 'a "$@"' sh -c %s`, oddPath, `["sh" "-c" "a \"$@\"" "sh" "-c" "/a b/%s"]`},
		{`python -c "open('%s')"`, plainPath, `["python" "-c" "open('/é/.ferry-A')"]`},
		{`python -c "open('%s')"`, oddPath, "could be read as code"},
		{`sh -c '! grep bad "/%s"'`, oddPath, "could be read as code"},
		{`sh -c "a '--x=%s'"`, oddPath, "could be read as code"},
		{`sh -c 'a "$(b %s)"'`, oddPath, "could be read as code"},
		{`sh -c 'a "it is 5%%" \" --x=%s'`, oddPath, `"a \"it is 5%\" \\\" --x=\"$FERRY_KUBE_STAGED\""`},
		{"cat %s | check", plainPath, "no shell reads it"},
		{"grep -F '|' %s", plainPath, `["grep" "-F" "|" `},
		{" \r\n", plainPath, "[]"},
		{"check %%s", plainPath, "validate must contain %s"},
		{"check '%s", plainPath, "validate: No closing quotation"},
		{"'' %s", plainPath, "begins with an empty word"},
		{"a\x00 %s", plainPath, "NUL"},
	} {
		var cmd command.Command
		v, err := parseValidator(c.option)
		if err == nil {
			cmd, err = v.commandFor(c.path)
		}
		if got := fmt.Sprintf("%q %v", cmd.Argv, err); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.option, got, c.want)
		}
	}
}

func TestAnyPathReachesTheProgramAsOneWord(t *testing.T) {
	pieces := []string{"a", " ", "\n", "'", `"`, `\`, "$(echo)", "`", "$HOME", ";", "*", "%s", "%%", "#", "é"}
	random := rand.New(rand.NewPCG(2, 1))
	for range 30 {
		chosen := make([]string, random.IntN(6))
		for i := range chosen {
			chosen[i] = pieces[random.IntN(len(pieces))]
		}
		path := "/" + strings.Join(chosen, "")
		for _, option := range []string{
			"printf [%%s] %s",
			`sh -c 'printf [%%s] %s'`,
			`env A=1 /bin/sh -e -c 'printf [%%s] "%s"'`,
			`sh -ec "printf [%%s] '%s'"`,
		} {
			v, _ := parseValidator(option)
			cmd, _ := v.commandFor(path)
			if ran, err := command.RunLocally(t.Context(), cmd.Argv, cmd.Env); ran.Stdout != "["+path+"]" {
				t.Errorf("%s, with %q: got %+v and %v", option, path, ran, err)
			}
		}
	}
}
