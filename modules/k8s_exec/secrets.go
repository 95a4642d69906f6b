package main

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var credentialName = regexp.MustCompile(`(?i)password|passwd|passphrase|secret|(pass|_pwd?|token|_key|apikey)s?$`)

// minSecretLength keeps a setting such as USE_TOKEN=false from spoiling the output.
const minSecretLength = 6

// secretsIn returns the parts of env that look like credentials. A command may print a value's lines apart, so each is
// a secret of its own.
func secretsIn(env map[string]string) []string {
	var secrets []string
	for name, value := range env {
		if credentialName.MatchString(name) {
			for line := range strings.Lines(value) {
				secrets = append(secrets, strings.TrimSpace(line))
			}
		}
		if address, err := url.Parse(strings.TrimSpace(value)); err == nil && address.User != nil {
			password, _ := address.User.Password()
			_, asWritten, _ := strings.Cut(address.User.String(), ":")
			secrets = append(secrets, password, asWritten)
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecretLength })
}
