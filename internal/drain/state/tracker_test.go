package state

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/fake"
)

var (
	defaults         = Options{Force: true, Wait: true, MaxDelay: 5 * time.Second}
	errFalseNotFound = fake.Status(404, "says a proxy")
)

// simulation plays the cluster against a tracker, one random step at a time. Requests, responses and events travel on
// their own, so each overtakes the others in every way. Only the events keep their order, as a watch's do.
type simulation struct {
	t       *testing.T
	random  *rand.Rand
	tracker *Tracker
	now     time.Time

	pods map[types.UID]*corev1.Pod
	// unrelated has the pods that came later, and replace no evicted pod.
	unrelated map[types.UID]bool
	// mustGo has the first pods, and the unrelated ones of which the tracker was told.
	mustGo        map[types.UID]bool
	unrelatedLeft int // how many more may come

	requests  []types.UID
	responses []func()
	events    []func()
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{
		t:             t,
		random:        rand.New(rand.NewPCG(seed, 0)),
		now:           fake.Epoch,
		pods:          map[types.UID]*corev1.Pod{},
		unrelated:     map[types.UID]bool{},
		mustGo:        map[types.UID]bool{},
		unrelatedLeft: int(seed % 3),
	}
	for i := range 1 + s.random.IntN(20) {
		controller := fake.ControlledBy("StatefulSet", fmt.Sprint("set", s.random.IntN(5)))
		option := oneOf(s.random, fake.Ready, fake.ToleratesCordon, fake.Critical)
		pod := fake.Pod(fmt.Sprint("p", i), controller, option)
		s.pods[pod.UID] = pod
		s.mustGo[pod.UID] = true
	}
	options := defaults
	options.CriticalLast = seed%2 == 0
	s.tracker = NewTracker(s.list(), labels.Everything(), options, s.now)
	return s
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// takeAny removes a random item from a list, and uses it. It does nothing with an empty list.
func takeAny[T any](random *rand.Rand, list *[]T, use func(T)) {
	if len(*list) == 0 {
		return
	}
	i := random.IntN(len(*list))
	item := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	use(item)
}

func (s *simulation) list() []corev1.Pod {
	var pods []corev1.Pod
	for _, uid := range slices.Sorted(maps.Keys(s.pods)) {
		pods = append(pods, *s.pods[uid])
	}
	s.random.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
	return pods
}

// markTold notes that the tracker knows of a pod.
func (s *simulation) markTold(uid types.UID) {
	if s.unrelated[uid] {
		s.mustGo[uid] = true
	}
}

func (s *simulation) putPod(pod *corev1.Pod) {
	s.pods[pod.UID] = pod
	s.events = append(s.events, func() {
		s.markTold(pod.UID)
		s.tracker.OnPodSeen(pod, s.now)
	})
}

func (s *simulation) deletePod(pod *corev1.Pod) {
	delete(s.pods, pod.UID)
	s.events = append(s.events, func() {
		s.markTold(pod.UID)
		s.tracker.OnPodDeleted(pod, s.now)
	})
}

// serve carries a request out, or not, and may then lose the response.
func (s *simulation) serve(uid types.UID) {
	err := oneOf(s.random, nil, nil, nil, fake.ErrBudget, fake.ErrUnavailable, fake.ErrCut, errFalseNotFound)
	// After a false 404 the tracker sends no more requests, so someone else has to delete the pod.
	isDeleted := err == nil || errors.Is(err, errFalseNotFound)
	if pod := s.pods[uid]; pod != nil && pod.DeletionTimestamp == nil && isDeleted {
		pod = pod.DeepCopy()
		fake.TerminatingUntil(s.now.Add(30 * time.Second))(pod)
		s.putPod(pod)
		if s.random.IntN(4) == 0 {
			err = fake.ErrCut
		}
	}
	s.responses = append(s.responses, func() { s.tracker.OnResponse(uid, err, s.now) })
}

func (s *simulation) deliverEvent() {
	if len(s.events) > 0 {
		s.events[0]()
		s.events = s.events[1:]
	}
}

// finishTermination ends a terminating pod. Its controller may put another here, under the same name or a new one.
func (s *simulation) finishTermination() {
	terminating := slices.DeleteFunc(s.list(), func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil })
	takeAny(s.random, &terminating, func(pod corev1.Pod) {
		s.deletePod(&pod)
		if s.random.IntN(2) == 0 {
			controller := fake.ControlledBy("StatefulSet", pod.OwnerReferences[0].Name)
			successor := fake.Pod(pod.Name+oneOf(s.random, "", "-next"), controller, fake.ToleratesCordon)
			successor.UID = pod.UID + "-successor"
			s.putPod(successor)
		}
	})
}

func (s *simulation) addUnrelatedPod() {
	if s.unrelatedLeft == 0 {
		return
	}
	s.unrelatedLeft--
	pod := fake.Pod(fmt.Sprint("late", s.unrelatedLeft), fake.ControlledBy("Job", fmt.Sprint("job", s.unrelatedLeft)))
	s.unrelated[pod.UID] = true
	s.putPod(pod)
}

// loseWatch drops the events that were not delivered, and lists the pods.
func (s *simulation) loseWatch() {
	for uid := range s.pods {
		s.markTold(uid)
	}
	s.events = nil
	s.tracker.OnPodsListed(s.list(), s.now)
}

func (s *simulation) step() {
	switch s.random.IntN(12) {
	case 0, 1:
		takeAny(s.random, &s.requests, s.serve)
	case 2, 3:
		takeAny(s.random, &s.responses, func(deliver func()) { deliver() })
	case 4, 5, 6:
		s.deliverEvent()
	case 7, 8:
		s.finishTermination()
	case 9:
		s.addUnrelatedPod()
	case 10:
		if s.random.IntN(5) == 0 {
			s.loseWatch()
		}
	default:
		s.now = s.now.Add(time.Duration(s.random.IntN(2000)) * time.Millisecond)
	}
}

// sendDue takes the tracker's requests, and checks that each is allowed.
func (s *simulation) sendDue() {
	isOrdinary := func(pod corev1.Pod) bool { return s.mustGo[pod.UID] && !isCritical(&pod) }
	requests, _ := s.tracker.TakeDue(s.now)
	for _, request := range requests {
		uid := request.Pod.UID
		if !s.mustGo[uid] {
			s.t.Fatalf("%s got a request, and should stay", uid)
		}
		if slices.Contains(s.requests, uid) {
			s.t.Fatalf("%s got two requests at once", uid)
		}
		if s.tracker.Options().CriticalLast && isCritical(request.Pod) && slices.ContainsFunc(s.list(), isOrdinary) {
			s.t.Fatalf("%s got a request before the others had gone", uid)
		}
		s.requests = append(s.requests, uid)
	}
}

func TestAnyOrderOfEvents(t *testing.T) {
	for seed := range uint64(500) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newSimulation(t, seed)
			for steps := 0; !s.tracker.IsEvictionOver(s.now); steps++ {
				if steps > 20_000 {
					t.Fatalf("the drain is stuck with %v", s.tracker.Status(s.now).Waiting)
				}
				s.sendDue()
				s.step()
			}
			for uid := range s.pods {
				if s.mustGo[uid] {
					t.Errorf("the drain succeeded, and %s is still there", uid)
				}
			}
		})
	}
}

func TestABudgetThatOpensDuringARequestIsProbedAtOnce(t *testing.T) {
	pod := fake.Pod("a")
	tracker := NewTracker(fake.Items(pod), labels.Everything(), defaults, fake.Epoch)
	tracker.TakeDue(fake.Epoch)
	tracker.OnBudgetOpened(types.NamespacedName{Namespace: "ns", Name: "b"}, fake.Epoch.Add(time.Millisecond))
	now := fake.Epoch.Add(2 * time.Millisecond)
	tracker.OnResponse(pod.UID, fake.ErrBudget, now)
	if requests, _ := tracker.TakeDue(now); len(requests) != 1 || requests[0].Pod.UID != pod.UID {
		t.Errorf("got the requests %v, want one for %s", requests, pod.UID)
	}
}
