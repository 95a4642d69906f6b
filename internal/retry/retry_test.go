package retry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	clocktesting "k8s.io/utils/clock/testing"
)

var (
	errBusy   = errors.New("busy")
	errDenied = errors.New("denied")
)

func isBusy(err error) bool { return errors.Is(err, errBusy) }

func busyFor(seconds string) error { return WithHeader(errBusy, http.Header{"Retry-After": {seconds}}) }

func TestDo(t *testing.T) {
	for _, c := range []struct {
		name        string
		errs        []error // the last one repeats
		want        string
		least, most time.Duration
	}{
		{"a transient error is retried", []error{errBusy, errBusy, nil}, "<nil>",
			150 * time.Millisecond, 300 * time.Millisecond},
		{"another error is not", []error{errDenied, nil}, "denied", 0, 0},
		{"the attempts end at the limit", []error{errBusy}, "busy", RequestTimeout, RequestTimeout},
		{"Retry-After is heeded", []error{busyFor("7"), nil}, "<nil>", 7 * time.Second, 7100 * time.Millisecond},
		{"no delay passes the limit", []error{busyFor("20")}, "busy", 20 * time.Second, 21 * time.Second},
		{"a long one is named", []error{busyFor("120")},
			"busy; the server asks for a pause of 2m0s, and a request is retried for 30s only", 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			attempts := 0
			err := ForRequests(RequestTimeout, isBusy).Do(t.Context(), func() error {
				attempts++
				return c.errs[min(attempts, len(c.errs))-1]
			})
			if took := time.Since(began); fmt.Sprint(err) != c.want || took < c.least || took > c.most {
				t.Errorf("%s: got %v after %v on the test's clock", c.name, err, took)
			}
		})
	}
}

func TestAStoppedRetryNamesBothCauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errDenied)
		defer cancel()
		err := ForRequests(RequestTimeout, isBusy).Do(ctx, func() error { return busyFor("5") })
		if !errors.Is(err, errDenied) || !errors.Is(err, errBusy) {
			t.Errorf("got %v", err)
		}
	})
}

func TestDelaysHaveJitter(t *testing.T) {
	seen := map[time.Duration]bool{}
	for range 100 {
		delay := Delay(time.Second, errBusy)
		if delay < time.Second/2 || delay > time.Second {
			t.Fatalf("got a delay of %v", delay)
		}
		seen[delay] = true
	}
	if len(seen) < 50 {
		t.Errorf("100 delays had only %d lengths", len(seen))
	}
}

func TestTheFormsOfRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"3":                             3 * time.Second,
		"Sat, 01 Jan 2000 00:00:09 GMT": 9 * time.Second,
		"Fri, 31 Dec 1999 00:00:00 GMT": 0,
		"":                              0, "soon": 0, "-1": 0, "99999999999999999999": 0,
	} {
		header := http.Header{"Retry-After": {value}, "Date": {"Sat, 01 Jan 2000 00:00:00 GMT"}}
		if got := After(WithHeader(errBusy, header)); got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
}

// steppingClock is a fake clock on which each wait is over at once.
type steppingClock struct{ *clocktesting.FakeClock }

func (c steppingClock) After(delay time.Duration) <-chan time.Time {
	done := c.FakeClock.After(delay)
	c.Step(delay)
	return done
}

func TestPoll(t *testing.T) {
	// Each of these stands for one result of the condition. nil is success.
	errNotYet := errors.New("not yet")
	second := Constant(time.Second)
	quarterOfElapsed := func(_ int, elapsed time.Duration) time.Duration { return max(time.Second, elapsed/4) }
	for _, c := range []struct {
		name    string
		policy  Policy
		results []error // the last one repeats
		wantErr error
		wantAt  string // the times of the attempts
	}{
		{"done at once", Policy{Backoff: second}, []error{nil}, nil, "[0s]"},
		{"a poll has no jitter", Policy{Backoff: second}, []error{errNotYet, errNotYet, nil}, nil, "[0s 1s 2s]"},
		{"by default no error is retried", Policy{}, []error{errBusy, nil}, errBusy, "[0s]"},
		{"a transient error is", Policy{IsTransient: isBusy}, []error{errBusy, errDenied}, errDenied, "[0s 0s]"},
		{"Retry-After applies without a backoff", Policy{IsTransient: isBusy}, []error{busyFor("7"), nil},
			nil, "[0s 7s]"},
		{"MaxAttempts counts the first", Policy{Backoff: second, MaxAttempts: 3}, []error{errNotYet},
			ErrExhausted, "[0s 1s 2s]"},
		{"MaxAttempts gives the last error", Policy{IsTransient: isBusy, MaxAttempts: 2}, []error{errNotYet, errBusy},
			errBusy, "[0s 0s]"},
		{"an earlier error is forgotten", Policy{IsTransient: isBusy, MaxAttempts: 2}, []error{errBusy, errNotYet},
			ErrExhausted, "[0s 0s]"},
		{"the last attempt is at the timeout", Policy{Backoff: second, Timeout: 2500 * time.Millisecond},
			[]error{errNotYet}, ErrExhausted, "[0s 1s 2s 2.5s]"},
		{"and it can succeed", Policy{Backoff: second, Timeout: time.Second}, []error{errNotYet, nil}, nil, "[0s 1s]"},
		{"the backoff gets the elapsed time", Policy{Backoff: quarterOfElapsed, MaxAttempts: 7}, []error{errNotYet},
			ErrExhausted, "[0s 1s 2s 3s 4s 5s 6.25s]"},
	} {
		began := time.Now()
		clock := steppingClock{clocktesting.NewFakeClock(began)}
		c.policy.Clock = clock
		var attempts []time.Duration
		err := c.policy.Poll(t.Context(), func() (bool, error) {
			attempts = append(attempts, clock.Since(began))
			result := c.results[min(len(attempts), len(c.results))-1]
			if errors.Is(result, errNotYet) {
				return false, nil
			}
			return result == nil, result
		})
		if !errors.Is(err, c.wantErr) || fmt.Sprint(attempts) != c.wantAt {
			t.Errorf("%s: got %v after attempts at %v", c.name, err, attempts)
		}
	}
}

func TestAContextThatEndsDuringAnAttempt(t *testing.T) {
	policy := Policy{IsTransient: isBusy}
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errDenied)
	for _, c := range []struct {
		name      string
		got, want error
	}{
		{"Do keeps a success", policy.Do(ctx, func() error { return nil }), nil},
		{"Do gives the call's error", policy.Do(ctx, func() error { return errBusy }), errBusy},
		{"Poll keeps a success", policy.Poll(ctx, func() (bool, error) { return true, nil }), nil},
		{"Poll gives the cause", policy.Poll(ctx, func() (bool, error) { return false, errBusy }), errDenied},
		{"Sleep gives the cause", Sleep(ctx, time.Hour), errDenied},
	} {
		if fmt.Sprint(c.got) != fmt.Sprint(c.want) {
			t.Errorf("%s: got %v", c.name, c.got)
		}
	}
}

func TestExponential(t *testing.T) {
	backoff := Exponential(100*time.Millisecond, 1.5, time.Second)
	for attempt, want := range map[int]time.Duration{
		1:       100 * time.Millisecond,
		2:       150 * time.Millisecond,
		3:       225 * time.Millisecond,
		7:       time.Second,
		100_000: time.Second, // the power overflows
	} {
		if got := backoff(attempt, 0); got != want {
			t.Errorf("attempt %d: got %v, want %v", attempt, got, want)
		}
	}
}
