package ansible

import (
	"bytes"
	"encoding/json"
	"fmt"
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
