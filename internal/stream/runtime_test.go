package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	"k8s.io/streaming/pkg/httpstream/wsstream"
	utilexec "k8s.io/utils/exec"

	"ferry.kube/internal/kube"
	"ferry.kube/tests/relay"
)

// fakeRuntime runs commands on this machine behind Kubernetes' own streaming server, as containerd does.
type fakeRuntime struct {
	refuse map[*protocol]http.HandlerFunc
	// v5Status replaces the status on WebSocket v5, as the API server's translator or CRI-O would.
	v5Status func(real string) string
	noShell  bool
	likeCRIO bool // a program that is missing gives exit code 1
	// startError, if set, may keep each try from starting its program.
	startError func(try int32) error
	tries      atomic.Int32

	test     context.Context
	runs     atomic.Int32
	mu       sync.Mutex
	offered  []*protocol
	warnings []string
}

func plainAnswer(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, code) }
}

// runtimeWithOnly returns a runtime that refuses all protocols but p.
func runtimeWithOnly(p *protocol) *fakeRuntime {
	r := &fakeRuntime{refuse: map[*protocol]http.HandlerFunc{}}
	for _, other := range protocolsFor(Streams{}) {
		if other != p {
			r.refuse[other] = plainAnswer(http.StatusBadRequest, "no")
		}
	}
	return r
}

func (r *fakeRuntime) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	p := spdyV4
	if version := request.Header.Get("Sec-WebSocket-Protocol"); version != "" {
		p = map[string]*protocol{webSocketV4.version: webSocketV4, webSocketV5.version: webSocketV5}[version]
	}
	r.mu.Lock()
	r.offered = append(r.offered, p)
	r.mu.Unlock()
	argv := request.URL.Query()["command"]
	withStdin := request.URL.Query().Get("stdin") == "true"
	switch {
	case r.refuse[p] != nil:
		r.refuse[p](w, request)
	case p == webSocketV5:
		r.serveV5(w, request, argv, withStdin)
	default:
		options := &remotecommand.Options{Stdin: withStdin, Stdout: true, Stderr: true}
		remotecommand.ServeExec(w, request, r, "", "", "", argv, options,
			time.Hour, time.Minute, []string{spdyV4.version})
	}
}

func (r *fakeRuntime) serveV5(w http.ResponseWriter, request *http.Request, argv []string, withStdin bool) {
	channels := []wsstream.ChannelType{
		wsstream.ReadChannel, wsstream.WriteChannel, wsstream.WriteChannel, wsstream.WriteChannel,
	}
	config := wsstream.ChannelProtocolConfig{Binary: true, Channels: channels}
	conn := wsstream.NewConn(map[string]wsstream.ChannelProtocolConfig{webSocketV5.version: config})
	_, streams, err := conn.Open(w, request)
	if err != nil {
		return
	}
	defer conn.Close()
	var in io.Reader
	if withStdin {
		in = streams[stdinFrame]
	}
	status := `{"status": "Success"}`
	out, errOut := streams[stdoutFrame], streams[stderrFrame]
	err = r.ExecInContainer(request.Context(), "", "", "", argv, in, out, errOut, false, nil, 0)
	if exit, ok := errors.AsType[utilexec.CodeExitError](err); ok {
		status = fmt.Sprintf(`{"status": "Failure", "reason": "NonZeroExitCode", `+
			`"details": {"causes": [{"reason": "ExitCode", "message": "%d"}]}}`, exit.Code)
	} else if err != nil {
		text, _ := json.Marshal(map[string]string{"status": "Failure", "message": err.Error()})
		status = string(text)
	}
	if r.v5Status != nil {
		status = r.v5Status(status)
	}
	fmt.Fprint(streams[statusFrame], status)
}

func (r *fakeRuntime) ExecInContainer(
	_ context.Context, _, _, _ string, argv []string, in io.Reader, out, errOut io.WriteCloser,
	_ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	if r.startError != nil {
		if err := r.startError(r.tries.Add(1)); err != nil {
			return err
		}
	}
	if _, err := exec.LookPath(argv[0]); err != nil || (r.noShell && argv[0] == "sh") {
		if r.likeCRIO {
			fmt.Fprintf(errOut, "executable file `%s` not found in $PATH\n", argv[0])
			return utilexec.CodeExitError{Err: exec.ErrNotFound, Code: 1}
		}
		return fmt.Errorf("OCI runtime exec failed: exec: %q: executable file not found in $PATH", argv[0])
	}
	r.runs.Add(1)
	cmd := exec.CommandContext(r.test, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = out, errOut
	cmd.WaitDelay = time.Minute
	if in != nil {
		pipe, _ := cmd.StdinPipe()
		go func() {
			_, _ = io.Copy(pipe, in)
			pipe.Close()
		}()
	}
	if err := cmd.Run(); err != nil {
		return utilexec.CodeExitError{Err: err, Code: cmd.ProcessState.ExitCode()}
	}
	return nil
}

// plainAPI sends handshakes to an address.
type plainAPI string

func (a plainAPI) Exec(
	ctx context.Context, _, _ string, query url.Values, method string, header http.Header,
) (*http.Response, error) {
	target := &url.URL{Scheme: "http", Host: string(a), Path: "/", RawQuery: query.Encode()}
	request := &http.Request{Method: method, URL: target, Header: header}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request.WithContext(ctx))
	if err == nil && response.StatusCode == http.StatusUnauthorized { // as kube.Client does
		_ = response.Body.Close()
		return nil, &kube.UnauthorizedError{Server: "s", Credential: kube.Credential{Kind: kube.Token}}
	}
	return response, err
}

var shortTimeouts = timeouts{
	firstPing:    300 * time.Millisecond,
	pingInterval: 150 * time.Millisecond,
	idle:         2 * time.Second,
	retry:        time.Second,
}

func (r *fakeRuntime) start(t *testing.T, link relay.Link) (Exec, *relay.Relay) {
	t.Helper()
	if r.test == nil {
		r.test = t.Context()
	}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	proxy := relay.Start(t, server.Listener.Addr().String(), link)
	return Exec{
		API: plainAPI(proxy.Address), Log: hclog.NewNullLogger(), timeouts: shortTimeouts,
		Warn: func(w string) { r.warnings = append(r.warnings, w) },
	}, proxy
}
