package ansible

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggester is an options struct whose other options tell what is meant by an unknown name at the top level.
type Suggester interface {
	// Suggest returns an option's name, or "" to leave the choice to the spelling.
	Suggest(unknown string) string
}

// rejectUnknown begins with Ansible's sentence. It lists the supported options only if it cannot tell which are meant.
func (d *decoder) rejectUnknown(spec []Option, args map[string]value, parent string) {
	var unknown, meant []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		isKnown := slices.ContainsFunc(spec, func(o Option) bool { return slices.Contains(o.names(), name) })
		if isKnown || isAnsibleKey(name) {
			continue
		}
		unknown = append(unknown, optionPath(parent, name))
		if suggestion := d.suggest(parent, name); suggestion != "" {
			meant = append(meant, suggestion)
		}
	}
	if len(unknown) == 0 {
		return
	}
	problem := fmt.Sprintf("Unsupported parameters for (%s) %s: %s.",
		d.task.module, d.task.subject, strings.Join(unknown, ", "))
	if len(meant) < len(unknown) {
		problem += " Supported parameters include: " + listOptions(spec) + "."
	}
	if len(meant) > 0 {
		problem += " Did you mean " + strings.Join(meant, " and ") + "?"
	}
	d.unsupported = append(d.unsupported, problem)
}

func optionPath(parent, name string) string { return strings.TrimPrefix(parent+"."+name, ".") }

func (o Option) names() []string { return append([]string{o.Name}, o.Aliases...) }

func listOptions(spec []Option) string {
	var names, aliases []string
	for _, option := range spec {
		names = append(names, option.Name)
		aliases = append(aliases, option.Aliases...)
	}
	slices.Sort(names)
	slices.Sort(aliases)
	if len(aliases) == 0 {
		return strings.Join(names, ", ")
	}
	return strings.Join(names, ", ") + " (" + strings.Join(aliases, ", ") + ")"
}

func (d *decoder) suggest(parent, unknown string) string {
	if suggester, ok := d.options.(Suggester); ok && parent == "" {
		return cmp.Or(suggester.Suggest(unknown), nearest(d.spec, parent, unknown))
	}
	return nearest(d.spec, parent, unknown)
}

// nearest returns the option whose name is nearest to an unknown one that was given under parent, or "". It searches
// every level, because an option at the wrong level is as common a mistake as a misspelt one.
func nearest(spec []Option, parent, unknown string) string {
	// A name may have one typo for each four letters, up to three. A short name would otherwise resemble anything.
	limit := min(3, (len(unknown)+3)/4)
	best, bestDistance := "", limit+1
	consider := func(level string, option Option) {
		distance := option.distanceTo(unknown)
		if distance < bestDistance || (distance == bestDistance && distance <= limit && level == parent) {
			best, bestDistance = optionPath(level, option.Name), distance
			if level == "" && parent != "" {
				best += " outside " + parent
			}
		}
	}
	for _, option := range spec {
		consider("", option)
		for _, suboption := range option.Suboptions {
			consider(option.Name, suboption)
		}
	}
	return best
}

// distanceTo counts the edits between a name and the nearest name of the option. Case and dashes do not count, as
// kubectl's flags have dashes.
func (o Option) distanceTo(name string) int {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	if slices.Contains(o.suggestFor, name) {
		return 0
	}
	var distances []int
	for _, own := range o.names() {
		distances = append(distances, levenshtein.ComputeDistance(fmt.Sprintf("%.100s", name), own))
	}
	return slices.Min(distances)
}
