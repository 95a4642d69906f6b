package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ferry.kube/tests/docs/plugindoc"
)

const root = "../../.."

func TestTheReferenceIsCurrent(t *testing.T) {
	pages, err := render(root)
	if err != nil {
		t.Fatal(err)
	}
	committed := map[string]string{}
	files, _ := os.ReadDir(root + "/docs/reference")
	for _, file := range files {
		text, _ := os.ReadFile(root + "/docs/reference/" + file.Name())
		committed[file.Name()] = string(text)
	}
	if diff := cmp.Diff(committed, pages); diff != "" {
		t.Errorf(`docs/reference is stale; run "make docs" (-committed +current):`+"\n%s", diff)
	}
	for name, text := range pages {
		if macro := regexp.MustCompile(`\b[A-Z]{1,2}\([^)]*\)`).FindString(text); macro != "" {
			t.Errorf("%s has the macro %s, which the generator does not know", name, macro)
		}
	}
}

func TestATableOfOptions(t *testing.T) {
	var p page
	p.options(map[string]plugindoc.Option{
		"b": {Type: "dict", Required: true, Description: plugindoc.Text{"Needs O(a=x).", "Try V(a|b)."},
			Suboptions: map[string]plugindoc.Option{"c": {Type: "bool", Default: false}}},
		"a": {Type: "list", Elements: "str", Choices: []string{"x", "y"}, Description: plugindoc.Text{"Some."}},
	})
	const want = "| Option | Type | Default | Description |\n|---|---|---|---|\n" +
		"| `a` | list of str |  | Some. Choices: `x`, `y`. |\n" +
		"| `b` | dict | **required** | Needs `a=x`. Try `a\\|b`. |\n" +
		"| `b.c` | bool | `false` |  |\n\n"
	if diff := cmp.Diff(want, p.String()); diff != "" {
		t.Error(diff)
	}
}
