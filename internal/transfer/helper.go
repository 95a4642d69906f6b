package transfer

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
)

// HelperFunc returns a running helper for the container. as, if not nil, is the user that it must run as.
type HelperFunc func(ctx context.Context, as *target.User) (stream.Runner, target.Helper, error)

// connectThroughHelper starts the script in a helper. Only the user of the container's process may look at its
// files, and a pod does not always show who that is. So a first helper may only serve to find that out.
func (r *remoteFS) connectThroughHelper(ctx context.Context) error {
	for {
		runner, helper, err := r.Helper(ctx, r.helperAs)
		if err != nil {
			return err
		}
		r.Log.Info("working through a helper", "container", helper.Name)
		if r.shell, err = r.start(ctx, runner); err != nil && stream.Lacks(err, "sh") || err == nil && !r.hasBasics() {
			return errors.New("helper_image must have sh and the basic file utilities, as busybox does")
		} else if err != nil {
			return err
		}
		theirs, err := r.findContainer(helper)
		if err != nil || r.lens != nil {
			return err
		}
		if r.hangUp(); r.helperAs != nil || theirs.owner == r.user.owner {
			return fmt.Errorf("the helper %s may not look at the container's files, although it has the same user; "+
				"the container's process has gained privileges, or a security policy forbids it", helper.Name)
		}
		r.helperAs = &target.User{UID: int64(theirs.uid), GID: int64(theirs.gid)}
	}
}

// findContainer sets the lens if the helper may use one, and returns who the container's process is.
func (r *remoteFS) findContainer(helper target.Helper) (theirs identity, _ error) {
	r.lens = nil
	r.askWho()
	var pids []int
	err := r.do(
		request{words: []string{"overwrite", "/proc/self/stat", target.HelperMailbox}, declined: ignore},
		fetch(maxTable, func(text string) {
			for word := range strings.FieldsSeq(text) {
				if pid, err := strconv.Atoi(word); err == nil {
					pids = append(pids, pid)
				}
			}
		}, "having", "mountinfo", helper.Marker, "[0-9]*"))
	if err != nil {
		return theirs, err
	}
	if len(pids) == 0 {
		return theirs, fmt.Errorf("the helper %s does not see the container's processes; the node's runtime may not support that", helper.Name)
	}
	process := fmt.Sprint("/proc/", slices.Min(pids))
	err = r.do(
		fetch(maxTable, func(status string) { theirs, _ = parseIdentity(status) }, "cat", process+"/status"),
		fetch(pathMax+1, func(line string) { r.lens = newLens(process, strings.TrimSuffix(line, "\n")) }, "readlink", process+"/cwd"))
	if err != nil || r.lens == nil {
		return theirs, err
	}
	return theirs, r.enterThroughLens(".")
}

// lens shows a helper the container's files, through the root of one of its processes. The kernel would resolve
// an absolute link from the helper's own root, so no link is left to it.
type lens struct {
	process string            // its directory in /proc
	dir     string            // where the script is, as the container would say
	entered string            // the same, by the links that the user has named
	detours map[string]string // where paths lead that were resolved
	links   map[string]string // by absolute path; "" for what is no link
}

func newLens(process, dir string) *lens {
	return &lens{process: process, dir: dir, detours: map[string]string{}, links: map[string]string{}}
}

func (l *lens) root() string { return l.process + "/root" }

func (l *lens) translate(name string) string {
	if len(l.detours) > 0 {
		for _, above := range lineage(name) {
			if to, ok := l.detours[above]; ok {
				return l.root() + beneath(to, below(above, name))
			}
		}
	}
	if path.IsAbs(name) {
		return l.root() + name
	}
	return name
}

// trail is a path while it is being resolved.
type trail struct {
	reached string
	rest    []string
	hops    int
}

// advance goes as far as the links are known. It returns the path to ask about, or "" at the end.
func (t *trail) advance(links map[string]string) string {
	const maxHops = 40 // as in Linux
	for len(t.rest) > 0 {
		next := path.Join(t.reached, t.rest[0])
		target, known := links[next]
		switch {
		case !known:
			return next
		case target == "":
			t.reached, t.rest = next, t.rest[1:]
		case t.hops == maxHops: // it ends at a link, which counts as missing
			t.reached, t.rest = next, nil
		default:
			if t.hops++; path.IsAbs(target) {
				t.reached = "/"
			}
			t.rest = append(strings.Split(target, "/"), t.rest[1:]...)
		}
	}
	return ""
}

// resolve has later requests for these paths, and for what lies beneath them, go where their links lead.
func (r *remoteFS) resolve(paths []string) error {
	l := r.lens
	if l == nil {
		return nil
	}
	trails := pick.Each(paths, func(name string) *trail {
		if path.IsAbs(name) {
			return &trail{reached: "/", rest: strings.Split(name, "/")}
		}
		return &trail{reached: l.dir, rest: strings.Split(name, "/")}
	})
	for {
		unknown := pick.Where(pick.Each(trails, func(t *trail) string { return t.advance(l.links) }), func(name string) bool { return name != "" })
		if len(unknown) == 0 {
			break
		}
		unknown = slices.Compact(slices.Sorted(slices.Values(unknown)))
		targets, err := r.readOperandLinks(pick.Each(unknown, func(name string) string { return l.root() + name }))
		if err != nil {
			return err
		}
		for i, name := range unknown {
			l.links[name] = targets[i]
		}
	}
	for i, name := range paths {
		l.detours[name] = trails[i].reached
	}
	return nil
}

// enterThroughLens keeps the shell's logical path, since the physical one cannot be reached from its root.
func (r *remoteFS) enterThroughLens(dir string) error {
	if err := r.resolve([]string{dir}); err != nil {
		return err
	}
	r.lens.entered = dir
	if !path.IsAbs(dir) {
		r.lens.entered = beneath(r.lens.dir, dir)
	}
	r.lens.dir = r.lens.detours[dir]
	clear(r.lens.detours)
	r.queue(request{words: []string{"enter", "-L", r.lens.root() + r.lens.dir}})
	return nil
}

// leadsElsewhere reports whether a link on the way to the directory entered has changed.
func (r *remoteFS) leadsElsewhere() (bool, error) {
	l := r.lens
	clear(l.links)
	err := r.resolve([]string{l.entered})
	defer delete(l.detours, l.entered)
	return l.detours[l.entered] != l.dir, err
}
