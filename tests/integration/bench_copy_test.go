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

// copyRace has each tool copy to where clear has made room. Without a bare stream, there is no such column.
func (r podRunner) copyRace(
	work string, target float64, options args, from, to string, bare args,
	clear func(), outcome func() string, want string,
) bench.Race {
	checked := func(copyIt runFunc) runFunc {
		return func() (bench.Run, error) {
			clear()
			syscall.Sync() // or the last run's writes would compete with this one's
			run, err := copyIt()
			if err == nil {
				err = checkOutcome(err, outcome(), want)
			}
			return run, err
		}
	}
	tools := []bench.Tool{
		{Name: bench.Ours, RunOnce: checked(func() (bench.Run, error) {
			return r.ours("k8s_cp", r.pod.ref(), options)
		})},
		{Name: bench.Kubectl, RunOnce: checked(func() (bench.Run, error) {
			return r.kubectl("cp", "--namespace", r.pod.name, from, to)
		})},
		{Name: bench.Core, RunOnce: checked(func() (bench.Run, error) {
			return r.core("k8s_cp", r.pod.ref(), options)
		})},
	}
	if bare != nil {
		tools = append(tools, bench.Tool{Name: bench.Bare, RunOnce: checked(func() (bench.Run, error) {
			return r.ours("k8s_exec", r.pod.ref(), args{"container": r.pod.container}, bare)
		})})
	}
	return bench.Race{Work: work, Target: target, Runs: r.runs, Tools: tools}
}

func (r podRunner) remoteFingerprint() string { return r.pod.sh("cd /tmp; " + fingerprint("f")) }

func (r podRunner) upload(work string, target float64, source string) bench.Race {
	bare := args{"stdin_file": source, "command": "sh -c 'cat >/tmp/f'"}
	if isDir(source) {
		bare = args{"stdin_file": source + ".tar", "command": "tar -xf - -C /tmp"}
		must(exec.Command("tar", "-cf", source+".tar", "-C", filepath.Dir(source), "f").Output())
	}
	return r.copyRace(work, target, up(source, "/tmp/f"), source, r.pod.pod+":/tmp/f", bare,
		func() { r.pod.sh("rm -rf /tmp/f") }, r.remoteFingerprint, localFingerprint(filepath.Split(source)))
}

// repeat finds the copy that the run before has made. kubectl gets a copy of its own, as it changes the files' times.
func (r podRunner) repeat(work string, target float64, source string, more ...args) bench.Race {
	options := merged(up(source, "/tmp/"), merged(more...))
	r.pod.copy(options).changed(true)
	r.pod.sh("mkdir /tmp/other")
	return r.copyRace(work, target, options, source, r.pod.pod+":/tmp/other/f", nil,
		func() {}, r.remoteFingerprint, localFingerprint(filepath.Split(source)))
}

func (r podRunner) repeatDownload(work string, target float64, source string, more ...args) bench.Race {
	r.pod.copy(up(source, "/tmp/")).changed(true)
	dir := r.t.TempDir()
	options := merged(down("/tmp/f", dir+"/"), merged(more...))
	r.pod.copy(options).changed(true)
	return r.copyRace(work, target, options, r.pod.pod+":/tmp/f", r.t.TempDir()+"/f", nil,
		func() {}, func() string { return localFingerprint(dir, "f") }, localFingerprint(filepath.Split(source)))
}

func (r podRunner) download(work string, target float64, source string) bench.Race {
	r.pod.kubectl("cp", source, r.pod.pod+":/tmp/f")
	dir := r.t.TempDir()
	bare := args{"command": "cat /tmp/f", "stdout_file": dir + "/f"}
	if isDir(source) {
		bare = nil // nothing would unpack it
	}
	clear := func() { must(0, os.RemoveAll(dir+"/f")) }
	return r.copyRace(work, target, down("/tmp/f", dir+"/f"), r.pod.pod+":/tmp/f", dir+"/f", bare, clear,
		func() string { return localFingerprint(dir, "f") }, localFingerprint(filepath.Split(source)))
}
