package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ferry.kube/tests/docs/plugindoc"
)

// page is a Markdown page that is being written.
type page struct{ strings.Builder }

// paragraph is also for a heading.
func (p *page) paragraph(format string, args ...any) { fmt.Fprintf(p, format+"\n\n", args...) }

func (p *page) paragraphs(text plugindoc.Text) {
	for _, paragraph := range text {
		p.paragraph("%s", markdown(paragraph))
	}
}

// list writes nothing if there are no items.
func (p *page) list(heading string, items plugindoc.Text) {
	if len(items) > 0 {
		p.paragraph("%s\n\n- %s", heading, markdown(strings.Join(items, "\n- ")))
	}
}

func (p *page) table(header []string, rows [][]string) {
	fmt.Fprintf(p, "| %s |\n%s|\n", strings.Join(header, " | "), strings.Repeat("|---", len(header)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(p, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		p.WriteString("|\n")
	}
	p.WriteString("\n")
}

func (p *page) options(options map[string]plugindoc.Option) {
	p.table([]string{"Option", "Type", "Default", "Description"}, optionRows("", options))
}

func optionRows(prefix string, options map[string]plugindoc.Option) (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		option := options[name]
		var byDefault string
		if option.Required {
			byDefault = "**required**"
		} else if option.Default != nil {
			byDefault = code(option.Default)
		}
		description := markdown(strings.Join(option.Description, " ")) + labelled("Choices", option.Choices) +
			labelled("Aliases", option.Aliases) + labelled("Variables", namesOf(option.Vars)) +
			labelled("Environment variables", namesOf(option.Env))
		kind := typeName(option.Type, option.Elements)
		rows = append(rows, []string{code(prefix + name), kind, byDefault, description})
		rows = append(rows, optionRows(prefix+name+".", option.Suboptions)...)
	}
	return rows
}

func namesOf(variables []struct{ Name string }) (names []string) {
	for _, variable := range variables {
		names = append(names, variable.Name)
	}
	return names
}

func (p *page) values(values map[string]plugindoc.Value) {
	p.table([]string{"Key", "Type", "Returned", "Description"}, valueRows("", values))
}

func valueRows(prefix string, values map[string]plugindoc.Value) (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		description := markdown(strings.Join(value.Description, " "))
		if value.Sample != nil {
			description += " Example: " + code(value.Sample)
		}
		kind := typeName(value.Type, value.Elements)
		rows = append(rows, []string{code(prefix + name), kind, markdown(value.Returned), description})
		rows = append(rows, valueRows(prefix+name+"[].", value.Contains)...)
	}
	return rows
}

func typeName(kind, elements string) string {
	if elements == "" {
		return kind
	}
	return kind + " of " + elements
}

// labelled returns a sentence that lists values, or "" if there are none.
func labelled(label string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	return fmt.Sprintf(" %s: `%s`.", label, strings.Join(values, "`, `"))
}

func code(value any) string {
	if text, ok := value.(string); ok {
		return "`" + text + "`"
	}
	text, _ := json.Marshal(value) // it came from YAML
	return "`" + string(text) + "`"
}

// markup matches Ansible's macros for code, options, values, variables, return values and modules.
var markup = regexp.MustCompile(`\b(?:C|O|V|E|RV|M)\(([^)]*)\)`)

func markdown(text string) string { return markup.ReplaceAllString(text, "`$1`") }
