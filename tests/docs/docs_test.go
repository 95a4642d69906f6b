// Package docs checks the manual against the code, and against itself.
package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// filesIn returns the files with an extension below some of the repository's directories, but for Go's tests.
func filesIn(t *testing.T, extension string, dirs ...string) (paths []string) {
	t.Helper()
	for _, dir := range dirs {
		err := filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) == extension && !strings.HasSuffix(path, "_test.go") {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

var (
	codeBlock = regexp.MustCompile("(?s)```.*?```")
	link      = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// GitHub drops these from a heading to make its anchor.
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEachLinkHasATarget(t *testing.T) {
	for _, page := range filesIn(t, ".md", "docs", "README.md", "CONTRIBUTING.md") {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(read(t, page), ""), -1) {
			if strings.HasPrefix(match[1], "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, match[1], err)
			} else if anchor != "" && !slices.Contains(anchorsOf(read(t, target)), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, match[1])
			}
		}
	}
}

func TestTheReadmeListsEachPage(t *testing.T) {
	readme := read(t, root+"/README.md")
	pages, _ := filepath.Glob(root + "/docs/*.md")
	for _, page := range pages {
		if !strings.Contains(readme, "](docs/"+filepath.Base(page)+")") {
			t.Errorf("the README has no link to %s", page)
		}
	}
}

func TestTheCodeMapNamesEachPackage(t *testing.T) {
	codeMap, _, _ := strings.Cut(read(t, root+"/docs/architecture.md"), "\n## How every task starts")
	for _, file := range filesIn(t, ".go", "internal", "modules") {
		dir := strings.TrimPrefix(filepath.Dir(file), root+"/")
		if !strings.Contains(codeMap, "`"+dir+"`") {
			t.Errorf("the code map lacks %s, which has %s", dir, filepath.Base(file))
		}
	}
}
