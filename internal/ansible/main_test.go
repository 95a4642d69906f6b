package ansible

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
)

type faultOptions struct {
	Logging
	Do     string `option:"do"`
	Signal int    `option:"signal"`
}

// longField makes a line that a pipe takes in parts.
var longField = strings.Repeat("x", maxFieldLength)

func faultyModule(ctx context.Context, task *Task, o faultOptions) (Result, error) {
	switch o.Do {
	case "panic":
		panic("boom")
	case "panic in a goroutine":
		go func() {
			defer utilruntime.HandleCrash()
			panic("boom")
		}()
	case "print":
		fmt.Fprintln(os.Stderr, "from a plugin")
		klog.Error("from client-go")
		task.MaskDiagnostics("a plugin") // as a token is, after the plugin has printed it
		return Result{"text": "a\xffb"}, nil
	case "log long lines":
		for i := range 300 {
			task.Log.Info("step", "n", i, "a", longField, "b", longField, "c", longField)
		}
		return nil, nil
	case "lose args":
		_ = os.Remove(os.Args[1])
	case "survive a hangup":
		_ = syscall.Kill(os.Getpid(), syscall.SIGHUP)
		_ = os.Remove(os.Args[1])
	case "signal":
		_ = syscall.Kill(os.Getpid(), syscall.Signal(o.Signal))
	}
	<-ctx.Done()
	return nil, context.Cause(ctx)
}

func TestMain(m *testing.M) {
	if os.Getenv("BE_A_MODULE") != "" {
		Main("sample", faultyModule)
	}
	os.Exit(m.Run())
}

func TestThereIsAlwaysOneResult(t *testing.T) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // so that the module does not inherit a nohup of ours
	for args, parts := range map[string][]string{
		`{"do": "survive a hangup"}`:                 {"args file is gone"},
		`{"do": "panic"}`:                            {`"failed":true`, "internal error in sample", "boom"},
		`{"do": "panic in a goroutine"}`:             {`"failed":true`, "boom", "main_test.go"},
		`{"do": "print", "_ansible_verbosity": 3}`:   {"from ********", "from client-go", `a\ufffdb`},
		`{"do": "print", "log_file": "/dev/stdout"}`: {"/dev/stdout", "the module's own output"},
		`{"do": "print", "log_file": "/dev/stderr"}`: {"/dev/stderr", "the module's own output"},
		`{"log_level": "loud"}`: {
			`"failed":true`, "value of log_level must be one of: error, warn, info, debug, trace, got: loud",
		},
		`{"do": "lose args"}`:            {`"failed":true`, "args file is gone"},
		`{"do": "signal", "signal": 1}`:  {`"failed":true`, "hangup"},
		`{"do": "signal", "signal": 2}`:  {`"failed":true`, "interrupt"},
		`{"do": "signal", "signal": 15}`: {`"failed":true`, "terminated"},
		`{"do": `:                        {`"failed":true`, "one JSON object"},
	} {
		path := argsFile(t, args)
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), os.Args[0], path)
		if strings.Contains(args, "survive") {
			cmd = exec.CommandContext(t.Context(), "nohup", os.Args[0], path)
		}
		cmd.Env = []string{"BE_A_MODULE=1"}
		cmd.Stderr = &stderr
		out, _ := cmd.Output()
		if !json.Valid(out) || stderr.Len() > 0 {
			t.Errorf("%s: stdout %s, stderr %s", args, out, &stderr)
		}
		for _, part := range parts {
			if !strings.Contains(string(out), part) {
				t.Errorf("%s: %q is not in %s", args, part, out)
			}
		}
	}
}
