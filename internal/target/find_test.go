package target

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestWhyNotRunning(t *testing.T) {
	const (
		pull    = "waiting: {reason: ErrImagePull, message: denied}"
		limited = "waiting: {reason: ErrImagePull, message: pull QPS exceeded}"
		done    = "terminated: {exitCode: 0}"
		failed  = "terminated: {exitCode: 1}"
		running = "running: {}"
		idle    = "waiting: {reason: PodInitializing}"
	)
	for _, c := range []struct{ policy, init, main, target, want string }{
		{"Always", running, idle, "a", "init container i is still running false"},
		{"Always", pull, idle, "a", "init container i cannot pull its image x: ErrImagePull: denied true"},
		{"Always", failed, idle, "a", "init container i has ended with exit code 1 false"},
		{"Always", done, limited, "a", "it cannot pull its image x: ErrImagePull: pull QPS exceeded false"},
		{"Always", done, "waiting: {reason: CrashLoopBackOff}", "a", "it is in CrashLoopBackOff false"},
		{"Always", done, done, "a", "it has ended with exit code 0 false"},
		{"Always", done, running, "i", "it has ended with exit code 0 true"},
		{"OnFailure", done, done, "a", "it has ended with exit code 0 true"},
		{"OnFailure", done, failed, "a", "it has ended with exit code 1 false"},
		{"Never", done, failed, "a", "it has ended with exit code 1 true"},
	} {
		pod := parsePod(t, fmt.Sprintf(`
			spec: {nodeName: node, restartPolicy: %s, initContainers: [{name: i}], containers: [{name: a}]},
			status: {
				initContainerStatuses: [{name: i, image: x, state: {%s}}],
				containerStatuses: [{name: a, image: x, state: {%s}}]}`, c.policy, c.init, c.main))
		if why, isPermanent := whyNotRunning(pod, c.target); fmt.Sprint(why, " ", isPermanent) != c.want {
			t.Errorf("%+v: got %s, %v", c, why, isPermanent)
		}
	}
}

// podIn makes a pod that is named for its state.
func podIn(t *testing.T, name string) corev1.Pod {
	const running = "containerStatuses: [{name: a, state: {running: {}}}]"
	const ready = running + ", conditions: [{type: Ready, status: 'True'}]"
	fields := map[string][2]string{
		"ready": {"", ready}, "unready": {"", running}, "pending": {}, "done": {"", "phase: Succeeded"},
		"broken":      {"", "containerStatuses: [{name: a, state: {waiting: {reason: InvalidImageName}}}]"},
		"terminating": {"deletionTimestamp: '2026-01-01T00:00:00Z'", ready},
		"evicted":     {"ownerReferences: [{kind: ReplicaSet, controller: true}]", "phase: Failed"},
	}[strings.TrimLeft(name, "0123456789")]
	const format = "metadata: {name: %s, %s}, spec: {nodeName: node, containers: [{name: a}]}, status: {%s}"
	return *parsePod(t, fmt.Sprintf(format, name, fields[0], fields[1]))
}

func TestTheChoiceDoesNotDependOnTheOrderOfTheList(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 3))
	byPreference := strings.Fields("6ready 7ready 5unready 4pending 3broken 2terminating 1done")
	for best := range 5 {
		var s snapshot
		for _, name := range byPreference[best:] {
			s.pods = append(s.pods, podIn(t, name))
		}
		for range 50 {
			random.Shuffle(len(s.pods), func(i, j int) { s.pods[i], s.pods[j] = s.pods[j], s.pods[i] })
			if got := (Query{}).choose(s).candidates[0].pod.Name; got != byPreference[best] {
				t.Fatalf("got %s, want %s", got, byPreference[best])
			}
		}
	}
}

// podTimeline answers a list with what it holds for the present second: the names of pods, or an error.
type podTimeline struct {
	API
	t       *testing.T
	began   time.Time
	seconds []any
}

func (l podTimeline) PodsMatching(context.Context, string, string) (*corev1.PodList, error) {
	now := l.seconds[min(int(time.Since(l.began).Seconds()), len(l.seconds)-1)]
	if err, ok := now.(error); ok {
		return nil, err
	}
	list := &corev1.PodList{}
	for name := range strings.FieldsSeq(now.(string)) {
		list.Items = append(list.Items, podIn(l.t, name))
	}
	return list, nil
}

var testScope = Scope{Namespace: "n", Cluster: "context c"}

func (podTimeline) Cluster() string { return testScope.Cluster }

func (podTimeline) Namespace(context.Context, string) (*corev1.Namespace, error) { return nil, nil }

func TestWaiting(t *testing.T) {
	down := errors.New("connection refused")
	busy := apierrors.NewServiceUnavailable("busy")
	for _, c := range []struct {
		name    string
		all     bool
		seconds []any
		want    string
		within  int
	}{
		{"a pod appears and starts", false, []any{"", "pending", "unready"}, "unready <nil>", 3},
		{"one that runs will do", false, []any{"pending unready"}, "unready <nil>", 0},
		{"a successor is awaited", false,
			[]any{"terminating", "terminating", "evicted", "evicted", "evicted", "evicted", "evicted", "ready"},
			"ready <nil>", 8},
		{"a repaired pod comes in time", false, []any{"broken", "broken", "broken ready"}, "ready <nil>", 3},
		{"a bad image", false, []any{"broken"},
			"broken gave up waiting: container a has not started: it cannot pull", 4},
		{"a finished pod", false, []any{"done"},
			"gave up waiting: no usable pod matches the label selector k=v in namespace n (context c): " +
				"pod done has finished", 4},
		{"nothing comes", false, []any{""},
			"timed out waiting after 20 s: no pod matches the label selector k=v in namespace n (context c)", 20},
		{"the API server restarts", false, []any{busy, down, "pending", down, "ready"}, "ready <nil>", 5},
		{"it stays away", false, []any{"", down}, "timed out waiting after 20 s: connection refused", 20},
		{"a wrong address", false, []any{down}, "connection refused", 0},
		{"a refusal", false, []any{apierrors.NewForbidden(schema.GroupResource{}, "", down)}, "forbidden", 0},
		{"all start", true, []any{"1ready 2pending", "1ready 2unready 3done"}, "1ready <nil> 2unready <nil>", 2},
		{"one never will", true, []any{"1broken 2pending", "1broken 2ready"}, "InvalidImageName 2ready <nil>", 5},
		{"one is late", true, []any{"1ready 2pending"}, "1ready <nil> 2pending timed out waiting", 20},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := podTimeline{t: t, began: time.Now(), seconds: c.seconds}
			query := Query{
				Namespace:   "n",
				Reference:   Reference{Selector: "k=v"},
				AllPods:     c.all,
				Wait:        true,
				WaitTimeout: 20 * time.Second,
			}
			finder := Finder{Query: query, API: api, Log: hclog.NewNullLogger(), OnProgress: func(Progress) {}}
			containers, err := finder.Find(t.Context())
			parts := []any{err}
			for _, container := range containers {
				parts = append(parts, container.Pod, container.Problem)
			}
			got := fmt.Sprintln(parts...)
			took := time.Since(api.began)
			if !strings.Contains(got, c.want) || took > time.Duration(c.within)*time.Second {
				t.Errorf("%s: after %v on the test's clock, got %s", c.name, took, got)
			}
		})
	}
}

func TestAWaitWithoutALimitOutlastsAnHour(t *testing.T) {
	seconds := append(slices.Repeat([]any{"pending"}, 3600), "ready")
	for _, timeout := range []time.Duration{0, math.MaxInt32 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			query := Query{Namespace: "n", Reference: Reference{Selector: "k=v"}, Wait: true, WaitTimeout: timeout}
			finder := Finder{
				Query:      query,
				API:        podTimeline{t: t, began: time.Now(), seconds: seconds},
				Log:        hclog.NewNullLogger(),
				OnProgress: func(Progress) {},
			}
			if containers, err := finder.Find(t.Context()); err != nil || containers[0].Pod != "ready" {
				t.Errorf("with %v: got %v and %v", timeout, containers, err)
			}
		})
	}
}

func TestProgressSaysWhatAWaitIsFor(t *testing.T) {
	for pods, want := range map[string]string{
		"":                "{no pod matches the label selector k=v in namespace n (context c) [] 0 0}",
		"1ready 2pending": "{<nil> [{2pending a it has not been created yet}] 2 0}",
	} {
		s := snapshot{Reference: Reference{Selector: "k=v"}, scope: testScope}
		for name := range strings.FieldsSeq(pods) {
			s.pods = append(s.pods, podIn(t, name))
		}
		progress := Query{Namespace: "n", AllPods: true}.choose(s).progress()
		if got := fmt.Sprint(progress); got != want {
			t.Errorf("%s: got %s", pods, got)
		}
	}
}

func TestWhyThereIsNoPod(t *testing.T) {
	const workload = "Deployment web, with the selector k=v, has "
	const where = " in namespace n (context c)"
	const leftOut = ". A pod of a ReplicaSet that it may have adopted was left out, as denied"
	denied := errors.New("denied")
	for _, c := range []struct {
		kind     Kind
		pods     string
		ownerErr error
		want     string
	}{
		{KindPod, "done", nil, "pod done has finished (Succeeded)"},
		{KindDeployment, "", nil, workload + "no pod" + where},
		{KindDeployment, "", denied, workload + "no pod" + where + leftOut},
		{KindDeployment, "terminating", denied,
			workload + "no usable pod" + where + ": pod terminating is terminating" + leftOut},
		{"", "1done 2done 3done 4done", nil, "no usable pod matches the label selector k=v" + where + ": " +
			"pod 1done has finished (Succeeded); pod 2done has finished (Succeeded); " +
			"pod 3done has finished (Succeeded); and 1 more like those"},
	} {
		s := snapshot{Reference: Reference{Kind: c.kind, Name: "web", Selector: "k=v"}, ownerErr: c.ownerErr}
		s.scope = testScope
		for name := range strings.FieldsSeq(c.pods) {
			s.pods = append(s.pods, podIn(t, name))
		}
		if got := s.noPodsError().Error(); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestWhichStatusesEndAWait(t *testing.T) {
	for code, want := range map[int32]bool{
		http.StatusForbidden:          true,
		http.StatusTooManyRequests:    false,
		http.StatusNotImplemented:     false,
		http.StatusServiceUnavailable: false,
	} {
		if got := isPermanent(&apierrors.StatusError{ErrStatus: metav1.Status{Code: code}}); got != want {
			t.Errorf("%d: got %v", code, got)
		}
	}
}
