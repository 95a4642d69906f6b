// Package doccheck holds a module's documentation to its options, for the modules' tests.
package doccheck

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"ferry.kube/internal/ansible"
)

type option struct {
	Type       string
	Required   bool
	Default    any
	Aliases    []string
	Choices    []string
	Suboptions map[string]option
}

type documentation struct {
	Options   map[string]option
	Fragments []string `json:"extends_documentation_fragment"`
}

// Agree fails the test unless the module's .yml file, with its fragments, describes just the options of O.
func Agree[O any](t *testing.T, module string) {
	t.Helper()
	var file struct{ Documentation documentation }
	parse(t, read(t, "modules/"+module+".yml"), &file)
	documented := file.Documentation.Options
	for _, name := range file.Documentation.Fragments {
		parts := append(strings.Split(strings.TrimPrefix(name, "ferry.kube."), "."), "documentation")
		literal := regexp.MustCompile(`(?s)` + strings.ToUpper(parts[1]) + ` = r"""(.*?)"""`)
		var fragment documentation
		parse(t, literal.FindStringSubmatch(read(t, "doc_fragments/"+parts[0]+".py"))[1], &fragment)
		maps.Copy(documented, fragment.Options)
	}
	asText := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Default" },
		cmp.Comparer(func(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) }))
	if diff := cmp.Diff(declared(ansible.Spec[O]()), documented, asText); diff != "" {
		t.Errorf("the options and their documentation differ (-code +documentation):\n%s", diff)
	}
}

func declared(spec []ansible.Option) map[string]option {
	if spec == nil {
		return nil
	}
	options := map[string]option{}
	for _, o := range spec {
		described := option{Type: o.Type, Required: o.Required, Aliases: o.Aliases, Choices: o.Choices, Suboptions: declared(o.Suboptions)}
		if o.Default != "" {
			described.Default = o.Default
		}
		options[o.Name] = described
	}
	return options
}

func read(t *testing.T, plugin string) string {
	t.Helper()
	text, err := os.ReadFile("../../plugins/" + plugin)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parse(t *testing.T, text string, into any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), into); err != nil {
		t.Fatal(err)
	}
}
