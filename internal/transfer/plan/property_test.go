package plan

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ferry.kube/internal/fstree"
)

func oneOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// randomTree has few names, so that two trees often share some, and conflict in some.
func randomTree(random *rand.Rand) entries {
	tree, dirs := entries{".": dir(0o755, me)}, []string{"."}
	for range random.IntN(20) {
		name := path.Join(oneOf(random, dirs...), oneOf(random, "a", "b", "c", "d"))
		if _, taken := tree[name]; taken {
			continue
		}
		owner := oneOf(random, me, me, root)
		entry := file(oneOf[uint32](random, 0o644, 0o600, 0o4755), owner)
		switch random.IntN(5) {
		case 0, 1:
			entry = dir(oneOf[uint32](random, 0o755, 0o555, 0o2770, 0o1777), owner)
			dirs = append(dirs, name)
		case 2:
			entry = edited(entry)
		case 3:
			entry = fstree.Entry{Kind: fstree.Link, Mode: 0o777, Owner: owner, Target: oneOf(random, "x", "y")}
		}
		tree[name] = entry
	}
	return tree
}

type randomCopy struct {
	source, dest entries
	user         fstree.User
	options      Options
}

func (c randomCopy) compare() Comparison { return compare(c.source, c.dest, c.user, c.options) }

// forRandomPlans skips the copies that have a conflict, but fails if those are most.
func forRandomPlans(t *testing.T, check func(t *testing.T, c randomCopy, p Plan)) {
	t.Helper()
	const seeds = 1000
	planned := 0
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		c := randomCopy{source: randomTree(random), dest: randomTree(random)}
		c.user = oneOf(random, plainUser, fstree.Superuser)
		c.options = Options{Owner: fstree.NoOwner, Delete: random.IntN(4) > 0, IgnoreExisting: random.IntN(5) == 0}
		c.options.AttrOptions = oneOf(random, preserving, AttrOptions{}, AttrOptions{Modes: MaskModes},
			AttrOptions{Modes: DefaultModes}, AttrOptions{FileMode: ModeOption{Change: fstree.ExactMode(0o640)}})
		if p, err := Build(c.compare(), c.options); err == nil {
			planned++
			check(t, c, p)
		}
		if t.Failed() {
			t.Fatalf("the seed is %d", seed)
		}
	}
	if planned < seeds/2 {
		t.Errorf("only %d copies had a plan", planned)
	}
}

func TestAfterAPlanTheSourceIsThereAndTheNextPlanIsEmpty(t *testing.T) {
	forRandomPlans(t, func(t *testing.T, c randomCopy, p Plan) {
		before := c.dest
		c.dest = applied(p, before, c.user)
		for name, want := range c.source {
			if have, existed := before[name]; existed && c.options.IgnoreExisting {
				want = have
			}
			if got := c.dest[name]; got.Kind != want.Kind || got.Target != want.Target {
				t.Errorf("%s is %+v, want %+v", name, got, want)
			}
		}
		if c.options.Delete && len(c.dest) != len(c.source) {
			t.Errorf("the destination has %d entries, and the source %d", len(c.dest), len(c.source))
		}
		next, err := Build(c.compare(), c.options)
		if err != nil || !next.IsEmpty() {
			t.Errorf("after %s\nthe next plan is %s", describe(p, nil), describe(next, err))
		}
	})
}

func TestAPlanKeepsItsRules(t *testing.T) {
	forRandomPlans(t, func(t *testing.T, c randomCopy, p Plan) {
		sent := map[string]bool{}
		for step := range p.Steps() {
			name, parent := step.Want.Path, path.Dir(step.Want.Path)
			if step.Action == Transfer {
				sent[name] = true
			}
			for rule, holds := range map[string]bool{
				"the base is not changed": name != ".",
				"a new entry is renamed, or follows its new directory": step.Action != Transfer ||
					step.NeedsOwnRename != sent[parent],
				"nothing existing is touched if that is to be ignored": !c.options.IgnoreExisting ||
					step.Have.Kind == fstree.Missing,
				"no set-ID file arrives under another owner": !step.Transfers(fstree.File) ||
					step.Want.Mode&fstree.SetIDs == 0 || step.Want.Owner == c.source[name].Owner,
			} {
				if !holds {
					t.Errorf("%s breaks the rule: %s", name, rule)
				}
			}
		}
		for _, name := range p.Deletions() {
			if _, inSource := c.source[name]; inSource || !c.options.Delete {
				t.Errorf("%s is deleted", name)
			}
		}
	})
}

func TestNeitherAPlanNorItsInputCanBeChanged(t *testing.T) {
	forRandomPlans(t, func(t *testing.T, c randomCopy, _ Plan) {
		comparison := c.compare()
		p, _ := Build(comparison, c.options)
		if difference := cmp.Diff(c.compare(), comparison, cmp.AllowUnexported(fstree.MountTable{})); difference != "" {
			t.Errorf("Build has changed the comparison:\n%s", difference)
		}

		before := fmt.Sprint(p)
		clear(comparison.Pairs)
		clear(comparison.Extras)
		for _, paths := range [][]string{p.Obstacles(), p.Deletions(), p.UnchangeableModes()} {
			clear(paths)
		}
		for _, dirs := range [][]fstree.Entry{p.LockedDirs(), p.LockedExtras(), p.ExistingDirs()} {
			clear(dirs)
		}
		clear(slices.Collect(p.Steps()))
		if fmt.Sprint(p) != before {
			t.Error("the plan has changed")
		}
	})
}
