package ansible

import (
	"reflect"
	"slices"
	"strings"
)

// Option describes one module option. It is declared by a struct field's tags:
//
//	State string `option:"state" default:"drain" choices:"cordon,drain"`
//	CA    string `option:"ca_cert,path" aliases:"ssl_ca_cert" suggestFor:"ca_file"`
//
// The flags after the name are required, path, secret, and word for a choice that may come in any case. A pointer
// field stays nil when the option is omitted. A struct field is a dict with suboptions, and a slice of structs a list
// of those. A map is a dict of any texts or an Object, and an embedded struct adds its options to the outer one.
// suggestFor lists names that users try for the option. They are refused, and the message suggests the option.
type Option struct {
	Name       string
	Type       string // Ansible's name for it
	Required   bool
	Secret     bool
	Default    string
	Aliases    []string
	Choices    []string
	Suboptions []Option

	index      []int
	suggestFor []string
	shape      reflect.Type // of an Object
	isWord     bool         // the value is trimmed and lowercased before it is compared with Choices
}

// List is the field of a list option whose module must know whether the task gave a list at all.
type List struct {
	Items []string
	// IsSingle means that the task gave one plain value.
	IsSingle bool
}

// Spec lists the options that the struct type O declares.
func Spec[O any]() []Option { return specOf(reflect.TypeFor[O]()) }

func specOf(t reflect.Type) []Option {
	var spec []Option
	for _, field := range reflect.VisibleFields(t) {
		tag := splitTag(field.Tag.Get("option"))
		if len(tag) == 0 {
			continue
		}
		name, flags := tag[0], tag[1:]
		option := Option{
			Name:       name,
			Type:       typeName(field.Type),
			Required:   slices.Contains(flags, "required"),
			Secret:     slices.Contains(flags, "secret"),
			Default:    field.Tag.Get("default"),
			Aliases:    splitTag(field.Tag.Get("aliases")),
			Choices:    splitTag(field.Tag.Get("choices")),
			index:      field.Index,
			suggestFor: splitTag(field.Tag.Get("suggestFor")),
			isWord:     slices.Contains(flags, "word"),
		}
		if slices.Contains(flags, "path") {
			option.Type = "path"
		}
		if option.Type == "dict" && pointee(field.Type).Kind() == reflect.Struct {
			option.Suboptions = specOf(pointee(field.Type))
		}
		if field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct {
			option.Suboptions = specOf(field.Type.Elem())
		}
		if object, ok := reflect.Zero(field.Type).Interface().(shaped); ok {
			option.shape = object.shape()
		}
		spec = append(spec, option)
	}
	return spec
}

func typeName(t reflect.Type) string {
	if pointee(t) == reflect.TypeFor[List]() {
		return "list"
	}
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

func splitTag(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(s, ",")
}
