package transfer

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
	"ferry.kube/tests/tree"
)

var suffix = fstree.BackupSuffix(4711, time.Date(2026, 3, 1, 14, 7, 9, 0, time.UTC))

func TestBackupsAreNamedAsAnsibleNamesThem(t *testing.T) {
	if suffix != ".4711.2026-03-01@14:07:09~" {
		t.Errorf("the suffix is %s", suffix)
	}
	for name, want := range map[string]bool{
		"d/a" + suffix: true, "a\n" + suffix: true, "d/" + suffix: false, "a~": false, "a" + suffix + ".gz": false,
	} {
		if got := (fstree.Entry{Path: name, Kind: fstree.File}).IsBackup(); got != want {
			t.Errorf("%q: got %v", name, got)
		}
	}
}

// The cuts fall late, where the backups are made.
func TestEachReplacedFileHasItsBackupWhereverTheCopyIsCut(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delete = true
		f.BackupSuffix = suffix
		f.limits.reconnectTimeout = time.Minute
		for seed := range seeds(t, 24) {
			random := rand.New(rand.NewPCG(seed, 2))
			before, source := tree.Tree{"d": tree.Dir, "e": tree.Dir}, tree.Tree{"d": tree.Dir, "e": tree.Dir}
			want := maps.Clone(source)
			var backups, changed []string
			nodes := []tree.Node{{}, tree.File("1"), {Mode: 0o600, Data: "22"}, tree.Link("x"), tree.Link("y")}
			for _, name := range []string{"a", "b", "d/a", "d/b", "e/a"} {
				old, fresh := nodes[random.IntN(len(nodes))], nodes[1+random.IntN(len(nodes)-1)]
				source[name], want[name] = fresh, fresh
				if old != fresh {
					changed = append(changed, name)
				}
				if old.Mode != 0 {
					before[name] = old
				}
				if old.Mode != 0 && old != fresh {
					want[name+suffix] = old
					backups = append(backups, name+suffix)
				}
			}
			from := source.Write(t, t.TempDir()) + "/"
			f.CutAfter()
			f.Carried.Store(0)
			succeed(t)(send(from, before.Write(t, t.TempDir())))
			f.CutAfter(f.Carried.Load() - random.Int64N(2500))

			dest := before.Write(t, t.TempDir())
			succeed(t)(send(from, dest))
			want.Expect(t, tree.Read(t, dest))
			for i, name := range backups {
				backups[i] = dest + "/" + name
			}
			if !slices.Equal(f.result.Backups, backups) || !slices.Equal(f.result.ChangedFiles, changed) {
				t.Errorf("seed %d: got %+v, want the backups %q and the files %q", seed, f.result, backups, changed)
			}
			f.CutAfter()
			expect(t, false)(send(from, dest))
		}
	})
}

func TestAFileThatADirectoryReplacesIsBackedUp(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.BackupSuffix = suffix
		f.Delete = true
		old, dirs := tree.File("old"), tree.Tree{"f": tree.Dir, "d": tree.Dir, "d/g": tree.Dir}
		dest := tree.Tree{"f": old, "d": tree.Dir, "d/g": tree.Link("x")}.Write(t, t.TempDir())
		expect(t, true)(send(dirs.Write(t, t.TempDir())+"/", dest))
		dirs["f"+suffix], dirs["d/g"+suffix] = old, tree.Link("x")
		dirs.Expect(t, tree.Read(t, dest))

		_, err := send(tree.Tree{"d": old}.Write(t, t.TempDir())+"/", dest)
		if conflict, ok := errors.AsType[*plan.ConflictError](err); !ok || !conflict.IsSpared {
			t.Errorf("for a directory that holds a backup, got %v", err)
		}
		dirs.Expect(t, tree.Read(t, dest))
	})
}

func TestABackupThatExistsStays(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.BackupSuffix = suffix
		dest := tree.Tree{"f": tree.File("old"), "f" + suffix: tree.File("older")}.Write(t, t.TempDir())
		expect(t, true)(send(tree.Tree{"f": tree.File("newest")}.Write(t, t.TempDir())+"/f", dest))
		tree.Tree{"f": tree.File("newest"), "f" + suffix: tree.File("older")}.Expect(t, tree.Read(t, dest))
	})
}

func TestWithoutItsBackupNothingIsReplaced(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		fmt.Sprintf("%0250d", 0): "would get over 255 bytes",
		"unreadable":             "a backup could not be made",
	} {
		f := newFixture(t)
		f.BackupSuffix = suffix
		f.Replace("cat", `case $1 in *unreadable) echo "cat: Permission denied" >&2; exit 1 ;; esac; exec "$real" "$@"`)
		before := tree.Tree{name: tree.File("old"), "other": tree.File("old")}
		source := tree.Tree{name: tree.File("newer"), "other": tree.File("newer")}.Write(t, t.TempDir())
		dest := before.Write(t, t.TempDir())
		fail(t, want)(f.upload(source+"/", dest))
		fail(t, want)(f.upload(source+"/"+name, dest))
		before.Expect(t, tree.Read(t, dest))
	}
}

func TestABackupGivesNobodyMoreThanTheOldFile(t *testing.T) {
	me := fstree.Owner{UID: 5, GID: 5}
	user := fstree.User{Owner: me, Groups: []uint32{6}}
	for name, c := range map[string]struct {
		user  fstree.User
		owner fstree.Owner
		want  string
	}{
		"root keeps all":               {fstree.Superuser, fstree.Owner{UID: 1, GID: 2}, "1:2 6764"},
		"the user's own file":          {user, fstree.Owner{UID: 5, GID: 6}, "5:6 6764"},
		"a group that the user is in":  {user, fstree.Owner{UID: 1, GID: 6}, "5:6 764"},
		"a group that the user is not": {user, fstree.Owner{UID: 1, GID: 2}, "5:5 744"},
	} {
		got := backupAttrs(fstree.Entry{Kind: fstree.File, Mode: 0o6764, Owner: c.owner}, me, c.user)
		if text := fmt.Sprintf("%v %o", got.Owner, got.Mode); text != c.want {
			t.Errorf("%s: got %s, want %s", name, text, c.want)
		}
	}
}
