package stream

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"ferry.kube/tests/relay"
)

func TestVersion5IsTrustedOnlyWithItsMarkers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		script, status string
		want           error
	}{{"exit 1", `{"status": "Success"}`, ErrBroken}, {"exit 1", "", ErrBroken}, {"exit 0", "", nil}} {
		r := runtimeWithOnly(webSocketV5)
		r.v5Status = func(string) string { return c.status }
		e, _ := r.start(t, relay.Link{})
		if got := runScript(t, e, c.script, Streams{}); !errors.Is(got.err, c.want) || got.rc != 0 {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestVersion5TellsTheAPIServersLostStreamFromTheRuntimesError(t *testing.T) {
	t.Parallel()
	for message, isBroken := range map[string]bool{
		"Internal error occurred: Timeout occurred":                                  true,
		"Internal error occurred: write tcp 192.0.2.1:1: broken pipe":                true,
		"Internal error occurred: error executing command in container: no PID left": false,
	} {
		r := runtimeWithOnly(webSocketV5)
		r.v5Status = func(string) string { return fmt.Sprintf(`{"status": "Failure", "message": %q}`, message) }
		e, _ := r.start(t, relay.Link{})
		err := runScript(t, e, "exit 1", Streams{}).err
		if errors.Is(err, ErrBroken) != isBroken || !Started(err) || !strings.Contains(fmt.Sprint(err), message) {
			t.Errorf("%s: got %v", message, err)
		}
	}
}

func TestVersion5WithoutAShellWarns(t *testing.T) {
	t.Parallel()
	for want, in := range map[string]io.Reader{"": nil, "input": strings.NewReader("input")} {
		r := runtimeWithOnly(webSocketV5)
		r.noShell = true
		e, _ := r.start(t, relay.Link{})
		var out strings.Builder
		rc, err := e.Run(t.Context(), []string{"cat"}, Streams{Stdin: in, UserStdin: true, Stdout: &out})
		if rc != 0 || err != nil || out.String() != want || len(r.warnings) != 1 || r.runs.Load() != 1 {
			t.Errorf("got %d, %v, %q and the warnings %q", rc, err, &out, r.warnings)
		}
	}
}

func TestVersion5WaitsForTheKubeletWithItsInputWhole(t *testing.T) {
	t.Parallel()
	for _, message := range []string{
		`error sending request: Post "https://n/exec/c?command=sh": ` +
			`dial tcp 192.0.2.1:10250: connect: connection refused`,
		`error sending request: Post "https://n/exec/c": ` +
			`write tcp 192.0.2.1:1->192.0.2.1:10250: write: connection reset by peer`,
		"unable to upgrade connection: pod does not exist",
		"unable to upgrade connection: rpc error: code = Unavailable desc = transport: " +
			"Error while dialing: dial unix x.sock: connect: no such file",
	} {
		r := runtimeWithOnly(webSocketV5)
		r.startError = func(try int32) error {
			if try > 2 {
				return nil
			}
			return errors.New(message)
		}
		e, _ := r.start(t, relay.Link{})
		got := runScript(t, e, "cat", Streams{Stdin: strings.NewReader("input"), UserStdin: true})
		if got != (runResult{stdout: "input"}) || r.runs.Load() != 1 {
			t.Errorf("%s: got %+v after %d runs", message, got, r.runs.Load())
		}
	}
}

func TestVersion5TakesAnExitCodeBeforeItsFirstMarkerForAMissingShell(t *testing.T) {
	t.Parallel()
	r := runtimeWithOnly(webSocketV5)
	r.noShell = true
	r.likeCRIO = true
	e, _ := r.start(t, relay.Link{})
	var out, errOut strings.Builder
	streams := Streams{Stdin: strings.NewReader("in"), UserStdin: true, Stdout: &out, Stderr: &errOut}
	rc, err := e.Run(t.Context(), []string{"cat"}, streams)
	if got := fmt.Sprint(rc, err, &out, &errOut, len(r.warnings)); got != "0 <nil> in  1" {
		t.Errorf("got %q", got)
	}
}

func TestVersion5RunsNothingAgainThatHasStarted(t *testing.T) {
	t.Parallel()
	r := runtimeWithOnly(webSocketV5)
	r.v5Status = func(string) string {
		return `{"status": "Failure", "message": "error sending request: connection refused"}`
	}
	e, _ := r.start(t, relay.Link{})
	if err := runScript(t, e, "exit 1", Streams{}).err; err == nil || !Started(err) || r.runs.Load() != 1 {
		t.Errorf("got %v after %d runs", err, r.runs.Load())
	}
}
