package drain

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

	"ferry.kube/internal/pick"
)

// world plays the cluster against a ledger, one random step at a time. Requests, answers and events travel on their
// own, so each overtakes the others in every way; only the events keep their order, as a watch's do.
type world struct {
	*testing.T
	random *rand.Rand
	books  *ledger
	now    time.Time

	pods       map[types.UID]*corev1.Pod
	mustGo     map[types.UID]bool // the first pods, and the strangers of which the ledger was told
	strangers  map[types.UID]bool
	requests   []*account
	answers    []func()
	events     []func()
	newcomings int
}

func (w *world) publish(p *corev1.Pod, deleted bool) {
	if w.pods[p.UID] = p; deleted {
		delete(w.pods, p.UID)
	}
	w.events = append(w.events, func() {
		w.mustGo[p.UID] = w.mustGo[p.UID] || w.strangers[p.UID]
		if w.books.saw(p, w.now); deleted {
			w.books.lost(p.UID, w.now)
		}
	})
}

func (w *world) list() (pods []corev1.Pod) {
	for _, uid := range slices.Sorted(maps.Keys(w.pods)) {
		pods = append(pods, *w.pods[uid])
	}
	w.random.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
	return pods
}

func take[T any](random *rand.Rand, list *[]T, use func(T)) {
	if len(*list) > 0 {
		i := random.IntN(len(*list))
		item := (*list)[i]
		*list = slices.Delete(*list, i, i+1)
		use(item)
	}
}

// serve carries a request out, or not, and may then lose the answer.
func (w *world) serve(a *account) {
	err := []error{nil, nil, nil, errBudget, status(503, "restarting"), errors.New("cut"), status(404, "says a proxy")}[w.random.IntN(7)]
	// A false 404 leaves the pod to someone else.
	if p := w.pods[a.pod.UID]; p != nil && p.DeletionTimestamp == nil && (err == nil || err.Error() == "says a proxy") {
		p = p.DeepCopy()
		ending(w.now.Add(30 * time.Second))(p)
		w.publish(p, false)
		if w.random.IntN(4) == 0 {
			err = errors.New("cut")
		}
	}
	w.answers = append(w.answers, func() { w.books.answered(a, err, w.now) })
}

// bury ends a terminating pod. Its controller may put another here, under the same name or a new one.
func (w *world) bury() {
	dying := pick.Where(w.list(), func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
	take(w.random, &dying, func(p corev1.Pod) {
		w.publish(&p, true)
		if w.random.IntN(2) == 0 {
			successor := pod(p.Name+[]string{"", "-next"}[w.random.IntN(2)], controlledBy("StatefulSet", p.OwnerReferences[0].Name), tolerant)
			successor.UID = p.UID + "-successor"
			w.publish(successor, false)
		}
	})
}

func (w *world) step() {
	switch w.random.IntN(12) {
	case 0, 1:
		take(w.random, &w.requests, w.serve)
	case 2, 3:
		take(w.random, &w.answers, func(deliver func()) { deliver() })
	case 4, 5, 6:
		if len(w.events) > 0 {
			w.events[0]()
			w.events = w.events[1:]
		}
	case 7, 8:
		w.bury()
	case 9:
		if w.newcomings > 0 {
			w.newcomings--
			stranger := pod(fmt.Sprint("late", w.newcomings), controlledBy("Job", fmt.Sprint("job", w.newcomings)))
			w.strangers[stranger.UID] = true
			w.publish(stranger, false)
		}
	case 10:
		if w.random.IntN(5) == 0 { // the watch is lost, with what it had not delivered
			for uid := range w.pods {
				w.mustGo[uid] = w.mustGo[uid] || w.strangers[uid]
			}
			w.events = nil
			w.books.listed(w.list(), w.now)
		}
	default:
		w.now = w.now.Add(time.Duration(w.random.IntN(2000)) * time.Millisecond)
	}
}

func (w *world) ask() {
	ask, _ := w.books.due(w.now)
	for _, a := range ask {
		if !w.mustGo[a.pod.UID] {
			w.Fatalf("%s was asked to go", a.pod.UID)
		}
		if slices.Contains(w.requests, a) {
			w.Fatalf("%s was asked twice at once", a.pod.UID)
		}
		if w.books.CriticalLast && isCritical(a.pod) && slices.ContainsFunc(w.list(), func(p corev1.Pod) bool { return w.mustGo[p.UID] && !isCritical(&p) }) {
			w.Fatalf("%s was asked before the others had gone", a.pod.UID)
		}
		w.requests = append(w.requests, a)
	}
}

func TestAnyOrderOfEvents(t *testing.T) {
	for seed := range uint64(500) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := &world{T: t, random: rand.New(rand.NewPCG(seed, 0)), now: epoch, newcomings: int(seed % 3),
				pods: map[types.UID]*corev1.Pod{}, mustGo: map[types.UID]bool{}, strangers: map[types.UID]bool{}}
			for i := range 1 + w.random.IntN(20) {
				p := pod(fmt.Sprint("p", i), controlledBy("StatefulSet", fmt.Sprint("set", w.random.IntN(5))), []trait{ready, tolerant, critical}[w.random.IntN(3)])
				w.pods[p.UID], w.mustGo[p.UID] = p, true
			}
			w.books = newLedger(w.list(), labels.Everything(), with(func(o *Order) { o.CriticalLast = seed%2 == 0 }), w.now)
			for steps := 0; !w.books.settled(w.now); steps++ {
				if steps > 20_000 {
					t.Fatalf("the drain is stuck with %v", names(w.books.awaited(w.now)))
				}
				w.ask()
				w.step()
			}
			for uid := range w.pods {
				if w.mustGo[uid] {
					t.Errorf("the drain succeeded, and %s is still there", uid)
				}
			}
		})
	}
}

func TestNewsOfABudgetDuringARequestIsNotLost(t *testing.T) {
	books := newLedger([]corev1.Pod{*pod("a")}, labels.Everything(), plain, epoch)
	ask, _ := books.due(epoch)
	books.budgetOpened("ns/b", epoch.Add(time.Millisecond))
	books.answered(ask[0], errBudget, epoch.Add(2*time.Millisecond))
	ask, _ = books.due(epoch.Add(2 * time.Millisecond))
	expect(t, "what is due", "[ns/a]", names(ask))
}
