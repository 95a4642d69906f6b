package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"ferry.kube/tests/docs/plugindoc"
)

// modules are in the order of the index. Each has the page of the manual that explains it.
var modules = []struct{ name, manual string }{
	{"k8s_cp", "[Copying files](../copying.md)"},
	{"k8s_exec", "[Running commands](../commands.md)"},
	{"k8s_drain", "[Draining a node](../draining.md)"},
}

// plugins follow the modules in the index. more says what the plugin's own text lacks.
var plugins = []struct{ name, kind, more string }{
	{"kubectl", "connection", "[Pods as hosts](../hosts.md) has examples and the rules."},
	{"inventory", "inventory", "[An inventory of pods and nodes](../inventory.md) has examples and the variables. " +
		"The plugin also takes the [connection options](README.md#connection-options), " +
		"and Ansible's options for constructed groups and for the cache."},
	{"full_log", "callback",
		"[Logging and progress](../logging.md#the-result-of-every-task) has examples and the fields."},
}

// sharedFragments are shown once, in the index. A module's page has the options of any other fragment as its own.
var sharedFragments = []struct{ name, title string }{
	{"ferry.kube.connection", "Connection options"},
	{"ferry.kube.logging", "Logging options"},
}

// render returns the text of each page by its file's name. root is the collection's directory.
func render(root string) (map[string]string, error) {
	pages := map[string]*page{}
	var err error
	pages["README.md"], err = indexPage(root)
	if err != nil {
		return nil, err
	}
	for _, plugin := range plugins {
		pages[plugin.name+".md"], err = pluginPage(root, plugin.name, plugin.kind, plugin.more)
		if err != nil {
			return nil, err
		}
	}
	for _, module := range modules {
		pages[module.name+".md"], err = modulePage(root, module.name, module.manual)
		if err != nil {
			return nil, err
		}
	}
	texts := map[string]string{}
	for name, p := range pages {
		texts[name] = strings.TrimSpace(p.String()) + "\n"
	}
	return texts, nil
}

func newPage(title, source string) *page {
	p := &page{}
	p.paragraph(`<!-- "make docs" generates this page from %s. Do not edit it. -->`, source)
	p.paragraph("# %s", title)
	return p
}

func indexPage(root string) (*page, error) {
	p := newPage("Reference", "plugins/doc_fragments")
	p.paragraph("These pages list every option and result. `ansible-doc` shows the same text.")
	var links plugindoc.Text
	for _, module := range modules {
		links = append(links, fmt.Sprintf("[ferry.kube.%s](%[1]s.md)", module.name))
	}
	for _, plugin := range plugins {
		links = append(links, fmt.Sprintf("[ferry.kube.%s](%[1]s.md), the %s plugin", plugin.name, plugin.kind))
	}
	p.list("## Modules and plugins", links)
	running, err := plugindoc.ReadFragment(root, "running")
	if err != nil {
		return nil, err
	}
	p.list("## How modules are run", running.Notes)
	for _, shared := range sharedFragments {
		fragment, err := plugindoc.ReadFragment(root, shared.name)
		if err != nil {
			return nil, err
		}
		p.paragraph("## %s", shared.title)
		p.paragraph("All modules take these options.")
		p.options(fragment.Options)
		p.paragraphs(fragment.Notes)
	}
	return p, nil
}

func pluginPage(root, name, kind, more string) (*page, error) {
	source := fmt.Sprintf("plugins/%s/%s.py", kind, name)
	documentation, err := plugindoc.ReadPython(filepath.Join(root, source))
	if err != nil {
		return nil, err
	}
	p := newPage("ferry.kube."+name, source)
	p.paragraphs(documentation.Description)
	p.paragraph("%s", more)
	p.list("## Requirements", documentation.Requirements)
	p.paragraph("## Options")
	p.options(documentation.Options)
	p.paragraphs(documentation.Notes)
	return p, nil
}

func modulePage(root, name, manual string) (*page, error) {
	module, err := plugindoc.ReadModule(root, name)
	if err != nil {
		return nil, err
	}
	documentation := module.Documentation
	var sharedLinks []string
	for _, fragmentName := range documentation.Fragments {
		if link := sharedLink(fragmentName); link != "" {
			sharedLinks = append(sharedLinks, link)
			continue
		}
		fragment, err := plugindoc.ReadFragment(root, fragmentName)
		if err != nil {
			return nil, err
		}
		maps.Copy(documentation.Options, fragment.Options)
	}

	p := newPage("ferry.kube."+name, "plugins/modules/"+name+".yml")
	p.paragraphs(documentation.Description)
	p.paragraph("%s has tasks to paste, and the rules.", manual)
	p.list("## Requirements", documentation.Requirements)
	p.paragraph("## Options")
	p.paragraph("The module also takes the %s.", strings.Join(sharedLinks, " and the "))
	p.options(documentation.Options)
	p.paragraph("## Results")
	p.values(module.Return)
	p.paragraph("## Check mode and diff mode")
	var modes [][]string
	for _, mode := range []string{"check_mode", "diff_mode"} {
		attribute := documentation.Attributes[mode]
		modes = append(modes, []string{code(mode), attribute.Support, markdown(strings.Join(attribute.Details, " "))})
	}
	p.table([]string{"Mode", "Support", "Details"}, modes)
	p.paragraph("## Examples")
	p.paragraph("```yaml\n%s```", module.Examples)
	return p, nil
}

// sharedLink returns the link to a fragment's section of the index, or "" if it has none.
func sharedLink(fragmentName string) string {
	for _, shared := range sharedFragments {
		if shared.name == fragmentName {
			title := strings.ToLower(shared.title)
			return fmt.Sprintf("[%s](README.md#%s)", title, strings.ReplaceAll(title, " ", "-"))
		}
	}
	return ""
}
