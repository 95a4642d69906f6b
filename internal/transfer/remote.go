package transfer

import (
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"ferry.kube/internal/pick"
)

// remoteFS is a container's file system. It outlives the streams by which it is reached.
type remoteFS struct {
	*shell
	*dialer
	lens   *lens           // nil unless a helper looks at the container
	unseen *ContainerError // why the last stat missed a path

	clock containerClock

	user   identity
	dir    string
	stages []string
	modes  map[uint32][]string
}

// operand keeps a path from being taken for an option.
func (r *remoteFS) operand(name string) string {
	if r.lens != nil {
		name = r.lens.translate(name)
	}
	if name == "." || path.IsAbs(name) {
		return name
	}
	return "./" + name
}

func (r *remoteFS) operands(paths []string) []string { return pick.Each(paths, r.operand) }

func (r *remoteFS) enter(dir string) error {
	r.dir = dir
	if r.lens != nil {
		return r.enterThroughLens(dir)
	}
	r.queue(request{words: []string{"enter", "-P", r.operand(dir)}})
	return nil
}

// describing returns batches of a request that prints records.
func describing(template request, count *census, found func(entry) error, operands []string, suffix ...string) []request {
	template.output = func(output io.Reader) error {
		return readListing(output, func(e entry) error {
			if err := count.add(e.path); err != nil {
				return err
			}
			return found(e)
		})
	}
	return batches(template, operands, suffix...)
}

func (r *remoteFS) stat(paths []string, follow bool) ([]entry, error) {
	words := []string{"describe"}
	if follow && r.lens == nil {
		words = append(words, "-L")
	} else if follow {
		if err := r.resolve(paths); err != nil {
			return nil, err
		}
	}
	answer := r.newStat(words, paths)
	if err := r.do(answer.requests...); err != nil {
		return nil, err
	}
	r.unseen = answer.unseen
	found, err := answer.entries()
	for i, e := range found {
		if follow && e.kind == link {
			found[i] = entry{path: e.path}
		}
	}
	return found, err
}

func (r *remoteFS) list(roots []string) ([]entry, error) {
	if !r.has("find") || r.lens != nil {
		return listByLevel(r, roots)
	}
	var listing []entry
	err := r.do(describing(request{words: []string{"descend"}, declined: ignoreAbsent}, &census{}, func(e entry) error {
		e.path = strings.TrimPrefix(e.path, "./")
		listing = append(listing, e)
		return nil
	}, r.operands(roots))...)
	return listing, err
}

func (r *remoteFS) children(dirs []string, count *census) ([]entry, error) {
	var listing []entry
	var err error
	if found := func(e entry) { listing = append(listing, e) }; r.has("find") {
		err = r.do(r.within(dirs, count, found, "descend", "/", "-mindepth", "1", "-maxdepth", "1")...)
	} else {
		err = r.do(r.within(dirs, count, found, "children", "")...)
	}
	return listing, err
}

// within returns the requests for a verb that describes entries directly in directories. They accept no others.
func (r *remoteFS) within(dirs []string, count *census, found func(entry), verb, slash string, suffix ...string) []request {
	var operands []string
	asked := map[string][]string{} // through a lens, two directories can be one
	for _, dir := range dirs {
		operand := strings.TrimSuffix(r.operand(dir), "/")
		if asked[operand+"/"] = append(asked[operand+"/"], dir); len(asked[operand+"/"]) == 1 {
			operands = append(operands, operand+slash)
		}
	}
	return describing(request{words: []string{verb}, declined: ignoreAbsent}, count, func(e entry) error {
		parent, name := path.Split(e.path)
		if asked[parent] == nil || name == "." || !isLocal(name) {
			return fmt.Errorf("the container's listing has the name %q out of place", e.path)
		}
		for _, dir := range asked[parent] {
			e.path = beneath(dir, name)
			found(e)
		}
		return nil
	}, operands, suffix...)
}

const pathMax = 4096

func (r *remoteFS) readLinks(paths []string) ([]string, error) {
	return r.readOperandLinks(r.operands(paths))
}

func (r *remoteFS) readOperandLinks(operands []string) ([]string, error) {
	targets := make([]string, len(operands))
	requests := make([]request, len(operands))
	for i, operand := range operands {
		requests[i] = fetch(pathMax+1, func(line string) { targets[i] = strings.TrimSuffix(line, "\n") }, "readlink", operand)
	}
	return targets, r.do(requests...)
}

// fetch asks for the beginning of a command's output. got is called only if the command succeeds.
func fetch(limit int64, got func(string), words ...string) request {
	return examine(limit, func(text string) error { got(text); return nil }, words...)
}

// examine is fetch with a verdict.
func examine(limit int64, judge func(string) error, words ...string) request {
	var data []byte
	return request{
		words: words, declined: ignore,
		output:    func(output io.Reader) (err error) { data, err = io.ReadAll(io.LimitReader(output, limit)); return err },
		succeeded: func(time.Duration) error { return judge(string(data)) },
	}
}

func (r *remoteFS) peek(paths []string, limit int64) (map[string]string, error) {
	texts := map[string]string{}
	return texts, r.do(pick.Each(paths, func(name string) request {
		return fetch(limit, func(text string) { texts[name] = text }, "get", r.operand(name), "0", decimal(limit))
	})...)
}

// slowestHashing is in bytes a second. Hashing is silent, and must not pass for a hung file system.
const slowestHashing = 1 << 20

func (r *remoteFS) digests(files []extent, found func(path, digest string)) error {
	var requests []request
	var operands []string
	asked := map[string][]string{}
	var patience time.Duration
	for _, f := range files {
		patience += time.Duration(min(f.size/slowestHashing, 1<<20)) * time.Second
		// The utilities differ in how they print such names.
		if operand := r.operand(f.path); f.prefix || !r.has("sha256sum") || strings.ContainsAny(operand, "\\\r\n") {
			requests = append(requests, r.digestOne(f, found))
		} else if asked[operand] = append(asked[operand], f.path); len(asked[operand]) == 1 {
			operands = append(operands, operand)
		}
	}
	requests = append(requests, batches(request{words: []string{"sha256sum"}, declined: ignore, output: func(output io.Reader) error {
		return readDigests(output, func(operand, digest string) {
			for _, name := range asked[operand] {
				found(name, digest)
			}
		})
	}}, operands)...)
	for i := range requests {
		requests[i].patience = patience
	}
	return r.do(requests...)
}

// digestOne hashes on this side if the container cannot.
func (r *remoteFS) digestOne(f extent, found func(path, digest string)) request {
	var sum string
	read := request{words: []string{"cat", r.operand(f.path)}, declined: ignore, window: batchWindow}
	read.output = func(output io.Reader) (err error) {
		sum, err = digest(io.LimitReader(output, f.size+maxUnannounced))
		return err
	}
	read.succeeded = func(time.Duration) error { found(f.path, sum); return nil }
	if f.prefix {
		read.words = []string{"get", r.operand(f.path), "0", decimal(f.size)}
	}
	if r.has("sha256sum") {
		read.words = append([]string{"piped", "sha256sum"}, read.words...)
		read.output = func(output io.Reader) error { return readDigests(output, func(_, digest string) { sum = digest }) }
	}
	return read
}
