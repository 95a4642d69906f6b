package ansible

import (
	"slices"
	"strings"
)

// secrets are strings to keep out of a result. They are sorted longest first, so that one which contains
// another leaves no remainder.
type secrets []string

func (s secrets) with(more ...string) secrets {
	s = slices.Clone(s)
	for _, secret := range more {
		if secret = strings.TrimSpace(secret); secret != "" && !slices.Contains(s, secret) {
			s = append(s, secret)
		}
	}
	slices.SortFunc(s, func(a, b string) int { return len(b) - len(a) })
	return s
}

// mask uses Ansible's two placeholders.
func (s secrets) mask(text string) string {
	if slices.Contains(s, text) {
		return "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
	}
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "********")
	}
	return text
}

// maskAll masks every string in a decoded JSON value, in place. Keys are ours and stay.
func (s secrets) maskAll(v any) any {
	switch v := v.(type) {
	case string:
		return s.mask(v)
	case []any:
		for i := range v {
			v[i] = s.maskAll(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = s.maskAll(v[key])
		}
	}
	return v
}
