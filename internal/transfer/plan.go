package transfer

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"ferry.kube/internal/filestamp"
	"ferry.kube/internal/pick"
)

// step is one entry as it shall be at the destination. Its path is relative to the plan's base.
type step struct {
	entry
	old    entry // what is there now, and stays there until the commit
	source string
	digest string

	arrives bool // as a new inode; else only its mode or owner is set
	moves   bool // by a rename of its own, and not as part of a new directory
	linked  bool

	// These belong to the delivery.
	staged   string          // where it waits for the commit
	kept     int64           // how many bytes an earlier attempt has staged
	whole    bool            // those are all
	before   filestamp.Stamp // the source's, before it was read
	suspect  bool            // its size and the source's stamps do not prove that it is like the source
	grew     bool            // the last read got the beginning of a source that has only grown since
	replaced bool            // its source gets a new inode again and again, so the one that is opened must be judged
	vanished bool            // from the source
}

// differs reports whether a name that stays needs another mode or owner.
func (s *step) differs() bool {
	return s.kind != link && s.mode != s.old.mode || s.owner.over(s.old.owner) != s.old.owner
}

// plan is a plain value, which check mode, diff mode and the real run share.
type plan struct {
	placement
	root      *step   // the source's, even if it needs nothing
	steps     []*step // parents before their children
	obstacles []string
	removals  []string
	locked    []entry // directories to unlock for the time of the copy, such as those of a read-only tree
	condemned []entry // locked directories among what is removed

	existing   []entry      // the directories beneath the base that the plan counts on
	lookalikes []lookalikes // to try before anything is staged

	lostFiles bool     // some have vanished from the source
	lostOwner bool     // something arrives without its source's owner
	unfit     []string // these keep a mode or owner other than the source's
}

func (p *plan) empty() bool { return len(p.steps)+len(p.removals) == 0 }

func (p *plan) display(name string) string { return beneath(p.base, name) }

// arriving lists the steps of one kind that must be staged.
func (p *plan) arriving(k kind) []*step {
	return pick.Where(p.steps, func(s *step) bool { return s.arrives && s.kind == k })
}

// planner holds what decide has found out so far.
type planner struct {
	policy
	seen     *observation
	plan     *plan
	doomed   map[string]bool
	receives map[string]bool // the directories whose entries change
	// needsWrite has those of them where a write in place would not do.
	needsWrite map[string]bool
}

// decide plans a copy. It does no I/O, and leaves the observation as it is.
func decide(seen *observation, rules policy) (*plan, error) {
	p := planner{
		policy: rules, seen: seen, plan: &plan{placement: seen.placement, lookalikes: seen.lookalikes},
		doomed: map[string]bool{}, receives: map[string]bool{}, needsWrite: map[string]bool{},
	}
	gone := doomed(seen.extras)
	for _, e := range gone {
		p.doomed[e.path] = true
	}
	groupBits := make([]uint32, len(seen.pairs))
	for i := range seen.pairs {
		at := &seen.pairs[i]
		if groupBits[i] = groupBits[at.parent]; at.old.kind == directory {
			groupBits[i] = at.old.mode & setGID
		}
		s, err := p.step(i, groupBits[i])
		if err != nil {
			return nil, err
		}
		if i == seen.root {
			p.plan.root = s
		}
		if s.arrives || s.differs() {
			p.plan.steps = append(p.plan.steps, s)
		}
	}
	for _, e := range gone {
		dir := path.Dir(e.path)
		if _, inTheWay := slices.BinarySearch(p.plan.obstacles, e.path); !p.doomed[dir] && !inTheWay {
			p.plan.removals = append(p.plan.removals, e.path)
		}
		p.receives[dir], p.needsWrite[dir] = true, true
	}
	p.findExisting()
	p.findLocked()
	if err := cmp.Or(p.refuseReadOnly(), p.refuseUnsearchable()); err != nil {
		return nil, err
	}
	return p.plan, nil
}

func (p *planner) findExisting() {
	if p.plan.empty() {
		return
	}
	for _, at := range p.seen.pairs[1:] {
		if at.want.kind != directory || at.old.kind != directory {
			continue
		}
		if at.followed {
			at.old.path += "/."
		}
		p.plan.existing = append(p.plan.existing, at.old)
	}
}

// refuseReadOnly finds in check mode too what the kernel would refuse.
func (p *planner) refuseReadOnly() error {
	for _, s := range p.plan.steps {
		if point := p.seen.mounts.readOnlyMount(s.path); point != "" {
			return &ReadOnlyError{path: p.plan.display(s.path), mountPoint: point, replaces: s.arrives && s.old.kind != missing}
		}
	}
	for _, name := range p.plan.removals {
		if point := p.seen.mounts.readOnlyMount(name); point != "" {
			return &ReadOnlyError{path: p.plan.display(name), mountPoint: point}
		}
	}
	return nil
}

func (p *planner) refuseUnsearchable() error {
	for _, dir := range p.plan.locked {
		// What it holds seems missing, and would be overwritten once it is unlocked.
		if !p.Force && dir.mode&ownerSearch == 0 && p.user.capabilities&capDACOverride == 0 {
			return fmt.Errorf("cannot tell what exists in %s, as its mode is %04o; let its owner search it, or set force", p.plan.display(dir.path), dir.mode)
		}
	}
	return nil
}

func (p *planner) step(i int, groupBit uint32) (*step, error) {
	at := &p.seen.pairs[i]
	s := &step{entry: at.want, old: at.old, source: at.source, digest: at.digest, linked: at.linked, before: at.want.stamp()}
	if displaces(s.kind, s.old.kind) {
		if !p.Force || !p.doomed[s.path] {
			return nil, p.conflict(s)
		}
		place, _ := slices.BinarySearch(p.plan.obstacles, s.path)
		p.plan.obstacles, s.old = slices.Insert(p.plan.obstacles, place, s.path), entry{}
	}
	if meant, ok := p.seen.unfinished[s.path]; ok && s.kind == directory && s.old.kind == directory {
		s.mode, s.owner = meant.mode, meant.owner
		return s, nil
	}
	// The base keeps its own mode and owner, and so do the directories on the way from there.
	if s.kind == special || s.old.kind != missing && (!p.Force || i == 0 || i < p.seen.root) {
		s.entry = s.old
		s.path = at.want.path
		return s, nil
	}
	if (at.same || s.old.kind == directory) && p.adjust(s, at, groupBit) {
		return s, nil
	}
	var lost bool
	s.owner, lost = p.owner(at, false)
	s.mode = p.mode(at, false, lost, groupBit)
	s.digest = "" // the source may change before it is read again
	s.arrives, s.moves = true, p.seen.pairs[at.parent].old.kind == directory
	p.plan.lostOwner = p.plan.lostOwner || lost
	dir := path.Dir(s.path)
	p.receives[dir] = true
	p.needsWrite[dir] = p.needsWrite[dir] || s.kind != file || s.old.kind != file || !p.user.mayWriteTo(s.old)
	return s, nil
}

func (p *planner) conflict(s *step) error {
	wayOut := "remove it first"
	if p.seen.pairs[p.seen.root].want.kind == directory && p.Force && !p.Delete {
		wayOut += ", or set delete"
	}
	return fmt.Errorf("%s is %v, and the source has %v there; %s", p.plan.display(s.path), s.old.kind, s.kind, wayOut)
}

// adjust plans for a name whose content is right. It reports false if only a new file can get the mode.
func (p *planner) adjust(s *step, at *pair, groupBit uint32) bool {
	var lost bool
	s.owner, lost = p.owner(at, true)
	s.mode, s.size = p.mode(at, true, lost, groupBit), s.old.size
	if !s.differs() {
		return true
	}
	mayChmod := s.mode == s.old.mode || p.user.mayChmod(s.old)
	switch {
	case p.seen.mounts.isReadOnly(s.path):
	case s.kind == link || s.kind == directory && mayChmod:
		return true
	case s.kind == file && !p.isPinned(at):
		return mayChmod && p.user.mayChown(s.old.owner, s.owner)
	}
	wanted := s.entry
	if p.settle(s); s.mode != wanted.mode {
		p.plan.unfit = append(p.plan.unfit, s.path)
	}
	return true
}

// settle has a name that cannot be replaced keep its mode and owner, but for what was asked for.
func (p policy) settle(s *step) {
	if s.owner = p.asked; !p.insists(s.kind) {
		s.mode = s.old.mode
	}
}

// isPinned reports whether a file could only be written in place.
func (p *planner) isPinned(at *pair) bool {
	dir := p.seen.pairs[at.parent].old
	guarded := dir.mode&sticky != 0 && !p.user.mayChmod(at.old) && !p.user.mayChmod(dir)
	return guarded || p.seen.mounts.has(at.old.path) || !p.user.mayWriteTo(dir) && !p.mayUnlock(at.parent)
}

// mayUnlock is for the copy's own directories. If the base is read-only like the source's root, an earlier
// copy has made it so.
func (p *planner) mayUnlock(i int) bool {
	at := &p.seen.pairs[i]
	ours := i > 0 || at.old.mode == at.want.mode || at.old.mode == p.mode(at, false, false, at.old.mode&setGID)
	return i >= p.seen.root && ours && p.user.mayChmod(at.old)
}

func (p *planner) findLocked() {
	isLocked := func(e entry) bool { return e.kind == directory && e.mode&ownerAll != ownerAll && p.receives[e.path] }
	for i, at := range p.seen.pairs {
		// Any other directory of the user's is unlocked only where nothing else would do.
		mustUnlock := p.needsWrite[at.old.path] && p.user.mayChmod(at.old) && !p.user.mayWriteTo(at.old)
		if at.want.kind == directory && isLocked(at.old) && (p.mayUnlock(i) || mustUnlock) {
			p.plan.locked = append(p.plan.locked, at.old)
		}
	}
	for _, e := range p.seen.extras {
		switch {
		case !isLocked(e.entry) || !p.user.mayChmod(e.entry):
		case p.doomed[e.path]:
			p.plan.condemned = append(p.plan.condemned, e.entry)
		default:
			p.plan.locked = append(p.plan.locked, e.entry)
		}
	}
}
