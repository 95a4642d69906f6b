package message

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/target"
)

var (
	errSlow = errors.New("slow")
	errFull = errors.New("full")
)

// stepError quotes the error that it wraps.
type stepError struct{ cause error }

func (e stepError) Error() string { return fmt.Sprint("step: ", e.cause) }
func (e stepError) Unwrap() error { return e.cause }

func wordingFor(want error, text string) Wording {
	return func(err error) string {
		if err == want { //nolint:errorlint // a Wording looks at one error of the chain
			return text
		}
		return ""
	}
}

func stepWording(err error) string {
	if step, ok := err.(stepError); ok { //nolint:errorlint // a Wording looks at one error of the chain
		return fmt.Sprint("option step: ", step.cause)
	}
	return ""
}

func TestExplain(t *testing.T) {
	slow := wordingFor(errSlow, "slow; raise timeout")
	full := wordingFor(errFull, "full; set size")
	// fmt lists the causes by their arguments, so this text has them in the other order.
	reversed := fmt.Errorf("%[2]w, then %[1]w", errSlow, errFull)
	for _, c := range []struct {
		name string
		err  error
		want string
	}{
		{"an unknown error", errors.New("other"), "other"},
		{"the error itself", errSlow, "slow; raise timeout"},
		{"nested", fmt.Errorf("a: %w.", fmt.Errorf("b: %w", errSlow)), "a: b: slow; raise timeout."},
		{"a wrapper and its cause", stepError{errSlow}, "option step: slow; raise timeout"},
		{"a wrapper without a cause", stepError{}, "option step: <nil>"},
		{"joined", errors.Join(errSlow, errFull), "slow; raise timeout\nfull; set size"},
		{"joined with itself", errors.Join(errSlow, errSlow), "slow; raise timeout\nslow; raise timeout"},
		{"causes in another order", reversed, "full; set size, then slow; raise timeout"},
		{"a text that only looks the same", errors.New("slow"), "slow"},
		{"already explained", Explain(errSlow, slow), "slow; raise timeout"},
		{"explained, and then wrapped", fmt.Errorf("a: %w", Explain(errSlow, slow)), "a: slow; raise timeout"},
		{"explained in other words", Explain(errSlow, wordingFor(errSlow, "late")), "late"},
		{"explained in part", Explain(stepError{errFull}, stepWording), "option step: full; set size"},
	} {
		got := Explain(c.err, slow, full, stepWording)
		if got.Error() != c.want || !errors.Is(got, c.err) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAnExplainedErrorKeepsItsChain(t *testing.T) {
	if err := Explain(nil); err != nil {
		t.Errorf("nil became %v", err)
	}
	err := Explain(fmt.Errorf("a: %w", stepError{errSlow}))
	if !errors.Is(err, errSlow) || !errors.As(err, new(stepError)) {
		t.Error("a cause is lost")
	}
	if cause := errors.Unwrap(err); cause != nil {
		t.Errorf("Unwrap gives the engine's text back: %v", cause)
	}
}

func TestSharedWordings(t *testing.T) {
	certificateErr := &kube.CertificateError{Err: errors.New("x509")}
	for _, c := range []struct {
		err  error
		want string
	}{
		{target.ErrWaitExpired, "wait_timeout has expired"},
		{&target.WaitTimeoutError{Timeout: 2 * time.Minute}, "timed out waiting after 120 s (option wait_timeout)"},
		{target.ErrNoHelper, "no ephemeral container from helper_image is running"},
		{target.ErrHelperNeedsPod, "helper_image needs the RBAC permission to get the pod"},
		{&target.AddHelperError{Err: certificateErr},
			"cannot add an ephemeral container for helper_image: x509"},
		{&target.HelperStartError{Name: "h", Image: "i", Reason: "cannot start"},
			"the ephemeral container h, from helper_image i, cannot start"},
	} {
		if got := Explain(c.err).Error(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestLoggerExplainsErrors(t *testing.T) {
	var records strings.Builder
	base := hclog.New(&hclog.LoggerOptions{Output: &records, DisableTime: true})
	log := Logger(base, wordingFor(errSlow, "late")).With("first", errSlow)
	log.Debug("below the level", "error", errSlow)
	log.Warn("step", "error", target.ErrWaitExpired, "n", 1, "none", nil)
	const want = `[WARN]  step: first=late error="wait_timeout has expired" n=1 none=<nil>` + "\n"
	if got := records.String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
