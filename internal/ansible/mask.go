package ansible

import (
	"encoding/json"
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

var diagnosticKeys = []string{"msg", "warnings", "log"}

// masked returns a copy of r without the secrets.
func (r Result) masked(inValues, inDiagnostics secrets) (out Result, err error) {
	out = Result{}
	for key, v := range r {
		hide := inValues
		if slices.Contains(diagnosticKeys, key) {
			hide = inDiagnostics
		}
		switch v := v.(type) {
		case string: // output can be large, and needs no trip through JSON
			out[key] = hide.mask(v)
		case []Result:
			parts := make([]Result, len(v))
			for i := 0; err == nil && i < len(v); i++ {
				parts[i], err = v[i].masked(inValues, inDiagnostics)
			}
			out[key] = parts
		default:
			out[key], err = hide.maskEncoded(v)
		}
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (s secrets) maskEncoded(v any) (any, error) {
	encoded, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	var plain any
	err = decodeExactly(encoded, &plain)
	return s.maskAll(plain), err
}
