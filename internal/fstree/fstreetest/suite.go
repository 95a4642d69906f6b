// Package fstreetest has the tests that every implementation of fstree's interfaces must pass, and a stand-in for a
// container.
//
// The tests make and read files with package os, so the tree under test must show this machine's files.
package fstreetest

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ferry.kube/internal/fstree"
	"ferry.kube/tests/tree"
)

// TestSource runs the suite. newSource returns a tree that is not connected yet.
func TestSource(t *testing.T, newSource func(*testing.T) fstree.Source) {
	t.Helper()
	runAll(t, treeTests, func(t *testing.T) fstree.Tree { return newSource(t) })
	runAll(t, sourceTests, newSource)
}

// TestDestination runs the suite. newDestination returns a tree that is not connected yet.
func TestDestination(t *testing.T, newDestination func(*testing.T) fstree.Destination) {
	t.Helper()
	runAll(t, treeTests, func(t *testing.T) fstree.Tree { return newDestination(t) })
	runAll(t, destinationTests, newDestination)
}

// runAll gives each test a connected tree. It closes the tree, and so a test may do that too.
func runAll[T fstree.Tree](t *testing.T, tests map[string]func(*testing.T, T), newTree func(*testing.T) T) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			underTest := newTree(t)
			must(t, underTest.Connect(t.Context()))
			defer func() { must(t, underTest.Close(t.Context(), false)) }()
			tests[name](t, underTest)
		})
	}
}

// enter writes files to a new directory, and makes that the tree's working directory.
func enter(t *testing.T, underTest fstree.Lister, files tree.Tree) (dir string) {
	t.Helper()
	dir = files.Write(t, t.TempDir()+"/dir")
	must(t, underTest.Chdir(dir))
	flush(t, underTest)
	return dir
}

// flush makes a call that needs an answer, so that all which was delayed is done.
func flush(t *testing.T, underTest fstree.Lister) {
	t.Helper()
	_, err := underTest.Stat([]string{"."}, false)
	must(t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("%s (-want +got):\n%s", what, difference)
	}
}

func expectRejection(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.As(err, new(*fstree.RejectedError)) {
		t.Errorf("%s: got %v, want a rejection", what, err)
	}
}

func kindsOf(entries []fstree.Entry) map[string]fstree.Kind {
	kinds := map[string]fstree.Kind{}
	for _, entry := range entries {
		kinds[entry.Path] = entry.Kind
	}
	return kinds
}
