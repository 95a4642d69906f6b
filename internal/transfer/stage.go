package transfer

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"time"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/scratch"
)

// staleAfter is how long nothing in a stage must have changed before another copy removes it.
const staleAfter = 24 * time.Hour

func newStage(dir string) string { return path.Join(dir, scratch.Name()) }

// stagedBeside reports whether the step is its own stage, in the directory where it shall be.
func (s *step) stagedBeside() bool { return path.Dir(s.staged) == path.Dir(s.path) }

// stagedAway reports whether the step waits in a temporary directory, and so must be written in place.
func (s *step) stagedAway() bool { return path.IsAbs(s.staged) }

func stagedPath(s *step) string { return s.staged }

// staging remembers a task's stages, so that each attempt finds what the one before has left.
type staging struct {
	own     map[string]string // by the path of an entry that is its own stage
	holders map[string]string // by the directory that receives what they hold
}

func newStaging() staging { return staging{map[string]string{}, map[string]string{}} }

func (g staging) all() []string {
	return slices.Concat(slices.Sorted(maps.Values(g.own)), slices.Sorted(maps.Values(g.holders)))
}

// assign gives each arriving step its place to wait, and returns the holders in use. A stage lies in the very
// directory that its entries move into, so that no rename crosses a mount or quota boundary, where mv would
// silently copy, and so that new files inherit that directory's group and default ACL.
// Each has a name of its own, because two directories can be one through a link.
func (g staging) assign(p *plan) (holders []string) {
	arrivals := map[string]int{}
	for _, s := range pick.Where(p.steps, func(s *step) bool { return s.moves }) {
		arrivals[path.Dir(s.path)]++
	}
	waitsIn := map[string]string{} // by directory
	for _, s := range pick.Where(p.steps, func(s *step) bool { return s.arrives }) {
		dir := path.Dir(s.path)
		// A lone entry is its own stage, so that nothing is left if its arrival ends the container. mv would
		// follow a link at the target, though, unless it moves into the target's directory.
		lone := g.own[s.path] != "" || arrivals[dir] == 1 && g.holders[dir] == ""
		if lone && s.moves && s.kind != link && s.old.kind != link {
			g.own[s.path] = cmp.Or(g.own[s.path], newStage(dir))
			s.staged = g.own[s.path]
		} else {
			if waitsIn[dir] == "" {
				g.holders[dir] = cmp.Or(g.holders[dir], newStage(dir))
				waitsIn[dir], holders = g.holders[dir], append(holders, g.holders[dir])
			}
			s.staged = waitsIn[dir] + "/" + path.Base(s.path)
		}
		if s.kind == directory {
			waitsIn[s.path] = s.staged
		}
	}
	return holders
}

// takeStock keeps what earlier attempts have staged, as far as it fits the plan, and removes the rest.
// Links always go, so that nothing can be written through one. It returns the directories that are kept.
func (d *delivery) takeStock(stages []string) (dirs map[string]bool, _ error) {
	listing, err := d.dest.list(stages)
	if err != nil {
		return nil, err
	}
	planned := map[string]*step{}
	for _, s := range d.plan.steps {
		planned[s.staged] = s
	}
	for _, holder := range d.leftovers {
		planned[holder] = &step{entry: entry{kind: directory}}
	}
	dirs = map[string]bool{}
	var unfit []string
	var files, stock int64
	for _, e := range listing {
		s := planned[e.path]
		switch {
		case s == nil || s.kind != e.kind || s.kind == link || d.spoiled[s.source]:
			unfit = append(unfit, e.path)
		case s.kind == directory:
			dirs[e.path] = true
		case e.size == s.size || s.size > smallFile && e.size < s.size && e.mode&ownerWrite != 0:
			s.kept, s.whole, s.suspect = e.size, e.size == s.size, true
			files, stock = files+1, stock+e.size
		default:
			unfit = append(unfit, e.path)
		}
	}
	clear(d.spoiled)
	d.mostStaged = max(d.mostStaged, files+stock)
	d.log.Info("resuming", "files", files, "staged", stock)
	return dirs, d.dest.remove(unfit)
}

// makeStages creates the directories to stage in. A file that replaces another may be writable although its
// directory is not; then it is staged in a temporary directory.
func (d *delivery) makeStages(present map[string]bool) error {
	dirs := pick.Where(slices.Concat(d.leftovers, pick.Each(d.plan.arriving(directory), stagedPath)), func(dir string) bool { return !present[dir] })
	replacing := pick.Where(d.plan.arriving(file), func(s *step) bool { return s.old.kind == file && !s.stagedAway() })
	if len(replacing) == 0 {
		return d.dest.mkdir(dirs, false)
	}
	declined, err := tolerate(d.dest.mkdir(dirs, true))
	if err != nil {
		return err
	}
	lone := pick.Where(replacing, func(s *step) bool { return s.stagedBeside() && !s.suspect })
	alsoDeclined, err := tolerate(d.dest.open(pick.Each(lone, stagedPath)))
	if declined = cmp.Or(declined, alsoDeclined); declined == nil || err != nil {
		return err
	}
	if !declined.fixed {
		return declined
	}
	return d.findRoom(declined)
}

func (d *delivery) findRoom(declined *declinedError) error {
	moving := pick.Where(d.plan.steps, func(s *step) bool { return s.moves && !s.stagedAway() })
	probes := pick.Each(moving, func(s *step) string {
		if !s.stagedBeside() {
			return path.Dir(s.staged)
		}
		return s.staged
	})
	found, err := d.dest.stat(probes, false)
	if err != nil {
		return err
	}
	var homeless []*step
	for i, s := range moving {
		switch {
		case found[i].kind != missing:
		case s.kind == file && s.old.kind == file:
			homeless = append(homeless, s)
			d.leftovers = slices.DeleteFunc(d.leftovers, func(holder string) bool { return holder == probes[i] })
		case s.kind != file || !s.stagedBeside(): // a new lone file was not tried yet
			return declined
		}
	}
	if refused, err := tolerate(d.dest.open(pick.Each(homeless, func(s *step) string { return s.path }))); refused != nil || err != nil {
		return cmp.Or(err, error(declined))
	}
	for _, dir := range d.dest.tempDirs() {
		for _, s := range homeless {
			s.staged = newStage(dir)
			d.staging.own[s.path] = s.staged
		}
		d.claim()
		if refused, err := tolerate(d.dest.open(pick.Each(homeless, stagedPath))); refused == nil {
			return err
		}
	}
	return declined
}

// removeStale clears away what tasks that lost their container have left where this one stages.
func (d *delivery) removeStale() error {
	dirs := slices.Compact(slices.Sorted(slices.Values(pick.Each(d.staging.all(), path.Dir))))
	found, err := d.dest.stagesIn(pick.Where(dirs, func(dir string) bool { return dir != "." }))()
	if err == nil && slices.Contains(dirs, ".") {
		var more []entry
		more, err = d.inBase()
		found = append(found, more...)
	}
	if err != nil {
		return err
	}
	isOld := func(e entry) bool { return time.Since(time.Unix(e.modified, 0)) > staleAfter }
	for _, stage := range pick.Where(found, func(e entry) bool { return scratch.In(e.path) && isOld(e) && d.policy.user.mayChmod(e) }) {
		listing, err := d.dest.list([]string{stage.path})
		if err == nil && len(pick.Where(listing, isOld)) == len(listing) {
			d.log.Info("removing a stale stage", "path", d.plan.display(stage.path))
			err = d.dest.remove([]string{stage.path})
		}
		// One that belongs to somebody else must not keep every later copy from working.
		if isCut(err) {
			return err
		}
	}
	return nil
}
