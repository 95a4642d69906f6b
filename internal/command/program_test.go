package command

import (
	"fmt"
	"testing"
)

func TestAFirstWordIsShownUpToItsSecret(t *testing.T) {
	for _, c := range []struct{ word, shown, secrets string }{
		{"psql", "psql", "[]"},
		{"URL=db://u:p@h?a=b", "URL=...", "[URL=db://u:p@h URL=db://u:p@h?a=b]"},
		{"A=", "A=", "[]"},
		{"PGPASSWORD=x y", "PGPASSWORD=...", "[PGPASSWORD=x y]"},
		{`mysql -p"x=`, "mysql ...", `[mysql -p"x= mysql -p\"x=]`},
	} {
		argv := []string{c.word, "argument"}
		if Program(argv) != c.shown || fmt.Sprint(Secrets(argv)) != c.secrets {
			t.Errorf("%s: got %q and %q", c.word, Program(argv), Secrets(argv))
		}
	}
}
