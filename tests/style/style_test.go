// Package style checks rules for the repository's Go code that no linter of golangci-lint has.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// An assignment or a call in the header of an if or a switch is easy to miss, and its effect outlasts the statement.
func TestHeadersOnlyDeclare(t *testing.T) {
	positions := token.NewFileSet()
	for _, name := range goFiles(t) {
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, header := range headersWithEffects(file) {
			t.Errorf("%s: a header may only declare with :=; move this statement to a line of its own",
				positions.Position(header.Pos()))
		}
	}
}

func TestHeadersWithEffects(t *testing.T) {
	for statement, want := range map[string]int{
		"if ok {}":                         0,
		"if err := f(); err != nil {}":     0,
		"switch v := f(); v {}":            0,
		"switch v := x.(type) {}":          0,
		"if err = f(); err != nil {}":      1,
		"if f(); ok {}":                    1,
		"if ok {} else if n++; n > 1 {}":   1,
		"switch v = f(); v {}":             1,
		"switch x = f(); v := x.(type) {}": 1,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() {"+statement+"}", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(headersWithEffects(file)); got != want {
			t.Errorf("%s: found %d headers with effects, want %d", statement, got, want)
		}
	}
}

// headersWithEffects returns the init statements of if and switch that are not declarations.
func headersWithEffects(file *ast.File) []ast.Stmt {
	var found []ast.Stmt
	for node := range ast.Preorder(file) {
		var init ast.Stmt
		switch node := node.(type) {
		case *ast.IfStmt:
			init = node.Init
		case *ast.SwitchStmt:
			init = node.Init
		case *ast.TypeSwitchStmt:
			init = node.Init
		}
		if init != nil && !isDeclaration(init) {
			found = append(found, init)
		}
	}
	return found
}

func isDeclaration(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}

// goFiles names the source directories, because the repository's root also holds installed copies of them in dist.
func goFiles(t *testing.T) []string {
	t.Helper()
	var names []string
	for _, dir := range []string{"internal", "modules", "tests"} {
		err := filepath.WalkDir(filepath.Join("..", "..", dir), func(name string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(name, ".go") {
				names = append(names, name)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return names
}
