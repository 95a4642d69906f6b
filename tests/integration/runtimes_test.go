//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"
)

func TestAContainerWithoutAShellUnderEachRuntime(t *testing.T) {
	t.Parallel()
	// CRI-O gives exit code 1 for a program that cannot start. A program that is false does the same.
	const likeCRIO = "ln -f /bin/false /bin/sh"
	for name, c := range map[string]struct {
		image, spec, prepare string
		hasTest              bool
	}{
		"crun":             {image: "distroless", spec: "runtimeClassName: crun,"},
		"crun, with test":  {debian, "runtimeClassName: crun,", "rm /bin/sh", true},
		"CRI-O":            {debian, "", likeCRIO + "; ln -f /bin/false /bin/test", false},
		"CRI-O, with test": {debian, "", likeCRIO, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, sidecar := newPodWithoutShell(t, c.image, c.spec)
			if c.prepare != "" {
				p.sh(c.prepare)
			}
			for _, guard := range []struct {
				options args
				runs    bool
			}{
				{args{"creates": "/shared"}, false},
				{args{"creates": "/absent"}, true},
				{args{"removes": "/shared"}, true},
				{args{"removes": "/absent"}, false},
			} {
				if r := p.exec("sleep 0", guard.options, args{"container": "main"}); c.hasTest {
					r.changed(guard.runs)
				} else {
					equal(t, "changed", r.failedWith("cannot tell whether", "need sh or test").Changed, false)
				}
			}
			p.exec("sleep 0", args{"container": "main", "timeout": 600}).changed(true)
			write := args{"content": "x", "remote_path": "/shared/x", "container": "main"}
			p.copy(write).failedWith("has no sh", "Set helper_image")
			p.copy(write, withHelper).changed(true)
			equal(t, "the copy, and the helpers", fmt.Sprint(sidecar.sh("cat /shared/x"), p.helpers()), "x1")
		})
	}
}

func TestAFirstWordThatHoldsASecret(t *testing.T) {
	t.Parallel()
	needsThrowaway(t)
	n := newNamespace(t)
	const taken = "(executable file not found in $PATH). The first word is taken as the program's name. "
	for name, spec := range map[string]string{"runc": "", "crun": "runtimeClassName: crun,"} {
		p := n.startPod(name, "main", spec+" "+idleContainer(""))
		for _, wrapped := range []args{nil, {"timeout": 600}} {
			for want, command := range map[string]args{
				`"PGPASSWORD=..." ` + taken + "To set a variable, use the option env": {
					"command": `'PGPASSWORD=hush"\hush' psql`,
				},
				`"mysql ..." ` + taken + "Split argv": {
					"argv": []string{"mysql db://me:hush@host?ssl=on " + strings.Repeat("x", 200)},
				},
			} {
				path := t.TempDir() + "/log"
				r := run(t, "k8s_exec", p.ref(), command, wrapped, args{"log_file": path, "log_level": "trace"}).
					failedWith(want)
				_, log := readLog(t, path)
				lacks(t, "msg, log and log_file", r.Msg+string(r.Log)+log, "hush")
			}
		}
	}
}
