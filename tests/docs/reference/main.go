// Command reference writes docs/reference from the plugins' documentation. Run it with "make docs".
package main

import (
	"log"
	"os"
	"path/filepath"
)

func main() {
	pages, err := render(".")
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range pages {
		if err := os.WriteFile(filepath.Join("docs/reference", name), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
