package transfer

import (
	"context"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/fstreetest"
	"ferry.kube/internal/fstree/localfs"
	"ferry.kube/internal/fstree/podfs"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/internal/transfer/plan"
)

func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	os.Exit(m.Run())
}

// fixture holds the options of a test's copies, and a stand-in for the container. All trees are on this machine, so
// any absolute path will do for either end.
type fixture struct {
	Options
	*fstreetest.Container
	t *testing.T

	noPreserve  bool
	compression podfs.Compression
	limiter     *stream.Limiter
	state       target.State

	result   Result // the last copy's
	warnings []error
}

func newFixture(t *testing.T, withoutPrograms ...string) *fixture {
	t.Helper()
	f := &fixture{t: t, Container: fstreetest.NewContainer(t, withoutPrograms...)}
	f.Log = hclog.NewNullLogger()
	f.Warn = func(warning error) { f.warnings = append(f.warnings, warning) }
	f.OnProgress = func(Progress) {}
	f.limits = defaultLimits
	f.limits.reconnectTimeout = 200 * time.Millisecond
	// All files of a test are fresh. The tests that are about that have rules of their own.
	f.limits.stamps = fstree.StampRules{QuietPeriod: 10 * time.Millisecond}
	return f
}

func (f *fixture) exclude(patterns ...string) {
	f.t.Helper()
	var err error
	f.Exclude, err = fstree.NewFilter(patterns)
	succeed(f.t)(true, err)
}

func mode(text string) plan.ModeOption {
	change, _ := fstree.ParseModeChange(text)
	return plan.ModeOption{Change: change}
}

func (f *fixture) pod() *podfs.FS {
	return podfs.New(podfs.Config{
		Runner:         f.Container,
		State:          func(context.Context) target.State { return f.state },
		Compression:    f.compression,
		Limiter:        f.limiter,
		SetsTimes:      f.PreserveTimes,
		Syncs:          f.Sync,
		CleanupTimeout: min(f.limits.reconnectTimeout, 12*time.Second),
		Log:            f.Log,
		Warn:           f.Warn,
	})
}

// uploadOptions and downloadOptions are as k8s_cp sets them.
func (f *fixture) uploadOptions() Options {
	options := f.Options
	options.PreserveSetID = true
	options.PreserveOwner = !f.noPreserve
	if f.noPreserve {
		options.Modes = plan.MaskModes
	}
	return options
}

func (f *fixture) downloadOptions() Options {
	options := f.Options
	options.FollowRootLink = true
	if f.noPreserve {
		options.Modes = plan.DefaultModes
	}
	return options
}

func (f *fixture) copy(src Source, dst Destination, options Options) (changed bool, err error) {
	f.result, err = Copy(f.t.Context(), src, dst, options)
	f.Wait()
	return f.result.Changed, err
}

type copyFunc func(from, to string) (changed bool, err error)

func (f *fixture) upload(from, to string) (bool, error) {
	return f.copy(Source{&localfs.Source{}, from}, Destination{f.pod(), to}, f.uploadOptions())
}

func (f *fixture) uploadText(text, to string) (bool, error) {
	options := f.uploadOptions()
	options.UnnamedSource = true
	return f.copy(Source{localfs.Text(text), "text"}, Destination{f.pod(), to}, options)
}

func (f *fixture) download(from, to string) (bool, error) {
	local := Destination{&localfs.Destination{}, localfs.FollowLinks(to)}
	return f.copy(Source{f.pod(), from}, local, f.downloadOptions())
}

func (f *fixture) podToPod(from, to string) (bool, error) {
	return f.copy(Source{f.pod(), from}, Destination{f.pod(), to}, f.uploadOptions())
}

func (f *fixture) localToLocal(from, to string) (bool, error) {
	return f.copy(Source{&localfs.Source{}, from}, Destination{&localfs.Destination{}, to}, f.uploadOptions())
}

type copyTest func(t *testing.T, f *fixture, send copyFunc)

func runWith(t *testing.T, name string, ends func(*fixture, string, string) (bool, error), test copyTest) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		f := newFixture(t)
		test(t, f, func(from, to string) (bool, error) { return ends(f, from, to) })
	})
}

// withOnePod is for a test that counts the container's streams, or makes one wait for the other end.
func withOnePod(t *testing.T, test copyTest) {
	t.Helper()
	runWith(t, "upload", (*fixture).upload, test)
	runWith(t, "download", (*fixture).download, test)
}

// withAPod is for a test that needs the container's programs or streams.
func withAPod(t *testing.T, test copyTest) {
	t.Helper()
	withOnePod(t, test)
	runWith(t, "pod to pod", (*fixture).podToPod, test)
}

func withAnyEnds(t *testing.T, test copyTest) {
	t.Helper()
	withAPod(t, test)
	runWith(t, "local to local", (*fixture).localToLocal, test)
}

// seeds returns fewer from pod to pod, where each copy costs twice the processes.
func seeds(t *testing.T, count uint64) uint64 {
	if strings.HasSuffix(t.Name(), "pod_to_pod") {
		return count / 3
	}
	return count
}

func succeed(t *testing.T) func(bool, error) {
	t.Helper()
	return func(_ bool, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
}

// expect checks that a copy succeeds, and whether it changes anything.
func expect(t *testing.T, want bool) func(bool, error) {
	t.Helper()
	return func(changed bool, err error) {
		t.Helper()
		if err != nil || changed != want {
			t.Fatalf("changed is %v, want %v; the error is %v", changed, want, err)
		}
	}
}

// fail checks that a copy fails with a message, and changes nothing.
func fail(t *testing.T, want string) func(bool, error) {
	t.Helper()
	return func(changed bool, err error) {
		t.Helper()
		if changed || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("changed is %v and the error %v; want a failure with %q", changed, err, want)
		}
	}
}
