package command

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxVariable is Linux's limit for NAME=value.
const maxVariable = 128<<10 - 1

// Options are those of k8s_exec that say what to run, and how.
type Options struct {
	Command         *string           `option:"command"`
	Argv            []string          `option:"argv"`
	Stdin           *string           `option:"stdin"`
	StdinAddNewline bool              `option:"stdin_add_newline" default:"true"`
	StdinFile       *string           `option:"stdin_file,path"`
	StdoutFile      *string           `option:"stdout_file,path"`
	Chdir           string            `option:"chdir"`
	Env             map[string]string `option:"env"`
	Creates         string            `option:"creates"`
	Removes         string            `option:"removes"`
	Timeout         int               `option:"timeout"`
	StripEmptyEnds  bool              `option:"strip_empty_ends" default:"false"`
}

// Validate checks all but the command's words. No message holds a value of env.
func (o Options) Validate() error {
	switch {
	case o.Command != nil && o.Argv != nil:
		return errors.New("parameters are mutually exclusive: command|argv")
	case o.Command == nil && o.Argv == nil:
		return errors.New("one of the following is required: command, argv")
	case o.Stdin != nil && o.StdinFile != nil:
		return errors.New("parameters are mutually exclusive: stdin|stdin_file")
	case o.Timeout < 0:
		return errors.New("timeout must not be negative; 0 means no limit")
	case hasNUL(o.Chdir + o.Creates + o.Removes):
		return errors.New("chdir, creates and removes must not hold a NUL character")
	case isNoPath(o.StdinFile) || isNoPath(o.StdoutFile):
		return errors.New("stdin_file and stdout_file must not be empty or hold a NUL character")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Env)) {
		before, _, hasEquals := strings.Cut(name, "=")
		switch size := len(name) + 1 + len(o.Env[name]); {
		case hasEquals:
			return fmt.Errorf(`env: the name that begins with %q holds "="; write NAME: value`, before)
		case name == "":
			return errors.New("env: a name is empty")
		case hasNUL(name + o.Env[name]):
			return fmt.Errorf("env: %q holds a NUL character, which no program can be given", name)
		case size > maxVariable:
			return fmt.Errorf("env: %.100q has %d bytes, and Linux allows a variable %d; use stdin", name, size, maxVariable)
		}
	}
	return nil
}

func hasNUL(s string) bool { return strings.Contains(s, "\x00") }

func isNoPath(s *string) bool { return s != nil && (*s == "" || hasNUL(*s)) }

// Words returns the program and its arguments.
func (o Options) Words() (words []string, err error) {
	option, words := "argv", o.Argv
	if o.Command != nil {
		option = "command"
		words, err = Split(*o.Command)
	}
	switch {
	case err != nil:
		return nil, err
	case len(words) == 0:
		return nil, errors.New(option + " is empty")
	case words[0] == "":
		return nil, errors.New(option + " begins with an empty word, where the program's name belongs")
	case slices.ContainsFunc(words, hasNUL):
		return nil, errors.New(option + " holds a NUL character, which no program can be given")
	}
	return words, nil
}
