package stream

import (
	"errors"
	"testing"
)

func TestARuntimesMessageIsCutAtASecret(t *testing.T) {
	const notFound = "executable file not found in $PATH"
	for _, c := range []struct{ message, want string }{
		{`exec: "URL=db://u:hush@h": ` + notFound, `exec: "URL=...: ` + notFound},
		{"executable file `URL=db://u:hu", "executable file `URL=..."},
		{"container is in CONTAINER_EXITED state", "container is in CONTAINER_EXITED state"},
	} {
		err := redactProgram(&NotStartedError{errors.New(c.message)}, "URL=db://u:hush@h?a=b")
		if err.Error() != c.want || Started(err) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
