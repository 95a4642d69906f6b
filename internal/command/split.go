package command

import (
	"errors"
	"strings"
)

// These have the messages of Python's shlex.
var (
	ErrOpenQuote  = errors.New("No closing quotation")
	ErrOpenEscape = errors.New("No escaped character")
)

// Split cuts a command line into words as Python's shlex.split does: quotes and backslashes count, and nothing
// else. Go's shlex libraries also know comments, or escapes that it lacks.
func Split(line string) ([]string, error) {
	var (
		words  []string
		word   strings.Builder
		inWord bool
		quote  byte
	)
	for i := 0; i < len(line); i++ {
		c := line[i]
		switch {
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
			continue
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'':
			i++
			if i == len(line) {
				return nil, ErrOpenEscape
			}
			if quote == '"' && line[i] != '"' && line[i] != '\\' {
				word.WriteByte('\\')
			}
			word.WriteByte(line[i])
		default:
			word.WriteByte(c)
		}
		inWord = true
	}
	if quote != 0 {
		return nil, ErrOpenQuote
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}
