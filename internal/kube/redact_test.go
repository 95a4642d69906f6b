package kube

import (
	"strings"
	"testing"
)

func TestWithoutQueries(t *testing.T) {
	for _, row := range []struct{ name, text, want string }{
		{"a quoted URL", `Post "https://n/exec?command=a&command=b": EOF`, `Post "https://n/exec": EOF`},
		{"several URLs", "/a?x=1 and /b?y.z=2", "/a and /b"},
		{"a question is no query", "is it up? a=b", "is it up? a=b"},
	} {
		if got := WithoutQueries(row.text); got != row.want {
			t.Errorf("%s: got %q, want %q", row.name, got, row.want)
		}
	}
}

func TestExcerpt(t *testing.T) {
	for _, row := range []struct{ name, page, want string }{
		{"one line", "Bad\n\tGateway\n", "Bad Gateway"},
		{"a title", "<!DOCTYPE html><title>Sign\nin</title><p>More", `an HTML page that says "Sign in: More"`},
		{"a repeated title", "<html><title>502</title><h1>502</h1>nginx", `an HTML page that says "502 nginx"`},
		{"no title", "<html><style>p {}</style><h1>Bad</h1><!-- x -->Host<a", `an HTML page that says "Bad Host"`},
		{"no text", "<html><script>go()", "an HTML page"},
		{"a query in HTML", "<h1>No /exec?command=<title>secret</title>", `an HTML page that says "No /exec"`},
		{"a decoded query", "cannot get /exec?command=echo my secret</p>", "cannot get /exec"},
		{"a long page", strings.Repeat("é", 301), strings.Repeat("é", 300)},
	} {
		if got := Excerpt(row.page); got != row.want {
			t.Errorf("%s: got %q, want %q", row.name, got, row.want)
		}
	}
}
