// Command compatibility records what a release offers to playbooks. Its tests hold today's code to each record.
//
//	go run ./tests/compatibility [CHECKOUT]
//
// It reads the current directory or CHECKOUT, and writes testdata/VERSION.yml for the version in that galaxy.yml.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	root := "."
	if len(os.Args) > 1 {
		root = os.Args[1]
	}
	if err := writeRecord(root, "tests/compatibility/testdata"); err != nil {
		log.Fatal(err)
	}
}

func writeRecord(root, dir string) error {
	var galaxy struct{ Version string }
	if err := readYAML(filepath.Join(root, "galaxy.yml"), &galaxy); err != nil {
		return err
	}
	release, err := readCollection(root)
	if err != nil {
		return err
	}
	// Recording a release again would hide each break since.
	file, err := os.OpenFile(filepath.Join(dir, galaxy.Version+".yml"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s is already recorded; set the new version in galaxy.yml first", galaxy.Version)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(release.format())
	return errors.Join(err, file.Close())
}

// format gives each entry one line, where a YAML encoder would take several.
func (r record) format() string {
	lines := []string{"---", `# "go run ./tests/compatibility" wrote this file. Do not edit it.`, "interface:"}
	for _, name := range slices.Sorted(maps.Keys(r.Interface)) {
		lines = append(lines, "  "+name+": "+oneLine(r.Interface[name]))
	}
	lines = append(lines, "examples:")
	for _, task := range r.Examples {
		lines = append(lines, "  - "+oneLine(task))
	}
	return strings.Join(lines, "\n") + "\n"
}

func oneLine(value any) string {
	// Only the indented form has a space after each colon.
	text, _ := json.MarshalIndent(value, "", "") // it came from YAML
	return strings.NewReplacer(",\n", ", ", "\n", "").Replace(string(text))
}
