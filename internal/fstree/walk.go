package fstree

import (
	"fmt"
	"slices"
)

// A copy holds both listings in memory, and a container could send one without end.
const (
	MaxEntries   = 2_000_000
	MaxPathBytes = 512 << 20
)

// ErrTooManyEntries means that a listing has passed the limits.
var ErrTooManyEntries = fmt.Errorf("a tree may have at most %d entries, with %d MiB of paths in all",
	MaxEntries, MaxPathBytes>>20)

// EntryCounter holds one listing to the limits while it grows.
type EntryCounter struct{ Entries, PathBytes int }

// Add counts one entry.
func (c *EntryCounter) Add(path string) error {
	c.Entries++
	c.PathBytes += len(path)
	if c.Entries > MaxEntries || c.PathBytes > MaxPathBytes {
		return ErrTooManyEntries
	}
	return nil
}

// Walk lists a tree level by level. It enters only the directories that visit returns.
func Walk(tree Lister, dirs []string, visit func(level []Entry) (next []string, err error)) error {
	var count EntryCounter
	for len(dirs) > 0 {
		level, err := tree.ReadDirs(dirs, &count)
		if err != nil {
			return err
		}
		dirs, err = visit(level)
		if err != nil {
			return err
		}
	}
	return nil
}

// List describes the roots that exist and all that is beneath them, each directory before its entries.
func List(tree Lister, roots []string) ([]Entry, error) {
	if recursive, ok := tree.(RecursiveLister); ok {
		return recursive.ListRecursively(roots)
	}
	return ListByLevel(tree, roots)
}

// ListByLevel is List with one call for each level of the tree.
func ListByLevel(tree Lister, roots []string) ([]Entry, error) {
	listing, err := tree.Stat(roots, false)
	if err != nil {
		return nil, err
	}
	listing = slices.DeleteFunc(listing, func(e Entry) bool { return e.Kind == Missing })
	err = Walk(tree, PathsOf(Dir, listing), func(level []Entry) ([]string, error) {
		listing = append(listing, level...)
		return PathsOf(Dir, level), nil
	})
	return listing, err
}
