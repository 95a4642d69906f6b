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
		secret = strings.TrimSpace(secret)
		if secret != "" && !slices.Contains(s, secret) {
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
	return s.maskWithin(text)
}

// maskWithin is for a part of a longer text.
func (s secrets) maskWithin(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "********")
	}
	return text
}

// partialAtEnd returns the length of the longest end of text with which a secret begins.
func (s secrets) partialAtEnd(text string) int {
	longest := 0
	for _, secret := range s {
		for length := min(len(secret)-1, len(text)); length > longest; length-- {
			if strings.HasSuffix(text, secret[:length]) {
				longest = length
			}
		}
	}
	return longest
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
func (r Result) masked(inValues, inDiagnostics secrets) (Result, error) {
	out := Result{}
	for key, v := range r {
		hidden := inValues
		if slices.Contains(diagnosticKeys, key) {
			hidden = inDiagnostics
		}
		var err error
		switch v := v.(type) {
		case string: // output can be large, and needs no trip through JSON
			out[key] = hidden.mask(v)
		case []Result:
			out[key], err = maskedParts(v, inValues, inDiagnostics)
		default:
			out[key], err = hidden.maskEncoded(v)
		}
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

func maskedParts(parts []Result, inValues, inDiagnostics secrets) ([]Result, error) {
	out := make([]Result, len(parts))
	for i, part := range parts {
		masked, err := part.masked(inValues, inDiagnostics)
		if err != nil {
			return nil, err
		}
		out[i] = masked
	}
	return out, nil
}

// maskEncoded masks a value of any type, by way of its JSON.
func (s secrets) maskEncoded(v any) (any, error) {
	encoded, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	var plain any
	err = decodeExactly(encoded, &plain)
	return s.maskAll(plain), err
}
