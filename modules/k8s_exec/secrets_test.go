package main

import (
	"slices"
	"strings"
	"testing"
)

func TestWhichVariablesAreMaskedInOutput(t *testing.T) {
	for variable, want := range map[string]string{
		"PGPASSWORD=hunter2":                      "hunter2",
		"SECRET_KEY_BASE=abcdef\n":                "abcdef",
		"db_pw=hunter2":                           "hunter2",
		"TLS_KEY=first line\r\n==\nsecond line":   "first line|second line",
		"DATABASE_URL=db://me:hunter%402@host/db": "hunter%402|hunter@2",
		"DATABASE_URL=db://username@host/db":      "",
		"USE_TOKEN=false":                         "",
		"SORT_KEY=id":                             "",
		"RAILS_ENV=production":                    "",
		"OLDPWD=/srv/shop":                        "",
	} {
		name, value, _ := strings.Cut(variable, "=")
		secrets := secretsIn(map[string]string{name: value})
		if got := strings.Join(slices.Sorted(slices.Values(secrets)), "|"); got != want {
			t.Errorf("%q: got %q, want %q", variable, got, want)
		}
	}
}
