package command

import (
	"fmt"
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
