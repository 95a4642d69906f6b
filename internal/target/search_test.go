package target

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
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

func TestReferences(t *testing.T) {
	for written, want := range map[string]string{
		"web-0": "Pod web-0", "\uFEFFpo/web-0\r\n": "Pod web-0", "Deployment/a.b": "Deployment a.b", "deployments.v1.apps/a": "Deployment a",
		"statefulset.apps/a": "StatefulSet a", "ds/a": "DaemonSet a", "rs/a": "ReplicaSet a", "jobs.batch/a": "Job a", "services/a": "Service a",
		"shop/web": `"shop" is not a kind`, "job.volcano.sh/a": "is not a kind", "deploy/": "neither", "deploy/a/b": "neither", " ": "neither",
	} {
		ref, err := Selection{Pod: &written}.reference()
		if got := fmt.Sprint(err); err != nil && !strings.Contains(got, want) || err == nil && ref.kind.name+" "+ref.name != want {
			t.Errorf("%q: got %+v and %v", written, ref, err)
		}
	}
}

func TestBadSelections(t *testing.T) {
	for want, edit := range map[string]func(*Selection){
		"<nil>":                       func(s *Selection) { s.LabelSelectors = []string{"a in (b", " c)\n", "!d"} },
		"required: pod, label":        func(s *Selection) { s.LabelSelectors = []string{} },
		"exclusive: pod|label":        func(s *Selection) { s.Pod = new("p") },
		"would match every pod":       func(s *Selection) { s.LabelSelectors = []string{"a=b", " "} },
		`"app: web" is not a select`:  func(s *Selection) { s.LabelSelectors = []string{"app: web"} },
		"namespace must not be empty": func(s *Selection) { s.Namespace = "" },
		"parallel must be":            func(s *Selection) { s.Parallel = 0 },
		"wait_timeout must not":       func(s *Selection) { s.WaitTimeout = -1 },
	} {
		s := Selection{Namespace: "n", LabelSelectors: []string{"a=b"}, Parallel: 1}
		edit(&s)
		if got := fmt.Sprint(s.Validate()); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnImpossibleNameIsNotAwaited(t *testing.T) {
	for _, c := range []struct {
		namespace, pod string
		wait           bool
		want           string
	}{
		{"\uFEFFshop\r\n", "Deployment/web.v2\n", true, "<nil>"},
		{"Shop", "my_pod", false, "<nil>"},
		{"Shop", "web", true, `namespace: "Shop" can never exist`},
		{"shop", "sts/my_db", true, `pod: "my_db" can never exist`},
	} {
		s := Selection{Namespace: c.namespace, Pod: &c.pod, Wait: c.wait, Parallel: 1}
		if got := fmt.Sprint(s.Validate()); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestObstacles(t *testing.T) {
	const (
		pull, limited = "waiting: {reason: ErrImagePull, message: denied}", "waiting: {reason: ErrImagePull, message: pull QPS exceeded}"
		done, failed  = "terminated: {exitCode: 0}", "terminated: {exitCode: 1}"
		running, idle = "running: {}", "waiting: {reason: PodInitializing}"
	)
	for _, c := range []struct{ policy, init, main, target, want string }{
		{"Always", running, idle, "a", "init container i is still running false"},
		{"Always", pull, idle, "a", "init container i cannot pull its image x: ErrImagePull: denied true"},
		{"Always", failed, idle, "a", "init container i has finished, with status 1 false"},
		{"Always", done, limited, "a", "it cannot pull its image x: ErrImagePull: pull QPS exceeded false"},
		{"Always", done, "waiting: {reason: CrashLoopBackOff}", "a", "it is waiting: CrashLoopBackOff false"},
		{"Always", done, done, "a", "it has finished, with status 0 false"},
		{"Always", done, running, "i", "it has finished, with status 0 true"},
		{"OnFailure", done, done, "a", "it has finished, with status 0 true"},
		{"OnFailure", done, failed, "a", "it has finished, with status 1 false"},
		{"Never", done, failed, "a", "it has finished, with status 1 true"},
	} {
		pod := parsePod(t, fmt.Sprintf(`spec: {nodeName: node, restartPolicy: %s, initContainers: [{name: i}], containers: [{name: a}]},
			status: {initContainerStatuses: [{name: i, image: x, state: {%s}}], containerStatuses: [{name: a, image: x, state: {%s}}]}`, c.policy, c.init, c.main))
		if why, hopeless := obstacleTo(pod, c.target); fmt.Sprint(why, " ", hopeless) != c.want {
			t.Errorf("%+v: got %s, %v", c, why, hopeless)
		}
	}
}

// podIn makes a pod that is named for its state.
func podIn(t *testing.T, name string) corev1.Pod {
	const running = "containerStatuses: [{name: a, state: {running: {}}}]"
	const ready = running + ", conditions: [{type: Ready, status: 'True'}]"
	fields := map[string][2]string{
		"ready": {"", ready}, "unready": {"", running}, "pending": {}, "done": {"", "phase: Succeeded"},
		"broken":  {"", "containerStatuses: [{name: a, state: {waiting: {reason: InvalidImageName}}}]"},
		"leaving": {"deletionTimestamp: '2026-01-01T00:00:00Z'", ready},
		"evicted": {"ownerReferences: [{kind: ReplicaSet, controller: true}]", "phase: Failed"},
	}[strings.TrimLeft(name, "0123456789")]
	return *parsePod(t, fmt.Sprintf("metadata: {name: %s, %s}, spec: {nodeName: node, containers: [{name: a}]}, status: {%s}", name, fields[0], fields[1]))
}

func TestTheChoiceDoesNotDependOnTheOrderOfTheList(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 3))
	byPreference := strings.Fields("6ready 7ready 5unready 4pending 3broken 2leaving 1done")
	for best := range 5 {
		var s sighting
		for _, name := range byPreference[best:] {
			s.pods = append(s.pods, podIn(t, name))
		}
		for range 50 {
			random.Shuffle(len(s.pods), func(i, j int) { s.pods[i], s.pods[j] = s.pods[j], s.pods[i] })
			if got := (Finder{}).choose(s).candidates[0].pod.Name; got != byPreference[best] {
				t.Fatalf("got %s, want %s", got, byPreference[best])
			}
		}
	}
}

// timeline answers a list with what it holds for the present second: the names of pods, or an error.
type timeline struct {
	API
	t       *testing.T
	began   time.Time
	seconds []any
}

func (l timeline) PodsMatching(context.Context, string, string) (*corev1.PodList, error) {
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

func TestWaiting(t *testing.T) {
	down, busy := errors.New("connection refused"), apierrors.NewServiceUnavailable("busy")
	for _, c := range []struct {
		name    string
		all     bool
		seconds []any
		want    string
		within  int
	}{
		{"a pod appears and starts", false, []any{"", "pending", "unready"}, "unready <nil>", 3},
		{"one that runs will do", false, []any{"pending unready"}, "unready <nil>", 0},
		{"a successor is awaited", false, []any{"leaving", "leaving", "evicted", "evicted", "evicted", "evicted", "evicted", "ready"}, "ready <nil>", 8},
		{"a mended pod comes in time", false, []any{"broken", "broken", "broken ready"}, "ready <nil>", 3},
		{"a bad image", false, []any{"broken"}, "broken gave up waiting: container a has not started: it cannot pull", 4},
		{"a finished pod", false, []any{"done"}, "gave up waiting: no usable pod in namespace n matches label_selectors k=v: pod done has finished", 4},
		{"nothing comes", false, []any{""}, "timed out waiting after 20 s (option wait_timeout): no pod in namespace n matches label_selectors k=v", 20},
		{"the API server restarts", false, []any{busy, down, "pending", down, "ready"}, "ready <nil>", 5},
		{"it stays away", false, []any{"", down}, "wait_timeout): connection refused", 20},
		{"a wrong address", false, []any{down}, "connection refused", 0},
		{"a refusal", false, []any{apierrors.NewForbidden(schema.GroupResource{}, "", down)}, "forbidden", 0},
		{"all start", true, []any{"1ready 2pending", "1ready 2unready 3done"}, "1ready <nil> 2unready <nil>", 2},
		{"one never will", true, []any{"1broken 2pending", "1broken 2ready"}, "InvalidImageName 2ready <nil>", 5},
		{"one is late", true, []any{"1ready 2pending"}, "1ready <nil> 2pending timed out waiting", 20},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := timeline{t: t, began: time.Now(), seconds: c.seconds}
			selection := Selection{Namespace: "n", LabelSelectors: []string{"k=v"}, AllPods: c.all, Wait: true, WaitTimeout: 20}
			containers, err := Finder{Selection: selection, API: api, Log: hclog.NewNullLogger()}.Find(t.Context())
			parts := []any{err}
			for _, container := range containers {
				parts = append(parts, container.Pod, container.Problem)
			}
			got := fmt.Sprintln(parts...)
			if took := time.Since(api.began); !strings.Contains(got, c.want) || took > time.Duration(c.within)*time.Second {
				t.Errorf("%s: after %v on the test's clock, got %s", c.name, took, got)
			}
		})
	}
}

func TestWhatAWaitIsFor(t *testing.T) {
	const unmade = ", container a: it has not been created yet"
	for pods, want := range map[string]string{
		"":                                   "no pod in namespace n matches label_selectors k=v",
		"1ready 2pending":                    "pod 2pending" + unmade,
		"1pending 2pending 3pending 4broken": "pod 1pending" + unmade + "; pod 2pending" + unmade + "; pod 3pending" + unmade + "; and 1 more",
	} {
		s := sighting{reference: reference{selector: "k=v"}}
		for name := range strings.FieldsSeq(pods) {
			s.pods = append(s.pods, podIn(t, name))
		}
		if got := (Finder{Selection: Selection{Namespace: "n", AllPods: true}}).choose(s).awaited("x"); got != "waiting for pod x: "+want {
			t.Errorf("%s: got %s", pods, got)
		}
	}
}

func TestWhichAnswersEndAWait(t *testing.T) {
	for code, want := range map[int32]bool{
		http.StatusForbidden:          true,
		http.StatusTooManyRequests:    false,
		http.StatusNotImplemented:     false,
		http.StatusServiceUnavailable: false,
	} {
		if got := isFinal(&apierrors.StatusError{ErrStatus: metav1.Status{Code: code}}); got != want {
			t.Errorf("%d: got %v", code, got)
		}
	}
}
