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
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"ferry.kube/internal/ansible"
	"ferry.kube/tests/docs/plugindoc"
)

const root = "../../"

// Agree fails the test unless the module's .yml file, with its fragments, describes just the options of O,
// and O takes each task of that module in its examples, in those of each release, and in the manual.
func Agree[O any](t *testing.T, module string) {
	t.Helper()
	file, err := plugindoc.ReadModule(root, module)
	if err != nil {
		t.Fatal(err)
	}
	documented := file.Documentation.Options
	for _, name := range file.Documentation.Fragments {
		fragment, err := plugindoc.ReadFragment(root, name)
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(documented, fragment.Options)
	}
	compareOptions[O](t, documented)
	for _, mode := range []string{"check_mode", "diff_mode"} {
		if file.Documentation.Attributes[mode].Support == "" {
			t.Errorf("the documentation does not say whether %s is supported", mode)
		}
	}
	if checkTasks[O](t, module, "EXAMPLES", file.Examples) == 0 {
		t.Error("the documentation has no example")
	}
	records, _ := filepath.Glob(root + "tests/compatibility/testdata/*.yml")
	if len(records) == 0 {
		t.Error("no release is recorded")
	}
	for _, path := range records {
		var record struct{ Examples json.RawMessage }
		parse(t, read(t, path), &record)
		checkTasks[O](t, module, path, string(record.Examples))
	}
	pages, _ := filepath.Glob(root + "docs/*.md")
	for _, page := range append(pages, root+"README.md") {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(- .*?)```").FindAllStringSubmatch(read(t, page), -1) {
			checkTasks[O](t, module, page, block[1])
		}
	}
}

// AgreeWithPlugin compares the names in spec with those in a plugin's Python file and its fragments of this collection.
// inCode returns the name that spec has for an option, or "" for one that Python keeps to itself.
func AgreeWithPlugin(t *testing.T, path string, spec []ansible.Option, inCode func(name string) string) {
	t.Helper()
	documentation, err := plugindoc.ReadPython(filepath.Join("../"+root, path))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range documentation.Fragments {
		if fragment, err := plugindoc.ReadFragment("../"+root, name); err == nil {
			maps.Copy(documentation.Options, fragment.Options)
		}
	}
	var documented, declared []string
	for name := range documentation.Options {
		if inCode(name) != "" {
			documented = append(documented, inCode(name))
		}
	}
	for _, option := range spec {
		declared = append(declared, option.Name)
	}
	if diff := cmp.Diff(declared, documented, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Errorf("the options and their documentation differ (-code +documentation):\n%s", diff)
	}
}

func compareOptions[O any](t *testing.T, documented map[string]plugindoc.Option) {
	t.Helper()
	defaultsAsText := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Default" },
		cmp.Comparer(func(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) }))
	descriptionsByPresence := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Description" },
		cmp.Comparer(func(a, b plugindoc.Text) bool { return (a == nil) == (b == nil) }))
	withoutVersions := cmpopts.IgnoreFields(plugindoc.Option{}, "VersionAdded") // tests/compatibility checks those
	declared := declaredOptions(ansible.Spec[O]())
	if diff := cmp.Diff(declared, documented, defaultsAsText, descriptionsByPresence, withoutVersions); diff != "" {
		t.Errorf("the options and their documentation differ (-code +documentation):\n%s", diff)
	}
}

// checkTasks validates the module's tasks. It returns how many in a list of tasks or plays are the module's.
func checkTasks[O any](t *testing.T, module, where, text string) (count int) {
	t.Helper()
	var tasks []map[string]json.RawMessage
	parse(t, text, &tasks)
	for _, task := range tasks {
		if play, ok := task["tasks"]; ok {
			count += checkTasks[O](t, module, where, withHostsPod(t, module, task["hosts"], play))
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

// withHostsPod gives a play's tasks the pod that the action plugin would, if its hosts are pods.
func withHostsPod(t *testing.T, module string, hosts, play json.RawMessage) string {
	t.Helper()
	if string(hosts) == `"localhost"` || module == "k8s_drain" {
		return string(play)
	}
	var tasks []map[string]any
	parse(t, string(play), &tasks)
	for _, task := range tasks {
		if arguments, ok := task["ferry.kube."+module].(map[string]any); ok && arguments["namespace"] == nil {
			maps.Copy(arguments, map[string]any{"namespace": "shop", "pod": "web"})
		}
	}
	text, _ := json.Marshal(tasks) // it came from JSON
	return string(text)
}

func declaredOptions(spec []ansible.Option) map[string]plugindoc.Option {
	if spec == nil {
		return nil
	}
	options := map[string]plugindoc.Option{}
	for _, o := range spec {
		described := plugindoc.Option{
			Description: plugindoc.Text{"any"},
			Type:        o.Type,
			Required:    o.Required,
			Aliases:     o.Aliases,
			Choices:     o.Choices,
			Suboptions:  declaredOptions(o.Suboptions),
		}
		if o.Default != "" {
			described.Default = o.Default
		}
		if o.Type == "list" {
			described.Elements = "str" // no module has a list of dicts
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
