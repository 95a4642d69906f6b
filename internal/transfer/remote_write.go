package transfer

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/stream"
)

// maxTable bounds a text that describes the system, such as /etc/passwd.
const maxTable = 16 << 20

// askWho has the next exchange find out what the script is permitted.
func (r *remoteFS) askWho() {
	r.user = omnipotent
	r.queue(fetch(maxTable, func(status string) {
		if user, ok := parseIdentity(status); ok {
			r.user = user
		}
	}, "cat", "/proc/self/status"))
}

func (r *remoteFS) account() (identity, uint32) { return r.user, r.umask }

func (r *remoteFS) lookUp(in database, name string) (string, error) {
	if err := r.resolve([]string{string(in)}); err != nil {
		return "", err
	}
	texts, err := r.peek([]string{string(in)}, maxTable)
	return findID(texts[string(in)], name), err
}

func (r *remoteFS) mounts() func() (*mountTable, error) {
	var dir, table string
	process := "/proc/self"
	if r.lens != nil {
		process, dir = r.lens.process, r.lens.dir
	} else {
		r.queue(fetch(pathMax+1, func(line string) { dir = strings.TrimSuffix(line, "\n") }, "pwd", "-P"))
	}
	wait := r.later(fetch(maxTable, func(text string) { table = text }, "cat", process+"/mountinfo"))
	return func() (*mountTable, error) {
		err := wait()
		return parseMounts(dir, table), err
	}
}

func (r *remoteFS) realPaths(links []string) (map[string]string, error) {
	paths := map[string]string{}
	if r.lens != nil {
		for _, name := range links {
			paths[name] = r.lens.detours[name] // to follow it has resolved it
		}
		return paths, nil
	}
	for _, name := range links {
		paths[name] = ""
	}
	return paths, r.do(pick.Each(links, func(name string) request {
		return fetch(pathMax+1, func(line string) { paths[name] = strings.TrimSuffix(line, "\n") }, "physical", r.operand(name))
	})...)
}

func (r *remoteFS) stageList() string {
	return strings.Join(pick.Each(r.operands(r.stages), stream.Escape), "\n")
}

func (r *remoteFS) claim(stages []string, modes map[uint32][]string) {
	r.stages, r.modes = stages, modes
	r.queue(request{words: []string{"claim", r.stageList()}})
}

func (r *remoteFS) stagesIn(dirs []string) func() ([]entry, error) {
	var stages []entry
	wait := r.later(r.within(dirs, &census{}, func(e entry) { stages = append(stages, e) }, "staged", "")...)
	return func() ([]entry, error) {
		err := wait()
		return stages, err
	}
}

func (r *remoteFS) open(paths []string) error {
	return r.try(pick.Each(paths, func(name string) request { return request{words: []string{"open", r.operand(name)}} }))
}

// tempDirs has /dev/shm, which is writable even on a read-only root file system.
func (r *remoteFS) tempDirs() []string { return []string{"/tmp", "/dev/shm"} }

func (r *remoteFS) mkdir(paths []string, try bool) error {
	requests := batches(request{words: []string{"mkdir"}}, r.operands(paths))
	if try {
		return r.try(requests)
	}
	r.queue(requests...)
	return nil
}

func (r *remoteFS) symlink(target, name string) error {
	r.queue(request{words: []string{"ln", "-s", "--", target, r.operand(name)}})
	return nil
}

// chmod gives five digits, or GNU's would leave a directory's setgid bit alone.
func (r *remoteFS) chmod(paths map[uint32][]string) error {
	var requests []request
	for mode, names := range paths {
		requests = append(requests, batches(request{words: []string{"chmod", fmt.Sprintf("%05o", mode)}}, r.operands(names))...)
	}
	return r.try(requests)
}

func (r *remoteFS) chown(paths map[owner][]string) error {
	var requests []request
	for to, names := range paths {
		requests = append(requests, batches(request{words: []string{"chown", "-h", to.String()}}, r.operands(names))...)
	}
	return r.try(requests)
}

// move needs one mv for all that goes into a directory.
func (r *remoteFS) move(steps []*step, replace bool) error {
	verb := "add"
	if replace {
		verb = "force"
	}
	var requests []request
	into := map[string][]string{}
	for _, s := range steps {
		if s.stagedBeside() {
			requests = append(requests, request{words: []string{"rename", verb, r.operand(s.staged), r.operand(s.path)}})
		} else {
			dir := path.Dir(s.path)
			into[dir] = append(into[dir], s.staged)
		}
	}
	for dir, staged := range into {
		requests = append(requests, batches(request{words: []string{verb}}, r.operands(staged), r.operand(dir)+"/")...)
	}
	declined, err := tolerate(r.try(requests))
	if declined == nil {
		return err
	}
	// Busybox's mv may have refused a link, such as one to itself. The caller looks at what has moved after all.
	links := pick.Where(steps, func(s *step) bool { return s.old.kind == link })
	_, err = tolerate(r.try(pick.Each(links, func(s *step) request {
		return request{words: []string{"relink", r.operand(s.staged), r.operand(s.path)}}
	})))
	return cmp.Or(err, error(declined))
}

var cannotReplace = regexp.MustCompile(`(?i)resource busy|not permitted|permission denied|read-only file system`)

// try runs all requests, and returns the first failure as a *declinedError.
func (r *remoteFS) try(requests []request) error {
	var declined error
	for i := range requests {
		requests[i].declined = func(e *ContainerError) error {
			if declined == nil {
				declined = &declinedError{err: e, fixed: cannotReplace.MatchString(e.text)}
			}
			return nil
		}
	}
	if err := r.do(requests...); err != nil {
		return err
	}
	return declined
}

func (r *remoteFS) overwrite(s *step) error {
	return r.do(request{words: []string{"overwrite", r.operand(s.staged), r.operand(s.path)}})
}

func (r *remoteFS) remove(paths []string) error {
	return r.try(batches(request{words: []string{"rm", "-rf"}}, r.operands(paths)))
}
