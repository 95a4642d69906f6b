package retry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

var errBusy, errDenied = errors.New("busy"), errors.New("denied")

func isBusy(err error) bool { return errors.Is(err, errBusy) }

func busyFor(seconds string) error { return WithHeader(errBusy, http.Header{"Retry-After": {seconds}}) }

func TestDo(t *testing.T) {
	for _, c := range []struct {
		name        string
		errs        []error // the last one repeats
		want        string
		least, most time.Duration
	}{
		{"a transient error is retried", []error{errBusy, errBusy, nil}, "<nil>", 150 * time.Millisecond, 300 * time.Millisecond},
		{"another error is not", []error{errDenied, nil}, "denied", 0, 0},
		{"the tries end at the limit", []error{errBusy}, "busy", Limit, Limit},
		{"Retry-After is heeded", []error{busyFor("7"), nil}, "<nil>", 7 * time.Second, 7100 * time.Millisecond},
		{"no pause passes the limit", []error{busyFor("20")}, "busy", 20 * time.Second, 21 * time.Second},
		{"a long one is named", []error{busyFor("120")}, "busy; the server asks for a pause of 2m0s, and a request is retried for 30s only", 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, tries := time.Now(), 0
			err := Do(t.Context(), Limit, isBusy, func() error {
				tries++
				return c.errs[min(tries, len(c.errs))-1]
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
		err := Do(ctx, Limit, isBusy, func() error { return busyFor("5") })
		if !errors.Is(err, errDenied) || !errors.Is(err, errBusy) {
			t.Errorf("got %v", err)
		}
	})
}

func TestPausesHaveJitter(t *testing.T) {
	seen := map[time.Duration]bool{}
	for range 100 {
		pause := Pause(time.Second, errBusy)
		if pause < time.Second/2 || pause > time.Second {
			t.Fatalf("got a pause of %v", pause)
		}
		seen[pause] = true
	}
	if len(seen) < 50 {
		t.Errorf("100 pauses had only %d lengths", len(seen))
	}
}

func TestTheFormsOfRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"3": 3 * time.Second, "Sat, 01 Jan 2000 00:00:09 GMT": 9 * time.Second, "Fri, 31 Dec 1999 00:00:00 GMT": 0,
		"": 0, "soon": 0, "-1": 0, "99999999999999999999": 0,
	} {
		header := http.Header{"Retry-After": {value}, "Date": {"Sat, 01 Jan 2000 00:00:00 GMT"}}
		if got := After(WithHeader(errBusy, header)); got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
}
