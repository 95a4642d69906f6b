package ansible

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// value is an argument as Ansible sent it. It stays JSON until its option's type is known, which keeps
// the digits of a number and the order of a dict.
type value = json.RawMessage

func quoted(s string) value {
	v, _ := json.Marshal(s) // a string always encodes
	return v
}

// pythonType names the type as Ansible's messages do.
func pythonType(v value) string {
	switch v[0] {
	case '"':
		return "str"
	case '{':
		return "dict"
	case '[':
		return "list"
	case 't', 'f':
		return "bool"
	case 'n':
		return "NoneType"
	}
	if bytes.ContainsAny(v, ".eE") {
		return "float"
	}
	return "int"
}

func cannotConvert(v value, to string) error {
	return fmt.Errorf("<class '%s'> cannot be converted to %s", pythonType(v), to)
}

var replacementChar = regexp.MustCompile(`\x{FFFD}|\\u[fF]{3}[dD]`)

// countReplacementChars counts those that the JSON really has. An escaped backslash begins no escape.
func countReplacementChars(v value) int {
	return len(replacementChar.FindAllIndex(bytes.ReplaceAll(v, []byte(`\\`), nil), -1))
}

func toStr(v value) (string, error) {
	if pythonType(v) != "str" {
		return repr(v), nil
	}
	var s string
	if err := json.Unmarshal(v, &s); err != nil {
		return "", err
	}
	// Python passes bytes that are not UTF-8 as lone surrogates, which Go would silently replace.
	if n := strings.Count(s, "\uFFFD"); n > 0 && n > countReplacementChars(v) {
		return "", errors.New("the value is not valid UTF-8 text")
	}
	return s, nil
}

var (
	trueWords  = []string{"y", "yes", "on", "1", "1.0", "true", "t"}
	falseWords = []string{"n", "no", "off", "0", "0.0", "false", "f"}
)

func toBool(v value) (bool, error) {
	if kind := pythonType(v); kind == "list" || kind == "dict" {
		return false, cannotConvert(v, "a bool")
	}
	s, err := toStr(v)
	if err != nil {
		return false, err
	}
	word := strings.ToLower(strings.TrimSpace(s))
	if slices.Contains(trueWords, word) {
		return true, nil
	}
	if slices.Contains(falseWords, word) {
		return false, nil
	}
	return false, fmt.Errorf("The value '%s' is not a valid boolean. Valid booleans include: "+
		"'y', 'yes', 'on', '1', 'true', 't', 1, 'n', 'no', 'off', '0', 'false', 'f', 0", s)
}

func toInt(v value) (int, error) {
	s, err := toStr(v)
	if err != nil {
		return 0, err
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if err != nil || f != math.Trunc(f) {
		return 0, fmt.Errorf(`"%s" cannot be converted to an int`, repr(v))
	}
	// Every int option is a count or seconds; the bound keeps them from overflowing a time.Duration.
	if math.Abs(f) > math.MaxInt32 {
		return 0, fmt.Errorf(`"%s" is out of range; the most is %d`, repr(v), math.MaxInt32)
	}
	return int(f), nil
}

func toList(v value) ([]string, error) {
	switch pythonType(v) {
	case "dict":
		return nil, cannotConvert(v, "a list")
	case "list":
		return itemsToStr(v)
	default:
		s, err := toStr(v)
		return strings.Split(s, ","), err
	}
}

func itemsToStr(list value) ([]string, error) {
	var items []value
	if err := json.Unmarshal(list, &items); err != nil {
		return nil, err
	}
	strs := make([]string, len(items))
	for i, item := range items {
		s, err := toStr(item)
		if err != nil {
			return nil, err
		}
		strs[i] = s
	}
	return strs, nil
}

var keyValue = regexp.MustCompile(`([^\s,=]+)=(?:"([^"]*)"|'([^']*)'|([^\s,]*))`)

func toDict(v value) (map[string]value, error) {
	dict := map[string]value{}
	if pythonType(v) == "dict" {
		return dict, json.Unmarshal(v, &dict)
	}
	if pythonType(v) != "str" {
		return nil, cannotConvert(v, "a dict")
	}
	s, err := toStr(v)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(s, "{") {
		// A template makes JSON or a Python literal of a dict. YAML comes last, as it has other escapes.
		if json.Unmarshal(literalToJSON(s), &dict) != nil && yaml.Unmarshal([]byte(s), &dict) != nil {
			return nil, errors.New("unable to evaluate string as dictionary")
		}
		return dict, nil
	}
	for _, m := range keyValue.FindAllStringSubmatch(s, -1) {
		dict[m[1]] = quoted(m[2] + m[3] + m[4])
	}
	if len(dict) == 0 || strings.Trim(keyValue.ReplaceAllString(s, ""), ", \t\r\n") != "" {
		return nil, errors.New("dictionary requested, could not parse JSON or key=value")
	}
	return dict, nil
}

// toDicts takes a single dict for a list of one.
func toDicts(v value) ([]map[string]value, error) {
	var items []value
	if json.Unmarshal(v, &items) != nil {
		items = []value{v}
	}
	dicts := make([]map[string]value, len(items))
	for i, item := range items {
		dict, err := toDict(item)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		dicts[i] = dict
	}
	return dicts, nil
}

// toStrMap converts each value of a dict as a str option's. A key that was left without one is empty.
func toStrMap(v value) (map[string]string, error) {
	dict, err := toDict(v)
	if err != nil {
		return nil, err
	}
	strs := map[string]string{}
	for key, item := range dict {
		if pythonType(item) == "NoneType" {
			strs[key] = ""
			continue
		}
		strs[key], err = toStr(item)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return strs, nil
}

var variable = regexp.MustCompile(`\$(\w+|\{[^}]*\})`)

// toPath expands $VAR and ~ and, as Python does, leaves alone what it cannot expand.
func toPath(v value) (string, error) {
	s, err := toStr(v)
	s = variable.ReplaceAllStringFunc(s, func(ref string) string {
		if text, ok := os.LookupEnv(strings.Trim(ref, "${}")); ok {
			return text
		}
		return ref
	})
	first, _, _ := strings.Cut(s, "/")
	if name, ok := strings.CutPrefix(first, "~"); ok {
		if home := homeOf(name); home != "" {
			s = home + s[len(first):]
		}
	}
	return s, err
}

func homeOf(name string) string {
	if name == "" {
		home, _ := os.UserHomeDir()
		return home
	}
	account, err := user.Lookup(name)
	if err != nil {
		return ""
	}
	return account.HomeDir
}

// Trim drops the byte order mark and blanks that a name brings along from a file, or from another task's stdout.
func Trim(name string) string { return strings.TrimSpace(strings.TrimPrefix(name, "\uFEFF")) }

// TrimAll is Trim for each item of a list.
func TrimAll(items []string) []string {
	var trimmed []string
	for _, item := range items {
		trimmed = append(trimmed, Trim(item))
	}
	return trimmed
}
