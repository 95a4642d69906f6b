package docs

import (
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// goTexts returns a file's string literals, and so no comment. Literals that are joined by + count as one.
func goTexts(source string) (texts []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	continuesText := false
	for {
		_, kind, literal := s.Scan()
		switch kind {
		case token.EOF:
			return texts
		case token.STRING:
			text, _ := strconv.Unquote(literal)
			if !continuesText {
				texts = append(texts, "")
			}
			texts[len(texts)-1] += text
			continuesText = true
		case token.ADD:
		default:
			continuesText = false
		}
	}
}

var (
	pythonText = regexp.MustCompile(`"[^"\n]+"`)
	// quotedMessage matches the first cell of a table's row.
	quotedMessage = regexp.MustCompile("(?m)^\\| `([^`]+)`")
)

func TestEachQuotedMessageIsInTheCode(t *testing.T) {
	var texts []string
	for _, file := range filesIn(t, ".go", "internal", "modules") {
		texts = append(texts, goTexts(read(t, file))...)
	}
	for _, file := range filesIn(t, ".py", "plugins") {
		texts = append(texts, pythonText.FindAllString(read(t, file), -1)...)
	}
	page := read(t, root+"/docs/troubleshooting.md")
	quoted := quotedMessage.FindAllStringSubmatch(page, -1)
	if rows := strings.Count(page, "\n| ") - strings.Count(page, "\n| Message |"); len(quoted) != rows || rows == 0 {
		t.Errorf("%d of %d rows begin with a quoted message", len(quoted), rows)
	}
	for _, match := range quoted {
		for part := range strings.SplitSeq(match[1], "...") {
			isIn := func(text string) bool { return strings.Contains(text, strings.TrimSpace(part)) }
			if !slices.ContainsFunc(texts, isIn) {
				t.Errorf("no text in the code has %q, of the message %q", part, match[1])
			}
		}
	}
}

func TestOnlyStringLiteralsCountAsTexts(t *testing.T) {
	got := goTexts("// comment\nf(\"a \"+\n`b`, \"c\"+name+\"d\")")
	if want := []string{"a b", "c", "d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
