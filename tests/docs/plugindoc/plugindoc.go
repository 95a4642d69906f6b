// Package plugindoc reads the documentation that ansible-doc shows, for the reference and for the tests.
package plugindoc

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"
)

// Text is a list of paragraphs in Ansible's markup. YAML may give a single one without the list.
type Text []string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	var single string
	if json.Unmarshal(data, &single) == nil {
		*t = Text{single}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(t))
}

// Option describes an option.
type Option struct {
	Description    Text
	Type, Elements string
	Required       bool
	Default        any
	Aliases        []string
	Choices        []string
	Env, Vars      []struct{ Name string }
	Ini            []struct{ Section, Key string }
	Suboptions     map[string]Option
	VersionAdded   string `json:"version_added"`
}

// Value describes a key of a module's result.
type Value struct {
	Description              Text
	Returned, Type, Elements string
	Sample                   any
	Contains                 map[string]Value
	VersionAdded             string `json:"version_added"`
}

// Attribute says how far a module supports a mode, such as check mode.
type Attribute struct {
	Support string
	Details Text
}

// Documentation is a plugin's or a fragment's DOCUMENTATION.
type Documentation struct {
	Description, Requirements, Notes Text
	Options                          map[string]Option
	Fragments                        []string `json:"extends_documentation_fragment"`
	Attributes                       map[string]Attribute
	VersionAdded                     string `json:"version_added"`
}

// Module is all of a module's .yml file. Its options lack those of its fragments.
type Module struct {
	Documentation Documentation
	Examples      string
	Return        map[string]Value
}

// ReadModule reads a module's documentation from the collection at root.
func ReadModule(root, name string) (Module, error) {
	var module Module
	text, err := os.ReadFile(filepath.Join(root, "plugins/modules", name+".yml"))
	if err != nil {
		return module, err
	}
	err = yaml.Unmarshal(text, &module)
	return module, err
}

// ReadFragment reads a documentation fragment. The name may begin with the collection's.
func ReadFragment(root, name string) (Documentation, error) {
	return ReadPython(filepath.Join(root, "plugins/doc_fragments", strings.TrimPrefix(name, "ferry.kube.")+".py"))
}

var pythonLiteral = regexp.MustCompile(`(?s)DOCUMENTATION = r"""(.*?)"""`)

// ReadPython reads the DOCUMENTATION of a Python file.
func ReadPython(path string) (Documentation, error) {
	var documentation Documentation
	source, err := os.ReadFile(path)
	if err != nil {
		return documentation, err
	}
	match := pythonLiteral.FindSubmatch(source)
	if match == nil {
		return documentation, fmt.Errorf("%s has no DOCUMENTATION", path)
	}
	err = yaml.Unmarshal(match[1], &documentation)
	return documentation, err
}
