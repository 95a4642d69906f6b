package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ferry.kube/internal/stream"
	"ferry.kube/internal/wording"
)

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
		forms = append(forms, form, wording.WithoutQueries(form))
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// slip names the likely mistake behind a first word that is no program, or returns "".
func (o Options) slip(argv []string) string {
	shown, hidden := stream.SplitProgram(argv[0])
	taken := fmt.Sprintf("The first word, %q, is taken as the program's name", Program(argv))
	switch {
	case strings.HasSuffix(shown, "="):
		return taken + "; to set a variable, use the option env"
	case hidden == "":
		return ""
	case o.Argv != nil:
		return taken + "; split argv, so that the program and each argument is an item of its own"
	default:
		return taken + "; do not put the program and its arguments in one pair of quotes"
	}
}
