package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"ferry.kube/tests/docs/plugindoc"
)

// record is what one version of the collection offers to playbooks.
type record struct {
	Interface entries
	Examples  []map[string]any // the modules' tasks, which doccheck gives to today's option parsers
}

// entries have names such as "module k8s_drain option delete_options.force".
type entries map[string]entry

// entry describes an option or a result key. It is empty for what has only a name, such as a variable.
type entry struct {
	Type     string   `json:"type,omitempty"`
	Required bool     `json:"required,omitempty"`
	Default  any      `json:"default,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	Aliases  []string `json:"aliases,omitempty"`
	Env      []string `json:"env,omitempty"`
	Ini      []string `json:"ini,omitempty"`
	Vars     []string `json:"vars,omitempty"`

	versionAdded string
}

// readCollection takes options from the documentation, which doccheck holds to the executables.
func readCollection(root string) (record, error) {
	r := record{Interface: entries{}}
	for _, read := range []func(string) error{r.readModules, r.readPlugins, r.readActionGroups, r.readVariables} {
		if err := read(root); err != nil {
			return record{}, err
		}
	}
	return r, nil
}

func (r *record) readModules(root string) error {
	for _, path := range glob(root, "plugins/modules/*.yml") {
		name := stem(path)
		module, err := plugindoc.ReadModule(root, name)
		if err != nil {
			return err
		}
		if err := r.Interface.addPlugin(root, "module "+name, module.Documentation); err != nil {
			return err
		}
		r.Interface.addResults("module "+name+" result ", module.Return)
		var tasks []map[string]any
		if err := yaml.Unmarshal([]byte(module.Examples), &tasks); err != nil {
			return err
		}
		r.Examples = append(r.Examples, tasks...)
	}
	return nil
}

func (r *record) readPlugins(root string) error {
	for _, kind := range []string{"callback", "connection", "inventory"} {
		for _, path := range glob(root, "plugins/"+kind+"/*.py") {
			documentation, err := plugindoc.ReadPython(path)
			if err != nil {
				return err
			}
			if err := r.Interface.addPlugin(root, kind+" "+stem(path), documentation); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *record) readActionGroups(root string) error {
	var runtime struct {
		Groups map[string][]string `json:"action_groups"`
	}
	if err := readYAML(filepath.Join(root, "meta/runtime.yml"), &runtime); err != nil {
		return err
	}
	for group, modules := range runtime.Groups {
		for _, module := range modules {
			r.Interface["group "+group+" has "+module] = entry{}
		}
	}
	return nil
}

var (
	// The match takes the rest of the line, as the names may come from a comprehension.
	environmentRead = regexp.MustCompile(`\benviron(ment)?(\.get\(|\[).*`)
	environmentName = regexp.MustCompile(`"([A-Z][A-Z0-9_]+)"`)
	variableRead    = regexp.MustCompile(`\btask_vars(?:\.get\(|\[)"(\w+)"`)
)

// readVariables finds the variables that Python reads by itself, and not through an option.
func (r *record) readVariables(root string) error {
	for _, path := range glob(root, "plugins/*/*.py") {
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for _, read := range environmentRead.FindAllString(string(source), -1) {
			for _, match := range environmentName.FindAllStringSubmatch(read, -1) {
				r.Interface["environment "+match[1]] = entry{}
			}
		}
		for _, match := range variableRead.FindAllStringSubmatch(string(source), -1) {
			r.Interface["variable "+match[1]] = entry{}
		}
	}
	return nil
}

func (e entries) addPlugin(root, name string, documentation plugindoc.Documentation) error {
	e[name] = entry{versionAdded: documentation.VersionAdded}
	for _, fragmentName := range documentation.Fragments {
		if !strings.HasPrefix(fragmentName, "ferry.kube.") { // its options are Ansible's to keep
			e[name+" extends "+fragmentName] = entry{}
			continue
		}
		fragment, err := plugindoc.ReadFragment(root, fragmentName)
		if err != nil {
			return err
		}
		e.addOptions(name+" option ", fragment.Options)
	}
	e.addOptions(name+" option ", documentation.Options)
	return nil
}

func (e entries) addOptions(prefix string, options map[string]plugindoc.Option) {
	for name, o := range options {
		added := entry{
			Type: typeOf(o.Type, o.Elements), Required: o.Required, Default: o.Default,
			Choices: o.Choices, Aliases: o.Aliases, versionAdded: o.VersionAdded,
		}
		for _, variable := range o.Env {
			added.Env = append(added.Env, variable.Name)
		}
		for _, setting := range o.Ini {
			added.Ini = append(added.Ini, setting.Section+"."+setting.Key)
		}
		for _, variable := range o.Vars {
			added.Vars = append(added.Vars, variable.Name)
		}
		e[prefix+name] = added
		e.addOptions(prefix+name+".", o.Suboptions)
	}
}

func (e entries) addResults(prefix string, values map[string]plugindoc.Value) {
	for name, value := range values {
		e[prefix+name] = entry{Type: typeOf(value.Type, value.Elements), versionAdded: value.VersionAdded}
		e.addResults(prefix+name+".", value.Contains)
	}
}

func typeOf(name, elements string) string {
	if elements == "" {
		return name
	}
	return name + " of " + elements
}

func glob(root, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(root, pattern)) // the patterns are well formed
	return paths
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func readYAML(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return yaml.Unmarshal(text, into)
}
