package ansible

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// repr renders v as Python's repr would. Ansible turns a list or dict into a string option that way, and
// its messages quote values so.
func repr(v value) string {
	tokens := json.NewDecoder(bytes.NewReader(v))
	tokens.UseNumber()
	return nextRepr(tokens)
}

func nextRepr(tokens *json.Decoder) string {
	token, _ := tokens.Token() // the args file was checked as a whole
	switch token := token.(type) {
	case json.Delim:
		var items []string
		for tokens.More() {
			item := nextRepr(tokens)
			if token == '{' {
				item += ": " + nextRepr(tokens)
			}
			items = append(items, item)
		}
		end, _ := tokens.Token()
		return fmt.Sprintf("%v%s%v", token, strings.Join(items, ", "), end)
	case string:
		return stringRepr(token)
	case json.Number:
		return token.String()
	case bool:
		if token {
			return "True"
		}
		return "False"
	default:
		return "None"
	}
}

func stringRepr(s string) string {
	body := strconv.Quote(s)
	body = strings.ReplaceAll(body[1:len(body)-1], `\"`, `"`)
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		return `"` + body + `"`
	}
	return "'" + strings.ReplaceAll(body, "'", `\'`) + "'"
}

var (
	literalToken = regexp.MustCompile(`'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|\w+`)
	jsonWords    = map[string]string{"True": "true", "False": "false", "None": "null"}
)

// literalToJSON undoes Python's repr. It leaves alone what is JSON already, and what it cannot read.
func literalToJSON(literal string) []byte {
	return literalToken.ReplaceAllFunc([]byte(literal), func(token []byte) []byte {
		if word, isWord := jsonWords[string(token)]; isWord {
			return []byte(word)
		}
		if json.Valid(token) || (token[0] != '\'' && token[0] != '"') {
			return token
		}
		var text strings.Builder
		for rest := string(token[1 : len(token)-1]); rest != ""; {
			char, _, tail, err := strconv.UnquoteChar(rest, token[0])
			if err != nil {
				return token
			}
			text.WriteRune(char) // To Python, \xe9 is a character and not a byte.
			rest = tail
		}
		return quoted(text.String())
	})
}
