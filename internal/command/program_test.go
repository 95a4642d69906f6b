package command

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFirstWordIsShownUpToItsSecret(t *testing.T) {
	for _, c := range []struct{ word, shown, secrets, slip string }{
		{"psql", "psql", "[]", ""},
		{"URL=db://u:p@h?a=b", "URL=...", "[URL=db://u:p@h URL=db://u:p@h?a=b]", "use the option env"},
		{"A=", "A=", "[]", "use the option env"},
		{"PGPASSWORD=x y", "PGPASSWORD=...", "[PGPASSWORD=x y]", "use the option env"},
		{`mysql -p"x=`, "mysql ...", `[mysql -p"x= mysql -p\"x=]`, "split argv"},
	} {
		argv := []string{c.word, "argument"}
		slip := Options{Argv: argv}.slip(argv)
		if Program(argv) != c.shown || fmt.Sprint(Secrets(argv)) != c.secrets || !strings.Contains(slip, c.slip) || (slip == "") != (c.slip == "") {
			t.Errorf("%s: got %q, %q and %q", c.word, Program(argv), Secrets(argv), slip)
		}
	}
}
