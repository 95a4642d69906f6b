//go:build integration

package integration

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ferry.kube/tests/bench"
	"ferry.kube/tests/tree"
)

// Each source is called f, and so is each copy.
func writeSource(t testing.TB, content io.Reader, size int64) string {
	file := must(os.Create(t.TempDir() + "/f"))
	defer file.Close()
	must(io.CopyN(file, content, size))
	return file.Name()
}

func randomFile(t testing.TB, size int64) string {
	return writeSource(t, rand.NewChaCha8([32]byte{}), size)
}

// randomTree has 50 files of 12.5 kB in each directory.
func randomTree(t testing.TB, files int) string {
	root := t.TempDir() + "/f"
	for dir := range files / 50 {
		part := tree.Tree{}
		for i := range 50 {
			part[fmt.Sprint("file", i)] = tree.File(tree.Random(byte(dir+i), 12_500))
		}
		part.Write(t, fmt.Sprint(root, "/dir", dir))
	}
	return root
}

// sourceText is the beginning of Go's own source, as one file.
func sourceText(t testing.TB, size int64) string {
	var text strings.Builder
	root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	err := filepath.WalkDir(root+"/src/", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(name, ".go") && int64(text.Len()) < size {
			text.Write(must(os.ReadFile(name)))
		}
		return err
	})
	return writeSource(t, strings.NewReader(must(text.String(), err)), size)
}

// fingerprint is a script that sums up the names and contents of the files in and under name.
func fingerprint(name string) string {
	return "find " + name + " -type f -exec md5sum {} + | LC_ALL=C sort | md5sum"
}

func localFingerprint(dir, name string) string {
	return string(must(exec.Command("sh", "-c", `cd "$0" && `+fingerprint(name), dir).Output()))
}

func isDir(name string) bool { return must(os.Stat(name)).IsDir() }

type runFunc = func() (bench.Run, error)

// copyWork is one copy, in the words of each tool.
type copyWork struct {
	source   string // the local original
	options  args   // of the modules
	from, to string // for kubectl
	bare     args   // of k8s_exec. Without them, there is no such column.
	clear    func() // makes room for the next copy
	// outcome returns the fingerprint of the copy that a tool has made.
	outcome func(tool string) string
}

func (r podRunner) copyRace(work string, target float64, c copyWork) bench.Race {
	want := localFingerprint(filepath.Split(c.source))
	tool := func(name string, copyIt runFunc) bench.Tool {
		return bench.Tool{Name: name, RunOnce: func() (bench.Run, error) {
			c.clear()
			syscall.Sync() // or the last run's writes would compete with this one's
			run, err := copyIt()
			if err == nil {
				err = checkOutcome(err, c.outcome(name), want)
			}
			return run, err
		}}
	}
	tools := []bench.Tool{
		tool(bench.Ours, func() (bench.Run, error) { return r.ours("k8s_cp", r.pod.ref(), c.options) }),
		tool(bench.Kubectl, func() (bench.Run, error) {
			return r.kubectl("cp", "--namespace", r.pod.name, c.from, c.to)
		}),
		tool(bench.Core, func() (bench.Run, error) { return r.core("k8s_cp", r.pod.ref(), c.options) }),
	}
	if c.bare != nil {
		tools = append(tools, tool(bench.Bare, func() (bench.Run, error) {
			return r.ours("k8s_exec", r.pod.ref(), args{"container": r.pod.container}, c.bare)
		}))
	}
	return bench.Race{Work: work, Target: target, Runs: r.runs, Tools: tools}
}

func (r podRunner) remoteFingerprint(dir string) string {
	return r.pod.sh("cd " + dir + "; " + fingerprint("f"))
}

func (r podRunner) upload(work string, target float64, source string) bench.Race {
	bare := args{"stdin_file": source, "command": "sh -c 'cat >/tmp/f'"}
	if isDir(source) {
		bare = args{"stdin_file": source + ".tar", "command": "tar -xf - -C /tmp"}
		must(exec.Command("tar", "-cf", source+".tar", "-C", filepath.Dir(source), "f").Output())
	}
	return r.copyRace(work, target, copyWork{
		source: source, options: up(source, "/tmp/f"), from: source, to: r.pod.pod + ":/tmp/f", bare: bare,
		clear:   func() { r.pod.sh("rm -rf /tmp/f") },
		outcome: func(string) string { return r.remoteFingerprint("/tmp") },
	})
}

func (r podRunner) download(work string, target float64, source string) bench.Race {
	r.pod.kubectl("cp", source, r.pod.pod+":/tmp/f")
	dir := r.t.TempDir()
	bare := args{"command": "cat /tmp/f", "stdout_file": dir + "/f"}
	if isDir(source) {
		bare = nil // nothing would unpack it
	}
	return r.copyRace(work, target, copyWork{
		source: source, options: down("/tmp/f", dir+"/f"), from: r.pod.pod + ":/tmp/f", to: dir + "/f", bare: bare,
		clear:   func() { must(0, os.RemoveAll(dir+"/f")) },
		outcome: func(string) string { return localFingerprint(dir, "f") },
	})
}

// repeat has the modules find a copy that is already there. kubectl always copies all, and changes the files' times.
// So it copies to a directory of its own.
func (r podRunner) repeat(work string, target float64, source string, more ...args) bench.Race {
	options := merged(up(source, "/tmp/"), merged(more...))
	r.pod.copy(options).changed(true)
	dirs := map[string]string{bench.Ours: "/tmp", bench.Core: "/tmp", bench.Kubectl: "/tmp/other"}
	return r.copyRace(work, target, copyWork{
		source: source, options: options, from: source, to: r.pod.pod + ":/tmp/other/f",
		clear:   func() { r.pod.sh("rm -rf /tmp/other; mkdir /tmp/other") },
		outcome: func(tool string) string { return r.remoteFingerprint(dirs[tool]) },
	})
}

// repeatDownload is repeat in the other direction.
func (r podRunner) repeatDownload(work string, target float64, source string, more ...args) bench.Race {
	r.pod.copy(up(source, "/tmp/")).changed(true)
	dir, other := r.t.TempDir(), r.t.TempDir()
	options := merged(down("/tmp/f", dir+"/"), merged(more...))
	r.pod.copy(options).changed(true)
	dirs := map[string]string{bench.Ours: dir, bench.Core: dir, bench.Kubectl: other}
	return r.copyRace(work, target, copyWork{
		source: source, options: options, from: r.pod.pod + ":/tmp/f", to: other + "/f",
		clear:   func() { must(0, os.RemoveAll(other+"/f")) },
		outcome: func(tool string) string { return localFingerprint(dirs[tool], "f") },
	})
}
