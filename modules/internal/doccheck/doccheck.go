// Package doccheck compares a module's documentation with its options, for the modules' tests.
package doccheck

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"ferry.kube/internal/ansible"
)

const root = "../../"

type option struct {
	Description any
	Type        string
	Required    bool
	Default     any
	Aliases     []string
	Choices     []string
	Suboptions  map[string]option
}

type documentation struct {
	Options    map[string]option
	Fragments  []string `json:"extends_documentation_fragment"`
	Attributes map[string]struct{ Support string }
}

// Agree fails the test unless the module's .yml file, with its fragments, describes just the options of O,
// and O takes each task of that module in its examples and in the manual.
func Agree[O any](t *testing.T, module string) {
	t.Helper()
	var file struct {
		Documentation documentation
		Examples      string
	}
	parse(t, read(t, root+"plugins/modules/"+module+".yml"), &file)
	documented := file.Documentation.Options
	for _, name := range file.Documentation.Fragments {
		parts := append(strings.Split(strings.TrimPrefix(name, "ferry.kube."), "."), "documentation")
		literal := regexp.MustCompile(`(?s)` + strings.ToUpper(parts[1]) + ` = r"""(.*?)"""`)
		var fragment documentation
		parse(t, literal.FindStringSubmatch(read(t, root+"plugins/doc_fragments/"+parts[0]+".py"))[1], &fragment)
		maps.Copy(documented, fragment.Options)
	}
	defaultsAsText := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Default" },
		cmp.Comparer(func(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) }))
	descriptionsByPresence := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Description" },
		cmp.Comparer(func(a, b any) bool { return (a == nil) == (b == nil) }))
	declared := declaredOptions(ansible.Spec[O]())
	if diff := cmp.Diff(declared, documented, defaultsAsText, descriptionsByPresence); diff != "" {
		t.Errorf("the options and their documentation differ (-code +documentation):\n%s", diff)
	}
	for _, mode := range []string{"check_mode", "diff_mode"} {
		if file.Documentation.Attributes[mode].Support == "" {
			t.Errorf("the documentation does not say whether %s is supported", mode)
		}
	}
	if checkTasks[O](t, module, "EXAMPLES", file.Examples) == 0 {
		t.Error("the documentation has no example")
	}
	pages, _ := filepath.Glob(root + "docs/*.md")
	for _, page := range append(pages, root+"README.md") {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(- .*?)```").FindAllStringSubmatch(read(t, page), -1) {
			checkTasks[O](t, module, page, block[1])
		}
	}
}

// checkTasks validates the module's tasks. It returns how many in a list of tasks or plays are the module's.
func checkTasks[O any](t *testing.T, module, where, text string) (count int) {
	t.Helper()
	var tasks []map[string]json.RawMessage
	parse(t, text, &tasks)
	for _, task := range tasks {
		if play, ok := task["tasks"]; ok {
			count += checkTasks[O](t, module, where, string(play))
		}
		if arguments, ok := task["ferry.kube."+module]; ok {
			count++
			if err := ansible.Check[O](arguments); err != nil {
				t.Errorf("%s has a task that is refused: %v: %s", where, err, arguments)
			}
		}
	}
	return count
}

func declaredOptions(spec []ansible.Option) map[string]option {
	if spec == nil {
		return nil
	}
	options := map[string]option{}
	for _, o := range spec {
		described := option{
			Description: "any",
			Type:        o.Type,
			Required:    o.Required,
			Aliases:     o.Aliases,
			Choices:     o.Choices,
			Suboptions:  declaredOptions(o.Suboptions),
		}
		if o.Default != "" {
			described.Default = o.Default
		}
		options[o.Name] = described
	}
	return options
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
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
