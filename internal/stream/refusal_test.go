package stream

import (
	"io"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/retry"
)

// The answer quotes the request's URL, which holds the command.
func FuzzRefusals(f *testing.F) {
	f.Add(uint16(503), "5", `{"kind":"Status","message":"error dialing backend: `, `: connection refused"}`)
	f.Add(uint16(502), "Sat, 01 Jan 2000 00:00:00 GMT", "<html><title>Bad Gateway</title><p>", "</p><script>")
	f.Add(uint16(404), "-1", "no route\r\nfor ", "\n")
	f.Fuzz(func(t *testing.T, code uint16, retryAfter, before, after string) {
		const secret = "hush7"
		if strings.Contains(before+after, secret) {
			return
		}
		body := before + "https://node/exec?command=" + secret + after
		r := readRefusal(&http.Response{
			StatusCode: int(code),
			Header:     http.Header{"Retry-After": {retryAfter}},
			Body:       io.NopCloser(strings.NewReader(body)),
		})
		err := allRefusedError([]*refusal{r})
		isExcerpt := len(r.message) < 2000 && !strings.ContainsAny(r.message, "\r\n")
		if strings.Contains(err.Error(), secret) || retry.After(err) < 0 || (!r.fromAPIServer() && !isExcerpt) {
			t.Errorf("the refusal %q gave %q and the delay %v", body, err, retry.After(err))
		}
		if _, err := exitCode(metav1.Status{Message: body}); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("the status %q gave %v", body, err)
		}
	})
}
