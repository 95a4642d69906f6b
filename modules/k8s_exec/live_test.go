package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ferry.kube/internal/ansible"
)

func TestWhenLinesAreShown(t *testing.T) {
	for name, c := range map[string]struct {
		writes string // one each 250 ms; a "!" at its start stands for stderr
		want   string // with the times in ms
	}{
		"whole lines":          {"a\nb\r\n|\n|c", "200 a,200 b,400 ,750 c"},
		"a line in two writes": {"a|b\n", "400 ab"},
		"a line that waits":    {"a...|||ok\n", "400 a...,800 a...ok"},
		"it is not repeated":   {"a|||\r\nb\n", "400 a,800 b"},
		"a progress bar":       {"1%\r|2%\r|3%\r||||||||||4%\r\n", "400 2%,2400 3%,3200 4%"},
		"two outputs":          {"|a|!b\n|\n", "600 a,600 !b"},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			var shown []string
			live := startLiveOutput(func(lines []ansible.OutputLine) {
				for _, line := range lines {
					shown = append(shown, fmt.Sprint(time.Since(began).Milliseconds(), " ", line.Output, line.Text))
				}
			})
			stdout, stderr := live.writer(""), live.writer("!")
			time.Sleep(time.Microsecond) // so that no write coincides with a take
			for write := range strings.SplitSeq(c.writes, "|") {
				if text, isStderr := strings.CutPrefix(write, "!"); isStderr {
					fmt.Fprint(stderr, text)
				} else {
					fmt.Fprint(stdout, text)
				}
				time.Sleep(250 * time.Millisecond)
			}
			live.stop()
			if got := strings.Join(shown, ","); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestAScreenThatIsStuckHoldsNoWriteUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var last string
		live := startLiveOutput(func(lines []ansible.OutputLine) {
			time.Sleep(time.Hour)
			last = lines[len(lines)-1].Text
		})
		began, stdout := time.Now(), live.writer("stdout")
		for i := range 60 {
			fmt.Fprintln(stdout, strings.Repeat("flood\n", 10_000), i)
			time.Sleep(time.Second)
		}
		took := time.Since(began)
		live.stop()
		if took != time.Minute || last != " 59" {
			t.Errorf("the writes took %v, and the last line is %q", took, last)
		}
	})
}

// lineTally follows what a queue gives out of lines that begin with their numbers.
type lineTally struct{ next, shown, takes int }

func (l *lineTally) take(t *testing.T, q *lineQueue) {
	t.Helper()
	l.takes++
	q.ticks = firstPreview // An unfinished line is no subject here.
	for _, line := range q.take() {
		var number int
		if _, err := fmt.Sscanf(line.Text, "[%d lines are not shown]", &number); err == nil {
			l.next += number
			continue
		}
		if _, err := fmt.Sscan(line.Text, &number); err != nil || number != l.next {
			t.Fatalf("%q is in the place of line %d", line.Text, l.next)
		}
		l.next++
		l.shown++
	}
}

func TestEachLineIsShownInOrderOrCounted(t *testing.T) {
	const maxWrite = 32 << 10
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 3))
		var text strings.Builder
		total := random.IntN(1 << random.IntN(16))
		for i := range total {
			fmt.Fprintln(&text, i, strings.Repeat("x", random.IntN(1<<random.IntN(8))))
		}

		q, tally := newLineQueue("stdout"), lineTally{}
		for rest := []byte(text.String()); len(rest) > 0; {
			size := min(len(rest), 1+random.IntN(maxWrite))
			q.add(rest[:size], 0)
			rest = rest[size:]
			if q.size > maxQueuedBytes+2*maxWrite {
				t.Fatalf("seed %d: %d bytes are held", seed, q.size)
			}
			if random.IntN(1+int(seed%30)) == 0 {
				tally.take(t, q)
			}
		}
		tally.take(t, q)
		least, most := min(total, burstLines), burstLines+tally.takes*linesPerTick
		if tally.next != total || tally.shown < least || tally.shown > most {
			t.Errorf("seed %d: of %d lines, got %+v", seed, total, tally)
		}
	}
}

func TestALineWithoutAnEndTakesLittleMemory(t *testing.T) {
	q := newLineQueue("stdout")
	var logged strings.Builder
	prefixed := &prefixWriter{out: &logged, prefix: "p: "}
	for range 100 {
		data := []byte(strings.Repeat("x", 32<<10))
		q.add(data, 0)
		_, _ = prefixed.Write(data)
	}
	if len(q.unfinished) > maxUnfinishedBytes || logged.Len() != 50*(maxHeldLine+len("p: \n")) {
		t.Errorf("%d bytes are held, and %d logged", len(q.unfinished), logged.Len())
	}
}

func TestEachLoggedLineNamesItsPod(t *testing.T) {
	var logged strings.Builder
	a, b := &prefixWriter{out: &logged, prefix: "a: "}, &prefixWriter{out: &logged, prefix: "b: "}
	fmt.Fprint(a, "one\n\ntw")
	fmt.Fprint(b, "other\r\n")
	fmt.Fprint(a, "o\nlast")
	_, _ = a.Close(), b.Close()
	if want := "a: one\na: \nb: other\r\na: two\na: last\n"; logged.String() != want {
		t.Errorf("got %q, want %q", &logged, want)
	}
}
