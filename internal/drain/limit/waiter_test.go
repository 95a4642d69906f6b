package limit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/kube"
)

var actionNames = []string{"done", "reserve", "cordon", "expire", "hold", "yield"}

// The reservations are a stored format, so later releases must go on reading these texts.
func TestWhatATaskDoesNext(t *testing.T) {
	const now, stale, future = " 2000-01-01T00:00:00Z", " 1999-12-31T23:59:45Z", " 2030-01-01T00:00:00Z"
	for _, c := range []struct {
		name, nodes string
		a1, a2      string // their reservations; this task is M, and wants a1
		want        string
	}{
		{"there is room", "a1 a2", "", "", "reserve [a1]"},
		{"its reservation is the only one", "a1 a2", "M" + now, "", "cordon [a1]"},
		{"its node is cordoned", "a1! a2!", "", "", "done []"},
		{"another node is cordoned", "a1 a2!", "M" + now, "", "yield [a1]"},
		{"another task was first", "a1 a2", "", "Z" + now, "yield []"},
		{"another task wants the same node", "a1 a2", "Z" + now, "", "yield []"},
		{"it wins a race", "a1 a2", "M" + now, "Z" + now, "hold []"},
		{"it loses a race", "a1 a2", "M" + now, "A" + now, "yield [a1]"},
		{"a killed task has left a reservation", "a1 a2", "", "A" + stale, "expire [a2]"},
		{"a clock is ahead", "a1 a2", "", "A" + future, "yield [], later expire [a2]"},
		{"a reservation cannot be read", "a1 a2", "", "???", "yield [], later expire [a2]"},
	} {
		nodes := nodesOf(c.nodes)
		nodes[0].Annotations[kube.ReservationAnnotation] = c.a1
		nodes[1].Annotations[kube.ReservationAnnotation] = c.a2
		waiter := NewWaiter(Limit{Max: intstr.FromInt32(1)}, []string{"a1"}, "M")
		next := func(at time.Time) string {
			step := waiter.Next(nodes, at)
			return fmt.Sprint(actionNames[step.Action], " ", namesOf(step.Nodes))
		}
		got := next(fake.Epoch)
		if len(c.want) > len(got) {
			got += ", later " + next(fake.Epoch.Add(ReservationTimeout))
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

// racer is a task whose lists and writes are separate events, between which anything can happen.
type racer struct {
	*Waiter
	skew   time.Duration
	step   Step // its Nodes are the writes that are still to be sent
	owned  []*corev1.Node
	isDone bool
}

// act sends one request to the cluster that nodes stands for.
func (r *racer) act(nodes []corev1.Node, now time.Time) {
	if len(r.step.Nodes) == 0 {
		var listed []corev1.Node
		for i := range nodes {
			listed = append(listed, *nodes[i].DeepCopy())
		}
		r.step = r.Next(listed, now.Add(r.skew))
		r.isDone = r.step.Action == Done
		if r.step.Action == Yield {
			r.uncordon()
		}
		return
	}
	listed := r.step.Nodes[0]
	r.step.Nodes = r.step.Nodes[1:]
	node := &nodes[slices.IndexFunc(nodes, func(node corev1.Node) bool { return node.Name == listed.Name })]
	if node.Generation != listed.Generation { // it stands for the resource version
		return
	}
	node.Generation++
	node.Annotations[kube.ReservationAnnotation] = ""
	switch r.step.Action {
	case Reserve:
		node.Annotations[kube.ReservationAnnotation] = r.Reservation(now.Add(r.skew))
	case Cordon:
		node.Spec.Unschedulable = true
		r.owned = append(r.owned, node)
	}
}

func (r *racer) uncordon() {
	for _, node := range r.owned {
		node.Spec.Unschedulable = false
		node.Generation++
	}
	r.owned = nil
}

func TestRacingTasksKeepTheLimitAndAllGetTheirTurn(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		nodes := nodesOf("a1 a2 a3 a4 b1 b2 b3")
		allowed := 1 + random.IntN(3)
		limit := Limit{Max: intstr.FromInt(allowed), Label: []string{"", "zone"}[random.IntN(2)]}
		var racers []*racer
		for range 2 + random.IntN(5) {
			var selected []string
			for _, i := range random.Perm(len(nodes))[:1+random.IntN(allowed)] {
				selected = append(selected, nodes[i].Name)
			}
			skew := []time.Duration{0, 0, 0, time.Hour, -time.Hour}[random.IntN(5)]
			racers = append(racers, &racer{Waiter: NewWaiter(limit, selected, fmt.Sprint(random.Uint64())), skew: skew})
		}

		now := fake.Epoch
		for events := 0; len(racers) > 0; events++ {
			if events == 20_000 {
				t.Fatalf("seed %d: %d tasks block each other", seed, len(racers))
			}
			now = now.Add(50 * time.Millisecond)
			i := random.IntN(len(racers))
			switch r, chance := racers[i], random.IntN(200); {
			case chance == 0 || (r.isDone && chance < 40): // it is killed, or its maintenance is over
				r.uncordon()
				racers = slices.Delete(racers, i, i+1)
			case chance < 10: // a kubelet reports its status
				nodes[random.IntN(len(nodes))].Generation++
			case !r.isDone:
				r.act(nodes, now)
			}

			cordoned := map[string]int{}
			for _, node := range nodesWhere(nodes, IsUnavailable) {
				group := node.Labels[limit.Label]
				cordoned[group]++
				if cordoned[group] > allowed {
					t.Fatalf("seed %d: more than %d nodes of group %q are cordoned", seed, allowed, group)
				}
			}
		}
	}
}

// Whatever another task has written, this one does not cordon beside it, and removes it after a time.
func FuzzReservations(f *testing.F) {
	for _, seed := range []string{"A 2000-01-01T00:00:00Z", "Z 9999-12-31T23:59:59Z", "A 0000-01-01T00:00:00Z", " "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reservation string) {
		if reservation == "" || strings.HasPrefix(reservation+" ", "M ") {
			return
		}
		nodes := nodesOf("a1 a2")
		nodes[1].Annotations[kube.ReservationAnnotation] = reservation
		waiter := NewWaiter(Limit{Max: intstr.FromInt32(1)}, []string{"a1"}, "M")
		first, later := waiter.Next(nodes, fake.Epoch), waiter.Next(nodes, fake.Epoch.Add(ReservationTimeout))
		if !first.Waits() || later.Action != Expire {
			t.Errorf("%q: got %s, later %s", reservation, actionNames[first.Action], actionNames[later.Action])
		}
	})
}
