package ansible

import (
	"reflect"
	"slices"
	"strings"
)

// Option describes one module option. It is declared by a struct field's tags:
//
//	State string `option:"state" default:"drain" choices:"cordon,drain"`
//	CA    string `option:"ca_cert,path" aliases:"ssl_ca_cert"`
//
// The flags after the name are required, path, secret, and word for a choice that may come in any case. A pointer
// field stays nil when the option is omitted, a struct field is a dict with suboptions, a map is a dict of any texts,
// and an embedded struct adds its options to the outer one.
type Option struct {
	Name       string
	Type       string // Ansible's name for it
	Required   bool
	Secret     bool
	Default    string
	Aliases    []string
	Choices    []string
	Suboptions []Option

	index []int
	word  bool
}

// Spec lists the options that the struct type O declares.
func Spec[O any]() []Option { return specOf(reflect.TypeFor[O]()) }

func specOf(t reflect.Type) []Option {
	var spec []Option
	for _, field := range reflect.VisibleFields(t) {
		tag := commaList(field.Tag.Get("option"))
		if len(tag) == 0 {
			continue
		}
		option := Option{
			Name:     tag[0],
			Type:     typeName(field.Type),
			Required: slices.Contains(tag[1:], "required"),
			Secret:   slices.Contains(tag[1:], "secret"),
			Default:  field.Tag.Get("default"),
			Aliases:  commaList(field.Tag.Get("aliases")),
			Choices:  commaList(field.Tag.Get("choices")),
			index:    field.Index,
			word:     slices.Contains(tag[1:], "word"),
		}
		if slices.Contains(tag[1:], "path") {
			option.Type = "path"
		}
		if pointee(field.Type).Kind() == reflect.Struct {
			option.Suboptions = specOf(pointee(field.Type))
		}
		spec = append(spec, option)
	}
	return spec
}

func typeName(t reflect.Type) string {
	switch pointee(t).Kind() {
	case reflect.String:
		return "str"
	case reflect.Bool:
		return "bool"
	case reflect.Int:
		return "int"
	case reflect.Slice:
		return "list"
	case reflect.Struct, reflect.Map:
		return "dict"
	default:
		return "raw"
	}
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func commaList(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(s, ",")
}
