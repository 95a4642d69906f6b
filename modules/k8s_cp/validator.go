package main

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"ferry.kube/internal/command"
)

// validator is the option validate, split into words. The path comes into them only after that, so it cannot split one.
type validator []string

// parseValidator returns nil for an empty option, as from a template of a variable that is not set.
func parseValidator(option string) (validator, error) {
	words, err := command.Split(strings.TrimPrefix(option, "\uFEFF"))
	if err != nil {
		return nil, fmt.Errorf("validate: %w", err)
	}
	if len(words) == 0 {
		return nil, nil
	}
	if err := command.CheckWords("validate", words); err != nil {
		return nil, err
	}
	switch {
	case hasOperator(words) && hasOperator(strings.Fields(option)): // As an argument, it would let any file pass.
		return nil, errors.New("validate has |, || or &&, but no shell reads it; write it as sh -c '...'")
	case !slices.ContainsFunc(words, hasPlaceholder): // It begins as ansible.builtin.copy's message does.
		return nil, errors.New("validate must contain %s, which stands for the file to check")
	default:
		return words, nil
	}
}

func hasOperator(words []string) bool {
	return slices.Contains(words, "|") || slices.Contains(words, "||") || slices.Contains(words, "&&")
}

// hasPlaceholder reads %% as Python does, for a percent sign.
func hasPlaceholder(word string) bool {
	return strings.Contains(strings.ReplaceAll(word, "%%", ""), "%s")
}

var (
	// plain matches a path that means the same in any script, and a word that is no script, such as --config=%s.
	plain = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

	scriptFlag = regexp.MustCompile(`^-[a-z]*c$`)
	shells     = []string{"sh", "ash", "bash", "dash", "ksh", "zsh"}
)

// pathVariable holds the path for a shell's script, which must not read it as code.
const pathVariable = "FERRY_KUBE_STAGED"

// commandFor returns the command that checks a file. It fails where it cannot keep the path one word.
func (v validator) commandFor(file string) (command.Command, error) {
	cmd := command.Command{Stoppable: true}
	for i, word := range v {
		filled, isSafe := fill(word, file), plain.MatchString(word)
		switch {
		case !hasPlaceholder(word) || plain.MatchString(file):
			isSafe = true
		case v.isShellScript(i):
			filled, isSafe = withPathVariable(word)
			cmd.Env = map[string]string{pathVariable: file}
		}
		if !isSafe {
			return command.Command{}, fmt.Errorf("validate has %%s inside a longer text, where the path %q could be "+
				"read as code; give %%s as a word of its own", file)
		}
		cmd.Argv = append(cmd.Argv, filled)
	}
	return cmd, nil
}

func fill(word, file string) string { return strings.NewReplacer("%%", "%", "%s", file).Replace(word) }

// scriptPart matches an escaped character, a quoted text, and a % with its letter.
var scriptPart = regexp.MustCompile(`(?s)\\.|'[^']*'|"(\\.|[^"\\])*"|%[%s]`)

// withPathVariable puts the variable in the place of %s in a shell's script. That is not safe inside a longer quoted
// text, which may be the script of yet another program.
func withPathVariable(script string) (filled string, isSafe bool) {
	isSafe = true
	filled = scriptPart.ReplaceAllStringFunc(script, func(part string) string {
		if part == "%s" || part == `"%s"` || part == "'%s'" {
			return `"$` + pathVariable + `"`
		}
		if hasPlaceholder(part) {
			isSafe = false
		}
		return fill(part, "")
	})
	return filled, isSafe
}

// isShellScript reports whether a word is the script in a command such as sh -c '...' or env A=1 bash -ec '...'.
func (v validator) isShellScript(index int) bool {
	isShell := func(word string) bool { return slices.Contains(shells, path.Base(word)) }
	shell := slices.IndexFunc(v, isShell)
	if shell < 0 {
		return false
	}
	flag := slices.IndexFunc(v[shell:], scriptFlag.MatchString)
	return flag > 0 && index == shell+flag+1
}
