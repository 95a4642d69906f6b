package main

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/version"
)

const root = "../.."

const singleValue = "one name means what it did, and the result has no list; no name can contain a comma"

// widenings says for each why an older playbook cannot notice it. The documentation alone does not show that.
var widenings = map[string]string{
	"module k8s_cp option pod: the type str is now list of str":     singleValue,
	"module k8s_exec option pod: the type str is now list of str":   singleValue,
	"module k8s_drain option name: the type str is now list of str": singleValue,
	"module k8s_drain option name: is no longer required":           "only node_selectors, which is new, replaces it",
}

type release struct {
	record
	version *version.Version
}

// load returns today's interface, and the releases from the oldest on.
func load(t *testing.T) (entries, []release) {
	t.Helper()
	today, err := readCollection(root)
	if err != nil {
		t.Fatal(err)
	}
	var releases []release
	for _, path := range glob("testdata", "*.yml") {
		r := release{version: version.MustParseSemantic(stem(path))}
		if err := readYAML(path, &r.record); err != nil || len(r.Interface) == 0 {
			t.Fatalf("%s is no record: %v", path, err)
		}
		releases = append(releases, r)
	}
	if len(releases) == 0 {
		t.Fatal("no release is recorded")
	}
	slices.SortFunc(releases, func(a, b release) int {
		order, _ := a.version.Compare(b.version.String()) // it was parsed before
		return order
	})
	return today.Interface, releases
}

func TestEachReleasedInterfaceIsStillThere(t *testing.T) {
	today, releases := load(t)
	unused := maps.Clone(widenings)
	for _, r := range releases {
		found := compare(r.Interface, today)
		for _, text := range found.Breaks {
			t.Errorf("this breaks playbooks for %s: %s", r.version, text)
		}
		for _, text := range found.Widenings {
			if widenings[text] == "" {
				t.Errorf("add %q to widenings, and say why playbooks for %s keep working", text, r.version)
			}
			delete(unused, text)
		}
	}
	for text := range unused {
		t.Errorf("remove %q from widenings, as it differs from no release", text)
	}
}

// The integration tests fail for a key that is returned and not documented. This is for a key that is only documented.
func TestEachResultKeyIsInTheCode(t *testing.T) {
	today, _ := load(t)
	result := regexp.MustCompile(`^module (\w+) result (?:.*\.)?(\w+)$`)
	for name := range today {
		match := result.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		code := sourceOf(t, "modules/"+match[1], "modules/internal/fanout", "internal/ansible")
		// A key is in a map's literal, an index, a table, a constant or a JSON tag.
		if !regexp.MustCompile(`(\s|\[|\{|json:)"` + match[2] + `[",]`).MatchString(code) {
			t.Errorf("%s: the code does not name this key", name)
		}
	}
}

func sourceOf(t *testing.T, dirs ...string) string {
	t.Helper()
	var all strings.Builder
	for _, dir := range dirs {
		for _, path := range glob(root, dir+"/*.go") {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if !strings.HasSuffix(path, "_test.go") {
				all.Write(text)
			}
		}
	}
	return all.String()
}

func TestVersionAdded(t *testing.T) {
	today, releases := load(t)
	latest := releases[len(releases)-1].version
	for _, name := range slices.Sorted(maps.Keys(today)) {
		if parentOf(name) == "" && !isPlugin.MatchString(name) {
			continue
		}
		documented := addedIn(today, name)
		first := slices.IndexFunc(releases, func(r release) bool { return r.Interface.has(name) })
		if first < 0 && !documented.GreaterThan(latest) {
			t.Errorf("%s: is new since %s, so set its version_added to the next version", name, latest)
		}
		if first >= 0 && !documented.EqualTo(releases[first].version) {
			t.Errorf("%s: came with %s, but version_added says %s", name, releases[first].version, documented)
		}
	}
}

var isPlugin = regexp.MustCompile(`^(module|callback|connection|inventory) \w+$`)

// addedIn follows Ansible's rule that what came together with its plugin or its dict needs no version of its own.
func addedIn(all entries, name string) *version.Version {
	latest := version.MustParseSemantic("0.0.0")
	for ; name != ""; name = parentOf(name) {
		if own, err := version.ParseSemantic(all[name].versionAdded); err == nil && own.GreaterThan(latest) {
			latest = own
		}
	}
	return latest
}

func TestEachReleaseIsRecorded(t *testing.T) {
	var changelog struct{ Releases map[string]any }
	if err := readYAML(root+"/changelogs/changelog.yaml", &changelog); err != nil {
		t.Fatal(err)
	}
	for name := range changelog.Releases {
		if _, err := os.Stat("testdata/" + name + ".yml"); err != nil {
			t.Errorf(`%s is not recorded; run "go run ./tests/compatibility" on that release`, name)
		}
	}
}

func TestARecordIsReadBackAndNeverReplaced(t *testing.T) {
	dir := t.TempDir()
	if err := writeRecord(root, dir); err != nil {
		t.Fatal(err)
	}
	var written record
	if err := readYAML(glob(dir, "*.yml")[0], &written); err != nil {
		t.Fatal(err)
	}
	today, _ := load(t)
	if diff := cmp.Diff(today, written.Interface, cmpopts.IgnoreUnexported(entry{})); diff != "" {
		t.Errorf("the record differs (-today +record):\n%s", diff)
	}
	if err := writeRecord(root, dir); err == nil {
		t.Error("the record was written again")
	}
}
