package inventory

import (
	"fmt"
	"regexp"
	"slices"
)

// inventory is hosts and groups, as the plugin adds them to Ansible's.
type inventory struct {
	Hosts []host `json:"hosts"`
	// Groups has each group's parent, or "".
	Groups map[string]string `json:"groups"`

	warn     func(string)
	meanings map[string]string // what each group stands for, by its name
	indexes  map[string]int    // into Hosts, by name
}

type host struct {
	Name   string         `json:"name"`
	IsPod  bool           `json:"is_pod"`
	Groups []string       `json:"groups"`
	Vars   map[string]any `json:"vars"`
}

func newInventory(warn func(string)) *inventory {
	return &inventory{
		Hosts:    []host{},
		Groups:   map[string]string{},
		warn:     warn,
		meanings: map[string]string{},
		indexes:  map[string]int{},
	}
}

const nodesGroup = "nodes"

// reservedGroups get no pods by a namespace's name. A play for the nodes must never reach a pod.
var reservedGroups = []string{"all", "ungrouped", nodesGroup}

var (
	notInGroupName = regexp.MustCompile(`\W`)
	leadingDigit   = regexp.MustCompile(`^\d`)
)

// groupName replaces what Ansible would warn of.
func groupName(text string) string {
	return leadingDigit.ReplaceAllString(notInGroupName.ReplaceAllString(text, "_"), "_$0")
}

// addGroup returns the name of the group for a text. meaning says what it stands for, as in "namespace shop". Names
// such as "shop-web" and "shop", "web" can lead to one group, which then has no parent.
func (i *inventory) addGroup(text, meaning, parent string) string {
	name := groupName(text)
	earlier, exists := i.meanings[name]
	switch {
	case !exists:
		i.meanings[name] = meaning
		i.Groups[name] = parent
	case earlier != meaning:
		i.Groups[name] = ""
		i.warn(fmt.Sprintf("the group %s has the hosts of both %s and %s; tell them apart with keyed_groups",
			name, earlier, meaning))
	}
	return name
}

// addHost gives a host that is there already only the further groups.
func (i *inventory) addHost(added host) {
	index, exists := i.indexes[added.Name]
	if !exists {
		i.indexes[added.Name] = len(i.Hosts)
		i.Hosts = append(i.Hosts, added)
		return
	}
	earlier := &i.Hosts[index]
	if earlier.IsPod != added.IsPod {
		i.warn(fmt.Sprintf("the node %s is left out, as a pod has that name as a host", added.Name))
		return
	}
	first, isNamed := earlier.Vars[containerVariable]
	second, isNamedAgain := added.Vars[containerVariable]
	if isNamed && isNamedAgain && first != second {
		i.warn(fmt.Sprintf("pods are selected with both the containers %s and %s; their hosts have the first",
			first, second))
	}
	if !isNamed && isNamedAgain {
		earlier.Vars[containerVariable] = second
	}
	earlier.Groups = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.Groups, added.Groups))))
}
