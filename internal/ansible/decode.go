package ansible

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Validator is an options struct with rules that span several options.
type Validator interface{ Validate() error }

// decoder fills an options struct. It goes on after a problem, so that every secret is known before any
// message is printed.
type decoder struct {
	task        *Task
	spec        []Option // of the whole module
	options     any
	problems    []string
	unsupported []string
}

// Check returns what a module with the options O would refuse in a task's arguments, given as JSON.
func Check[O any](arguments []byte) error { return newTask("").Decode(arguments, new(O)) }

func (t *Task) decode(args map[string]value, options any) error {
	target := reflect.ValueOf(options).Elem()
	d := decoder{task: t, spec: specOf(target.Type()), options: options}
	d.fill(target, d.spec, args, "")
	if v, ok := options.(Validator); ok && len(d.problems) == 0 {
		if err := v.Validate(); err != nil {
			d.problems = append(d.problems, err.Error())
		}
	}
	// Ansible stops at the first problem, and so hides a misspelt option behind "missing required arguments".
	messages := slices.Concat(d.problems[:min(1, len(d.problems))], d.unsupported)
	if len(messages) == 0 {
		return nil
	}
	if len(d.problems) > 0 && len(d.unsupported) > 0 {
		messages[0] = strings.TrimSuffix(messages[0], ".") + "."
	}
	return errors.New(strings.Join(messages, " "))
}

func (d *decoder) fill(target reflect.Value, spec []Option, args map[string]value, parent string) {
	var missing []string
	for _, option := range spec {
		v := d.lookUp(option, args)
		field := target.FieldByIndex(option.index)
		switch {
		case v != nil:
			d.set(field, option, v, parent)
		case option.Required:
			missing = append(missing, option.Name)
		case field.Kind() == reflect.Struct:
			d.fill(field, option.Suboptions, nil, option.Name)
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		problem := "missing required arguments: " + strings.Join(missing, ", ")
		if parent != "" {
			problem += " found in " + parent
		}
		d.problems = slices.Insert(d.problems, 0, problem)
	}
	d.rejectUnknown(spec, args, parent)
}

// lookUp returns the option's value or default, or nil. As in Ansible, an alias beats the option's name.
func (d *decoder) lookUp(option Option, args map[string]value) value {
	var found value
	for _, name := range option.names() {
		v := args[name]
		if v == nil || pythonType(v) == "NoneType" {
			continue
		}
		if found != nil {
			d.task.Warn(fmt.Sprintf("Both option %s and its alias %s are set.", option.Name, name))
		}
		found = v
	}
	if found == nil && option.Default != "" {
		return quoted(option.Default)
	}
	return found
}

func (d *decoder) set(field reflect.Value, option Option, v value, parent string) {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	converted, err := coerce(option, v)
	if err != nil {
		where := ""
		if parent != "" {
			where = " found in '" + parent + "'."
		}
		d.addProblem("argument '%s' is of type %s%s and we were unable to convert to %s: %v",
			option.Name, pythonType(v), where, option.Type, err)
		return
	}
	if dict, ok := converted.(map[string]value); ok {
		d.fill(field, option.Suboptions, dict, option.Name)
		return
	}
	if dicts, ok := converted.([]map[string]value); ok {
		field.Set(reflect.MakeSlice(field.Type(), len(dicts), len(dicts)))
		for i, dict := range dicts {
			d.fill(field.Index(i), option.Suboptions, dict, option.Name)
		}
		return
	}
	if items, ok := converted.([]string); ok && field.Type() == reflect.TypeFor[List]() {
		converted = List{Items: items, IsSingle: pythonType(v) != "list" && len(items) == 1}
	}
	field.Set(reflect.ValueOf(converted))
	if option.Secret {
		d.task.Mask(field.String())
	}
	if option.isWord {
		field.SetString(strings.ToLower(strings.TrimSpace(field.String())))
		if field.IsZero() {
			return // as from a template of a variable that is not set
		}
	}
	if option.Choices != nil && !slices.Contains(option.Choices, field.String()) {
		d.addProblem("value of %s must be one of: %s, got: %s",
			option.Name, strings.Join(option.Choices, ", "), field.String())
	}
}

func (d *decoder) addProblem(format string, args ...any) {
	d.problems = append(d.problems, fmt.Sprintf(format, args...))
}

func coerce(option Option, v value) (any, error) {
	switch option.Type {
	case "str":
		return toStr(v)
	case "path":
		return toPath(v)
	case "bool":
		return toBool(v)
	case "int":
		return toInt(v)
	case "list":
		if option.Suboptions != nil {
			return toDicts(v)
		}
		return toList(v)
	case "dict":
		if option.shape != nil {
			return dictToShape(v, option.shape, "")
		}
		if option.Suboptions == nil {
			return toStrMap(v)
		}
		return toDict(v)
	default:
		var raw any
		err := json.Unmarshal(v, &raw)
		return raw, err
	}
}

func isAnsibleKey(name string) bool { return strings.HasPrefix(name, "_ansible_") }
