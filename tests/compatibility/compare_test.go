package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// changes are the differences to a release, but for what is only new.
type changes struct {
	Breaks    []string
	Widenings []string // they let an option take more than it did
}

func compare(released, today entries) changes {
	var found changes
	for _, name := range slices.Sorted(maps.Keys(released)) {
		if now, ok := today[name]; ok {
			found.add(name, released[name], now)
		} else {
			found.Breaks = append(found.Breaks, name+": is gone")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(today)) {
		// No older playbook uses a new plugin or a new dict, so those may require what they like.
		if today[name].Required && !released[name].Required && released.has(parentOf(name)) {
			found.Breaks = append(found.Breaks, name+": is now required")
		}
	}
	return found
}

func (c *changes) add(name string, old, now entry) {
	note := func(isWider bool, format string, args ...any) {
		text := name + ": " + fmt.Sprintf(format, args...)
		if isWider {
			c.Widenings = append(c.Widenings, text)
		} else {
			c.Breaks = append(c.Breaks, text)
		}
	}
	if old.Type != now.Type {
		// Ansible takes a single value for a list of one.
		isWider := strings.Contains(name, " option ") && (now.Type == "list of "+old.Type || now.Type == "raw")
		note(isWider, "the type %s is now %s", old.Type, now.Type)
	}
	if !reflect.DeepEqual(old.Default, now.Default) {
		note(false, "the default %v is now %v", old.Default, now.Default)
	}
	if old.Required && !now.Required {
		note(true, "is no longer required")
	}
	if lost := without(old.Choices, now.Choices); lost != nil || without(now.Choices, old.Choices) != nil {
		// An option without choices takes any value.
		isWider := now.Choices == nil || (old.Choices != nil && lost == nil)
		note(isWider, "the choices %v are now %v", old.Choices, now.Choices)
	}
	for _, lost := range slices.Concat(without(old.Aliases, now.Aliases),
		without(old.Env, now.Env), without(old.Ini, now.Ini), without(old.Vars, now.Vars)) {
		note(false, "can no longer be set as %s", lost)
	}
}

func without(all, unwanted []string) (rest []string) {
	for _, item := range all {
		if !slices.Contains(unwanted, item) {
			rest = append(rest, item)
		}
	}
	return rest
}

func (e entries) has(name string) bool {
	_, ok := e[name]
	return ok
}

// parentOf returns the dict or the plugin that has an option or a result key, and "" for any other entry.
func parentOf(name string) string {
	for _, kind := range []string{" option ", " result "} {
		if plugin, _, ok := strings.Cut(name, kind); ok {
			return name[:max(len(plugin), strings.LastIndex(name, "."))]
		}
	}
	return ""
}

func TestCompare(t *testing.T) {
	const o = "m option o"
	for _, c := range []struct{ name, entry, released, today, breaks, widens string }{
		{"no change", o, "{default: 1, choices: [a, b]}", "{default: 1, choices: [b, a]}", "", ""},
		{"a new option", o, "", "{default: 1}", "", ""},
		{"a new alias and variable", o, "{}", "{aliases: [a], env: [A]}", "", ""},
		{"a new dict requires a suboption", "m option new.o", "", "{required: true}", "", ""},
		{"a new plugin requires an option", "new option o", "", "{required: true}", "", ""},

		{"a lost option", o, "{}", "", "is gone", ""},
		{"a lost suboption", "m option dict.o", "{}", "", "is gone", ""},
		{"a lost result", "m result r", "{}", "", "is gone", ""},
		{"a lost member of a group", "group k8s has m", "{}", "", "is gone", ""},
		{"a lost variable", "environment A", "{}", "", "is gone", ""},
		{"a lost alias", o, "{aliases: [a, b]}", "{aliases: [b]}", "can no longer be set as a", ""},
		{"a lost environment variable", o, "{env: [A]}", "{env: [B]}", "can no longer be set as A", ""},
		{"a lost ini key", o, "{ini: [s.k]}", "{}", "can no longer be set as s.k", ""},
		{"a lost Ansible variable", o, "{vars: [v]}", "{}", "can no longer be set as v", ""},
		{"another default", o, "{default: 1}", "{default: 2}", "the default 1 is now 2", ""},
		{"a lost default", o, "{default: false}", "{}", "the default false is now <nil>", ""},
		{"a first default", o, "{}", "{default: 0}", "the default <nil> is now 0", ""},
		{"another type", o, "{type: str}", "{type: int}", "the type str is now int", ""},
		{"other elements", o, "{type: list of a}", "{type: list of b}", "the type list of a is now list of b", ""},
		{"a result's type", "m result r", "{type: a}", "{type: list of a}", "the type a is now list of a", ""},
		{"a lost choice", o, "{choices: [a, b]}", "{choices: [a, c]}", "the choices [a b] are now [a c]", ""},
		{"first choices", o, "{}", "{choices: [a]}", "the choices [] are now [a]", ""},
		{"an option becomes required", o, "{}", "{required: true}", "is now required", ""},
		{"a new required option", o, "", "{required: true}", "is now required", ""},
		{"a new required suboption", "m option dict.o", "", "{required: true}", "is now required", ""},

		{"a list for a value", o, "{type: str}", "{type: list of str}", "", "the type str is now list of str"},
		{"any type", o, "{type: str}", "{type: raw}", "", "the type str is now raw"},
		{"more choices", o, "{choices: [a]}", "{choices: [a, b]}", "", "the choices [a] are now [a b]"},
		{"any value", o, "{choices: [a]}", "{}", "", "the choices [a] are now []"},
		{"no longer required", o, "{required: true}", "{}", "", "is no longer required"},
	} {
		var want changes
		if c.breaks != "" {
			want.Breaks = []string{c.entry + ": " + c.breaks}
		}
		if c.widens != "" {
			want.Widenings = []string{c.entry + ": " + c.widens}
		}
		got := compare(moduleWith(t, c.entry, c.released), moduleWith(t, c.entry, c.today))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

// moduleWith leaves the entry out if its text is empty.
func moduleWith(t *testing.T, name, text string) entries {
	t.Helper()
	all := entries{"m": {}, "m option dict": {}}
	if text != "" {
		if err := yaml.UnmarshalStrict([]byte(name+": "+text), &all); err != nil {
			t.Fatal(err)
		}
	}
	return all
}
