package podfs

import (
	"fmt"
	"io"
	"path"
	"strings"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
)

// Chdir implements fstree.Lister. A later call reports a failure.
func (f *FS) Chdir(dir string) error {
	f.dir = dir
	if f.helperRoot != nil {
		return f.chdirInHelper(dir)
	}
	f.queueChdir("-P", f.operand(dir))
	return nil
}

func (f *FS) queueChdir(option, operand string) {
	f.session.Queue(shell.Request{Words: []string{"change_dir", option, operand}, InMainShell: true})
}

// DirMoved implements fstree.Lister.
func (f *FS) DirMoved() fstree.Pending[bool] {
	var moved, processExited bool
	requests := []shell.Request{check(&moved, "check_dir")}
	if f.helperRoot != nil {
		linksChanged, err := f.linksToDirChanged()
		if err != nil {
			return func() (bool, error) { return false, err }
		}
		moved = linksChanged
		// A helper can outlive the process through which it works, and then no path leads anywhere.
		requests = append(requests, check(&processExited, "test", "-d", f.helperRoot.Root))
	}
	return later(f, requests, func() bool { return moved && !processExited })
}

// entryRequests returns the batches of a request that prints entries.
func (f *FS) entryRequests(
	template shell.Request, count *fstree.EntryCounter, found func(fstree.Entry) error,
	operands []string, suffix ...string,
) []shell.Request {
	fromShell := f.namesFromShell.Load()
	if fromShell {
		template.Words = append([]string{"with_names_from_shell"}, template.Words...)
	}
	template.OnOutput = func(output io.Reader) error {
		return parseEntries(output, func(entry fstree.Entry) error {
			if err := count.Add(entry.Path); err != nil {
				return err
			}
			if !fromShell && mayBeChanged(entry.Path) {
				f.namesFromShell.Store(true)
				return nil
			}
			return found(entry)
		})
	}
	return shell.Batches(template, operands, suffix...)
}

// ListRecursively implements fstree.RecursiveLister.
func (f *FS) ListRecursively(roots []string) ([]fstree.Entry, error) {
	if f.canFind() && f.helperRoot == nil {
		listing, err := f.findRecursively(roots)
		// find leaves out a name that stat may have changed, and is not used from then on.
		if err != nil || f.canFind() {
			return listing, err
		}
	}
	return fstree.ListByLevel(f, roots)
}

func (f *FS) findRecursively(roots []string) ([]fstree.Entry, error) {
	var listing []fstree.Entry
	add := func(entry fstree.Entry) error {
		entry.Path = strings.TrimPrefix(entry.Path, "./")
		listing = append(listing, entry)
		return nil
	}
	find := shell.Request{Words: []string{"find_entries"}, OnFailure: ignoreMissing}
	err := f.do(f.entryRequests(find, &fstree.EntryCounter{}, add, f.operands(roots))...)
	return listing, err
}

// dirCommand is a function of the script that describes entries directly in directories.
type dirCommand struct {
	name          string
	operandSuffix string
	options       []string
}

var (
	// The slash makes find enter a link to a directory.
	findInDirs   = dirCommand{"find_entries", "/", []string{"-mindepth", "1", "-maxdepth", "1"}}
	globInDirs   = dirCommand{name: "glob_entries"}
	stagesInDirs = dirCommand{name: "list_stages"}
)

// ReadDirs implements fstree.Lister.
func (f *FS) ReadDirs(dirs []string, count *fstree.EntryCounter) ([]fstree.Entry, error) {
	if err := f.checkNotHidden(dirs); err != nil {
		return nil, err
	}
	before := *count
	return withExactNames(f, func() (listing []fstree.Entry, err error) {
		*count = before
		how := globInDirs
		if f.canFind() {
			how = findInDirs
		}
		err = f.do(f.dirRequests(how, dirs, count, &listing)...)
		return listing, err
	})
}

// dirRequests returns the requests that append to listing. They accept no entry from another directory.
func (f *FS) dirRequests(
	how dirCommand, dirs []string, count *fstree.EntryCounter, listing *[]fstree.Entry,
) []shell.Request {
	var operands []string
	dirsByPrefix := map[string][]string{} // through a helper, two directories can be one
	for _, dir := range dirs {
		operand := strings.TrimSuffix(f.operand(dir), "/")
		if dirsByPrefix[operand+"/"] == nil {
			operands = append(operands, operand+how.operandSuffix)
		}
		dirsByPrefix[operand+"/"] = append(dirsByPrefix[operand+"/"], dir)
	}
	add := func(entry fstree.Entry) error {
		prefix, name := path.Split(entry.Path)
		if dirsByPrefix[prefix] == nil || name == "." || !fstree.IsLocal(name) {
			return fmt.Errorf("the container's listing has the name %q out of place", entry.Path)
		}
		for _, dir := range dirsByPrefix[prefix] {
			entry.Path = fstree.Join(dir, name)
			*listing = append(*listing, entry)
		}
		return nil
	}
	template := shell.Request{Words: []string{how.name}, OnFailure: ignoreMissing}
	return f.entryRequests(template, count, add, operands, how.options...)
}

// ReadLinks implements fstree.Lister.
func (f *FS) ReadLinks(paths []string) ([]string, error) {
	return f.readOperandLinks(f.operands(paths))
}

func (f *FS) readOperandLinks(operands []string) ([]string, error) {
	targets := make([]string, len(operands))
	requests := make([]shell.Request, len(operands))
	for i, operand := range operands {
		requests[i] = queryPath(func(target string) { targets[i] = target }, "readlink", operand)
	}
	return targets, f.do(requests...)
}
