package command

import (
	"fmt"
	"strconv"
	"strings"
)

// splitProgram cuts a first word after its first "=" or space. The rest may be a secret, as in PGPASSWORD=x or
// "mysql -px".
func splitProgram(word string) (shown, hidden string) {
	end := strings.IndexAny(word, "= \t\r\n") + 1
	if end == 0 {
		return word, ""
	}
	return word[:end], word[end:]
}

// Program returns as much of a command's first word as a message or the log may show.
func Program(argv []string) string {
	shown, hidden := splitProgram(argv[0])
	if hidden != "" {
		return shown + "..."
	}
	return shown
}

// Secrets returns the ways in which a runtime or an admission rule may quote a first word that Program shortens.
func Secrets(argv []string) (forms []string) {
	if _, hidden := splitProgram(argv[0]); hidden == "" {
		return nil
	}
	const quotings = 3 // none, the runtime's, and one more by what passes its message on
	for form := argv[0]; len(forms) < quotings; {
		forms = append(forms, form)
		quoted := strconv.Quote(form)
		form = quoted[1 : len(quoted)-1]
	}
	return forms
}

// slip names the likely mistake behind a first word that is no program, or returns "".
func (o Options) slip(argv []string) string {
	shown, hidden := splitProgram(argv[0])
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
