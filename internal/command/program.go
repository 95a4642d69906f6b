package command

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/stream"
)

// CheckWords fails for words that no program can be started with. Its error calls them name.
func CheckWords(name string, words []string) error {
	switch {
	case len(words) == 0:
		return errors.New(name + " is empty")
	case words[0] == "":
		return errors.New(name + " begins with an empty word, where the program's name belongs")
	case slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "\x00") }):
		return errors.New(name + " holds a NUL character, which no program can be given")
	default:
		return nil
	}
}

// Program returns as much of a command's first word as a message or the log may show.
func Program(argv []string) string {
	shown, hidden := stream.SplitProgram(argv[0])
	if hidden != "" {
		return shown + "..."
	}
	return shown
}

// Secrets returns the ways in which an admission rule or a gateway may quote a first word that Program shortens.
func Secrets(argv []string) (forms []string) {
	if _, hidden := stream.SplitProgram(argv[0]); hidden == "" {
		return nil
	}
	quoted := strconv.Quote(argv[0])
	for _, form := range []string{argv[0], quoted[1 : len(quoted)-1]} {
		forms = append(forms, form, kube.WithoutQueries(form))
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}
