package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReportShowsAllButPassedTests(t *testing.T) {
	const events = `{"Action": "build-output", "Output": "a.go:1: syntax error\n"}
{"Action": "output", "Package": "p", "Test": "TestPasses", "Output": "noise\n"}
{"Action": "pass", "Package": "p", "Test": "TestPasses"}
{"Action": "output", "Package": "p", "Test": "TestSkips", "Output": "=== RUN   TestSkips\n"}
{"Action": "output", "Package": "p", "Test": "TestSkips", "Output": "    a_test.go:9: needs tar\n"}
{"Action": "output", "Package": "p", "Test": "TestSkips", "Output": "--- SKIP: TestSkips (0.00s)\n"}
{"Action": "skip", "Package": "p", "Test": "TestSkips"}
{"Action": "output", "Package": "p", "Test": "TestFails", "Output": "--- FAIL: TestFails (0.00s)\n"}
{"Action": "fail", "Package": "p", "Test": "TestFails"}
{"Action": "output", "Package": "p", "Test": "TestHangs", "Output": "panic: test timed out\n"}
{"Action": "output", "Package": "p", "Output": "FAIL p\n"}
{"Action": "fail", "Package": "p"}
not JSON
`
	const want = `a.go:1: syntax error
--- SKIP: p TestSkips: a_test.go:9: needs tar
--- FAIL: TestFails (0.00s)
FAIL p
panic: test timed out
not JSON
`
	var got strings.Builder
	if err := report(&got, strings.NewReader(events)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}
