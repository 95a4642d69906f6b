package command

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for line, want := range map[string]string{
		"":                `[] <nil>`,
		" a\tb\r\nc ":     `["a" "b" "c"] <nil>`,
		`a\ b`:            `["a b"] <nil>`,
		`a'b c'"d e"f`:    `["ab cd ef"] <nil>`,
		`'' ""`:           `["" ""] <nil>`,
		`'\' "\"\\\$\n"`:  `["\\" "\"\\\\$\\n"] <nil>`,
		`\a\'`:            `["a'"] <nil>`,
		"a\\\nb":          `["a\nb"] <nil>`,
		`#c $x * ; ~ | é`: `["#c" "$x" "*" ";" "~" "|" "é"] <nil>`,
		`a "b`:            `[] No closing quotation`,
		`a '`:             `[] No closing quotation`,
		`a\`:              `[] No escaped character`,
	} {
		words, err := Split(line)
		if got := fmt.Sprintf("%q %v", words, err); got != want {
			t.Errorf("%q: got %s, want %s", line, got, want)
		}
	}
}

const shlex = `
import json, shlex, sys
def split(line):
    try:
        return {"words": shlex.split(line)}
    except ValueError as error:
        return {"error": str(error)}
json.dump([split(line) for line in json.load(sys.stdin.buffer)], sys.stdout)
`

func TestSplitAgreesWithPython(t *testing.T) {
	alphabet := []rune("ab  \t\r\n\v\f''\"\"\\\\#$`;=-é日\u00a0\u2028\ufeff\x00")
	random := rand.New(rand.NewPCG(4, 8))
	lines := make([]string, 50_000)
	for i := range lines {
		for range random.IntN(16) {
			lines[i] += string(alphabet[random.IntN(len(alphabet))])
		}
	}
	input, _ := json.Marshal(lines)
	python := exec.CommandContext(t.Context(), "python3", "-c", shlex)
	python.Stdin = bytes.NewReader(input)
	output, err := python.Output()
	var want []struct {
		Words []string
		Error string
	}
	if err != nil || json.Unmarshal(output, &want) != nil || len(want) != len(lines) {
		t.Fatalf("python3 gave %v and %d answers", err, len(want))
	}
	for i, line := range lines {
		words, err := Split(line)
		message := ""
		if err != nil {
			message = err.Error()
		}
		if !slices.Equal(words, want[i].Words) || message != want[i].Error {
			t.Fatalf("%q: got %q and %v, Python gives %q", line, words, err, want[i])
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add(`sh -c 'echo "$x"' a\ b "\"\\\n" ''`)
	f.Add("a\tb\r\n\xff \"open")
	quotings := []func(word string) string{
		func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" },
		func(word string) string { return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"` },
	}
	f.Fuzz(func(t *testing.T, line string) {
		words, err := Split(line)
		fields := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) })
		if !strings.ContainsAny(line, `'"\`) && (err != nil || !slices.Equal(words, fields)) {
			t.Errorf("%q: got %q and %v", line, words, err)
		}
		if err != nil {
			return
		}
		// A line that is whole leaves nothing open that could change the next word.
		for _, quote := range quotings {
			longer := line + " " + quote(line)
			if got, err := Split(longer); err != nil || !slices.Equal(got, append(words, line)) {
				t.Errorf("%q: got %q and %v", longer, got, err)
			}
		}
	})
}
