//go:build integration

package integration

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

func (p pod) argv(argv []string, more ...args) result {
	p.t.Helper()
	return run(p.t, "k8s_exec", merged(p.ref(), args{"argv": argv}), merged(more...))
}

// eachShell runs a test where sh is busybox's, dash and bash. more adds fields to the container.
func eachShell(t *testing.T, more string, test func(*testing.T, pod)) {
	t.Helper()
	t.Parallel()
	for shell, image := range map[string]string{"ash": busybox, "dash": debian, "bash": debian} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			p := newNamespace(t).startPod("app", "main", mainContainer(image, more))
			if shell == "bash" {
				p.sh("ln -sf bash /bin/sh")
			}
			test(t, p)
		})
	}
}

func TestAllOptionsOfACommandTogether(t *testing.T) {
	eachShell(t, "", func(t *testing.T, p pod) {
		const dir, value = "/tmp/-a 'dir' $x\n", "a space,\na newline, 'one' \"two\" \\n $(id) `id` é\x01\n\n"
		p.argv([]string{"mkdir", dir}).succeeded()
		argv := []string{"sh", "-c", `{ printf '%s|' "$0" "$V" "$N"; cat; } >made; ls`, `it's "$0"`}
		options := args{"stdin": "in\\put", "chdir": dir, "creates": "made", "env": args{"V": value, "N": 5}}

		equal(t, "rc in check mode", *p.argv(argv, options, checkMode).changed(true).RC, 0)
		equal(t, "the directory after check mode", p.sh("ls /tmp/-*"), "")
		r := p.argv(argv, options).changed(true)
		equal(t, "the result", fmt.Sprintf("%q %q %q %s %s", r.Stdout, r.Stderr, r.Cmd, r.Pod, r.Container),
			fmt.Sprintf(`"made\n" "" %q app main`, argv))
		start, end := must(time.Parse(time.DateTime, r.Start)), must(time.Parse(time.DateTime, r.End))
		equal(t, "delta", r.Delta, strings.TrimPrefix(time.Time{}.Add(end.Sub(start)).Format("15:04:05.000000"), "0"))
		p.argv(argv, options).changed(false)
		p.argv(argv, options, checkMode).changed(false)
		equal(t, "the file", p.sh("cat /tmp/-*/made"), `it's "$0"|`+value+"|5|in\\put\n")
		equal(t, "the processes left", p.strayProcesses(), "")
	})
}

func TestAWrappedCommandBehavesAsABareOne(t *testing.T) {
	const oddVariables = `env: [{name: discovery.type, value: "single\nnode *"}, {name: over.ridden, value: old}]`
	eachShell(t, oddVariables, func(t *testing.T, p pod) {
		wrapped := args{"timeout": 600, "stdin": "unread", "chdir": "/"}
		p.sh("touch /tmp/plain")
		for _, command := range []string{
			`sh -c 'echo out; echo err >&2; exit 3'`,
			`sh -c 'kill -9 $$'`,
			`sh -c 'exit 127'`,
			`sh -c 'trap "" TERM; kill 0; echo on'`,
			// As pgrep -f would, this finds its own word in no other process.
			`sh -c 'n=0; for f in /proc/[0-9]*/cmdline; do ` +
				`case $(tr "\0" " " <$f) in *my-worker*) n=$((n+1)); esac; done 2>/dev/null; echo $n'`,
		} {
			show := func(r result) string { return fmt.Sprintf("%d %q %q %s", *r.RC, r.Stdout, r.Stderr, r.Msg) }
			equal(t, command, show(p.exec(command, wrapped)), show(p.exec(command)))
		}
		for program, why := range map[string]string{
			"no-such":    "executable file not found",
			"/no/such":   "no such file",
			"/tmp/plain": "permission denied",
			"cd":         "executable file not found",
		} {
			for _, options := range []args{nil, wrapped} {
				r := p.exec(program, options).failedWith("Failed to execute on pod app due to : ", program, why)
				equal(t, "whether "+program+" has an rc or is a change", r.RC != nil || r.Changed, false)
			}
		}
		for _, guard := range []args{nil, {"removes": "x"}} {
			r := p.exec("touch /tmp/ran", args{"chdir": "/tmp/absent"}, guard).
				failedWith("Unable to change directory", "/tmp/absent")
			equal(t, "changed", r.Changed, false)
		}
		equal(t, "the files", p.sh("ls /tmp"), "plain\n")

		added := args{
			"over.ridden": "new",
			"a-b":         "c d",
			"UID":         "7",
			"IFS":         "x",
			"OPTIND":      "no",
			"_word":       "w",
			"PATH":        "/nowhere",
			"EMPTY":       "",
		}
		env := "\n" + p.exec("/bin/env", args{"env": added}).succeeded().Stdout
		contains(t, "the environment", env, "\ndiscovery.type=single\nnode *\n")
		for name, value := range added {
			contains(t, "the environment", env, fmt.Sprintf("\n%s=%s\n", name, value))
		}
		internal := regexp.MustCompile(`(?m)^_\w+=`).FindAllString(env, -1)
		equal(t, "the wrapper's own variables", fmt.Sprint(internal), "[_word=]")
		printed := p.argv([]string{"printf", "[%s]", "", "*", "a\n", `"$1" \`}, wrapped).succeeded().Stdout
		equal(t, "the words", printed, "[][*][a\n][\"$1\" \\]")
		equal(t, "the processes left", p.strayProcesses(), "")
	})
}

func TestInputAndTrimming(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	for want, options := range map[string]args{
		"a\n":   {"stdin": "a"},
		"b\n\n": {"stdin": "b\n"},
		"c":     {"stdin": "c", "stdin_add_newline": "no"},
		"":      {"stdin": ""},
		"5\n":   {"stdin": 5},
		"\nd\t": {"stdin": "\nd\t\r\n", "strip_empty_ends": "yes"},
	} {
		equal(t, "stdout", p.exec("cat", options).succeeded().Stdout, want)
	}
}

func TestInputThroughEachProtocolStaysOutOfRequests(t *testing.T) {
	t.Parallel()
	p := newNamespace(t).startPod("app", "main", mainContainer(debian, "env: [{name: a.b, value: kept}]"))
	options := args{"env": args{"V": "hush-env"}, "chdir": "/tmp/hush-dir", "removes": ".", "_ansible_verbosity": 3}
	p.sh("mkdir /tmp/hush-dir")
	for _, protocol := range []string{spdy, webSocketV4, webSocketV5} {
		connection, requests := gateway(t, protocol)
		env := p.exec("env", options, connection).succeeded().Stdout
		contains(t, "the environment", env, "V=hush-env\n", "a.b=kept\n", "PWD=/tmp/hush-dir\n")
		if protocol != webSocketV4 { // it cannot end an input
			r := p.exec("wc -c", options, connection, args{"stdin": "hush-input"}).succeeded()
			equal(t, "the count, and whether the result tells",
				fmt.Sprint(r.Stdout, strings.Contains(r.raw, "hush")), "11\nfalse")
		}
		p.exec("sleep 300", connection, args{"timeout": 1}).failedWith("timed out", "was stopped")
		equal(t, "whether a request tells", strings.Contains(fmt.Sprint(requests()), "hush"), false)
	}
	equal(t, "the processes left", p.strayProcesses(), "")
}

func TestFilesStreamThroughACommand(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)
	data := tree.Random(4, 64<<20)
	before := tree.Tree{"in": tree.File(data), "old": {Mode: 0o640, Data: "old"}, "link": tree.Link("old")}
	dir := before.Write(t, t.TempDir())
	input := args{"stdin_file": dir + "/in"}

	equal(t, "stdout", p.exec("cat", input, args{"stdout_file": dir + "/out"}).changed(true).Stdout, "")
	want := tree.Tree{
		"in":   tree.File(data),
		"out":  tree.File(data),
		"old":  {Mode: 0o640, Data: "old"},
		"link": tree.Link("old"),
	}
	want.Expect(t, tree.Read(t, dir))

	// The shell becomes cat, whose redirection closes stdout.
	p.exec(`sh -c 'exec cat >/data/f'`, input).succeeded()
	equal(t, "the file", p.sh("sha256sum </data/f"), fmt.Sprintf("%x  -\n", sha256.Sum256([]byte(data))))
	for range 5 {
		r := p.exec(`sh -c 'head -c 100000 | wc -c; exit 3'`, input).failedWith("non-zero return code")
		equal(t, "the outcome of an early exit", fmt.Sprint(*r.RC, " ", r.Stdout), "3 100000\n")
	}

	toOld := args{"stdout_file": dir + "/link"}
	cut, _ := viaRelay(t, relay.Link{Cut: relay.FIN, CutAfter: 1 << 20})
	p.exec(`sh -c 'echo part; exit 1'`, toOld).failedWith("non-zero return code")
	p.exec(`sh -c 'echo part; exec sleep 300'`, toOld, args{"timeout": 1}).failedWith("timed out")
	p.exec("echo new", toOld, checkMode, args{"creates": "/absent"}).changed(true)
	p.exec("echo new", toOld, args{"creates": "/"}).changed(false)
	equal(t, "the processes left", p.strayProcesses(), "")
	p.exec("cat /data/f", toOld, cut).failedWith("the stream broke")
	want.Expect(t, tree.Read(t, dir))
	p.exec("echo new", toOld).succeeded()
	want["old"] = tree.Node{Mode: 0o640, Data: "new\n"}
	want.Expect(t, tree.Read(t, dir))

	p.exec("cat /data/f", args{"stdout_file": os.DevNull}).succeeded()
	equal(t, "the kind of /dev/null", must(os.Stat(os.DevNull)).Mode().Type(), fs.ModeDevice|fs.ModeCharDevice)
	for option, path := range map[string]string{"stdin_file": dir + "/absent", "stdout_file": dir + "/absent/f"} {
		for _, path := range []string{path, dir} {
			equal(t, "changed", p.exec("touch /data/ran", args{option: path}).failedWith(option, path).Changed, false)
		}
	}
	equal(t, "the files", p.sh("ls /data"), "f\n")
}

var zombies = regexp.MustCompile(`(?m)^.*\) Z .*\n`)

// liveStrayProcesses leaves out zombies: a process whose parent died with it is left to PID 1, a sleep.
func (p pod) liveStrayProcesses() string { return zombies.ReplaceAllString(p.strayProcesses(), "") }

func TestTimeoutStopsTheCommandAndItsChildren(t *testing.T) {
	eachShell(t, "", func(t *testing.T, p pod) {
		bystander := start(t, "k8s_exec", merged(p.ref(), args{"kubeconfig": kubeconfig, "timeout": 600,
			"command": `sh -c 'touch /tmp/begun; until [ -e /tmp/go ]; do sleep 1; done; echo unharmed'`}))
		eventually(t, "the bystander runs", func() bool { return p.sh("ls /tmp") != "" })
		for script, want := range map[string]string{
			`echo so far; sleep 301 & sleep 302`:                         "so far\n",
			`trap '' TERM; echo deaf; env -i sleep 303 & sleep 304`:      "deaf\n",
			`trap 'sleep 1; echo tidied; exit 0' TERM; sleep 305 & wait`: "tidied\n",
			`env -i sleep 306 & echo left behind; exec sleep 307`:        "left behind\n",
		} {
			r := p.argv([]string{"sh", "-c", script}, args{"timeout": 2}).
				failedWith("timed out after 2 s", "It was stopped")
			equal(t, script, fmt.Sprintf("%v %v %q %d", r.RC, r.Changed, r.Stdout, r.TimedOut.Period),
				fmt.Sprintf("<nil> true %q 2", want))
		}
		p.sh("touch /tmp/go")
		equal(t, "the bystander's output", bystander.wait().succeeded().Stdout, "unharmed\n")
		equal(t, "the survivors", p.liveStrayProcesses(), "")
	})
}

func TestACommandThatLeavesABackgroundProcess(t *testing.T) {
	eachShell(t, "", func(t *testing.T, p pod) {
		late := t.TempDir() + "/out"
		var tasks []*task
		for _, options := range []args{
			{"timeout": 3},
			{"chdir": "/", "stdout_file": late},
			merged(webSocketGateway(t, webSocketV5), args{"stdin": "in"}),
		} {
			rc := 0
			if options["stdin"] != nil {
				rc = 3
			}
			script := fmt.Sprint("sh -c 'sleep 900 & (sleep 1; echo late) & echo started; exit ", rc, "'")
			command := args{"kubeconfig": kubeconfig, "command": script}
			tasks = append(tasks, start(t, "k8s_exec", merged(p.ref(), command, options)))
		}
		for i, want := range []string{"0 started\nlate\n", "0 ", "3 started\nlate\n"} {
			r := tasks[i].wait()
			if r.RC == nil {
				t.Fatalf("there is no rc: %s", r.Msg)
			}
			equal(t, "rc and stdout", fmt.Sprint(*r.RC, " ", r.Stdout), want)
			contains(t, "the warnings", r.warnings(), "a background process still holds its output")
		}
		equal(t, "stdout_file", string(must(os.ReadFile(late))), "started\nlate\n")
		programs := regexp.MustCompile(`\(\w+\)`).FindAllString(p.liveStrayProcesses(), -1)
		equal(t, "the survivors", fmt.Sprint(programs), "[(sleep) (sleep) (sleep)]")
		noisy := p.exec(`sh -c 'while echo; do sleep 1; done &'`, args{"timeout": 3}).changed(true)
		contains(t, "the warnings of one that is never quiet", noisy.warnings(), "still holds its output")
	})
}

func TestTimeoutFindsDaemons(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)
	p.exec(`sh -c '(setsid sleep 301 >/dev/null 2>&1 &); setsid env -i sleep 302 & sleep 303'`, args{"timeout": 2}).
		failedWith("It was stopped")
	equal(t, "the survivors", p.liveStrayProcesses(), "")
}

func TestTimeoutSaysWhatItCannotStop(t *testing.T) {
	t.Parallel()
	// Without CAP_KILL, root may not signal another user.
	p := newNamespace(t).startPod("app", "main", idleContainer("securityContext: {capabilities: {drop: [KILL]}}"))
	p.sh("echo other:x:1234:1234::/:/bin/sh >>/etc/passwd; echo other:x:1234: >>/etc/group")
	r := p.exec(`su other -c 'echo so far; sleep 300'`, args{"timeout": 1}).
		failedWith("timed out", "could not be stopped", "another user")
	equal(t, "stdout", r.Stdout, "so far\n")
	contains(t, "the survivors", p.liveStrayProcesses(), "(sleep)")
}

func TestWithoutAShell(t *testing.T) {
	t.Parallel()
	p := newPod(t, "distroless")
	p.exec("sleep 0", args{"timeout": 600, "stdin": "unread"}).changed(true)
	p.exec("sleep 300", args{"timeout": 1}).failedWith("timed out", "could not be stopped", "no sh")
	for _, options := range []args{{"chdir": "/"}, {"env": args{"A": "b"}}} {
		equal(t, "changed", p.exec("sleep 0", options).failedWith("chdir and env need a shell").Changed, false)
	}

	p = newPod(t, busybox)
	p.sh("rm /bin/sh")
	data := tree.Random(5, 8<<20)
	input := args{"stdin_file": writeFile(t, "in", data)}
	r := p.exec("sha256sum", input).succeeded()
	equal(t, "the sum", r.Stdout, fmt.Sprintf("%x  -\n", sha256.Sum256([]byte(data))))
	contains(t, "the warnings", r.warnings(), "unproven")
	// dd closes stdout, and sleep reads nothing. Whether the runtime then sends a status is a matter of luck.
	var tasks []*task
	for _, command := range []string{"dd of=/dev/null", "sleep 1"} {
		options := args{"kubeconfig": kubeconfig, "command": command, "stdin_file": "/dev/zero"}
		tasks = append(tasks, start(t, "k8s_exec", merged(p.ref(), options)))
	}
	for _, task := range tasks {
		equal(t, "rc", task.wait().failedWith("its input").RC, nil)
	}
}

func TestTheContainerKeepsTheTimeoutWhenTheLinkIsLost(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)
	cut, _ := viaRelay(t, relay.Link{Cut: relay.RST, CutAfter: 1 << 20})
	p.exec(`sh -c 'sleep 600 & yes'`, cut, args{"timeout": 5}).failedWith("the stream broke", "The container stops it")
	eventually(t, "nothing survives", func() bool { return p.liveStrayProcesses() == "" })
}

func TestAStoppedTaskStopsAWrappedCommand(t *testing.T) {
	t.Parallel()
	p := newPodWithData(t)
	task := start(t, "k8s_exec", merged(p.ref(), args{"kubeconfig": kubeconfig, "stdin_file": "/dev/zero",
		"command": `sh -c 'touch /data/begun; cat >/dev/null; touch /data/whole'`}))
	eventually(t, "the command runs", func() bool { return p.sh("ls /data") != "" })
	_ = task.cmd.Process.Signal(os.Interrupt)
	task.wait().failedWith("stopped by a signal", "It was stopped")
	eventually(t, "nothing survives", func() bool { return p.liveStrayProcesses() == "" })
	equal(t, "the files", p.sh("ls /data"), "begun\n")
}

func TestUnreadInputTellsASlowCommandFromADeadLink(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	input := writeFile(t, "in", tree.Random(6, 48_000_000))
	options := merged(p.ref(), args{"kubeconfig": kubeconfig, "stdin_file": input})
	silent, _ := viaRelay(t, relay.Link{Cut: relay.Silence, CutAfter: 1 << 20})
	slow := start(t, "k8s_exec", merged(options, args{"command": "sh -c 'sleep 36; wc -c'"}))
	start(t, "k8s_exec", merged(options, silent, args{"command": "wc -c"})).wait().
		failedWith("nothing came for 30s", "a part of its input")
	r := slow.wait().succeeded()
	equal(t, "the output", r.Stdout+r.Stderr, "48000000\n")
}

func TestOutputPastTheLimit(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	for command, options := range map[string]args{
		"cat /dev/zero":                   {"chdir": "/"},
		"dd if=/dev/zero bs=1M count=258": nil,
	} {
		r := p.exec(command, options).failedWith("256 MiB", "stdout_file")
		equal(t, "rc, and the length of stdout", fmt.Sprint(r.RC, len(r.Stdout)), "<nil> 65536")
		equal(t, "the processes left", p.strayProcesses(), "")
	}
	p.exec("cat /dev/zero").failedWith("stdout_file", "still be running")
}
