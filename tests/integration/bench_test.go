//go:build integration

package integration

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd/api"

	"ferry.kube/tests/bench"
	"ferry.kube/tests/relay"
)

// race names a benchmark, and sets it up.
type race struct {
	name  string
	setUp func(testing.TB) bench.Race
}

var withCore = flag.Bool("core", true, "let kubernetes.core take part in benchmarks, which takes most of their time")

const mib = 1 << 20

var rivalRaces = []race{
	{"exec", func(b testing.TB) bench.Race { return nearPod(b).execRace("Run `true`", 1.7) }},
	{"exec-far", func(b testing.TB) bench.Race { return farPod(b).execRace("Run `true`, far", 1.5) }},
	{"file-up", func(b testing.TB) bench.Race {
		return nearPod(b).upload("256 MiB of random bytes, up", 2, randomFile(b, 256*mib))
	}},
	{"file-down", func(b testing.TB) bench.Race {
		return nearPod(b).download("256 MiB of random bytes, down", 1.25, randomFile(b, 256*mib))
	}},
	{"tree-up", func(b testing.TB) bench.Race {
		return nearPod(b).upload("2,000 files, 25 MB, up", 1.3, randomTree(b, 2000))
	}},
	{"tree-down", func(b testing.TB) bench.Race {
		return nearPod(b).download("2,000 files, 25 MB, down", 1, randomTree(b, 2000))
	}},
	{"small-far", func(b testing.TB) bench.Race {
		return farPod(b).upload("A file of 4 KiB, up, far", 0, randomFile(b, 4096))
	}},
	{"there-far", func(b testing.TB) bench.Race {
		return farPod(b).repeat("64 MiB already there, far", 5, randomFile(b, 64*mib))
	}},
	{"text-far", func(b testing.TB) bench.Race {
		return farPod(b).upload("64 MiB of source text, up, far", 2.5, sourceText(b, 64*mib))
	}},
	{"drain", func(b testing.TB) bench.Race { return drainRace(b, "Drain 60 pods", 2, 60, free) }},
	{"drain-only", func(b testing.TB) bench.Race {
		r := drainRace(b, "Drain 60 pods, whose replacements cannot start", 0, 60, pinned)
		r.Tools = r.Tools[:2]
		return r
	}},
	{"drain-budget", func(b testing.TB) bench.Race {
		return drainRace(b, "Drain 6 replicas under `maxUnavailable: 1`", 2, 6, budgeted)
	}},
	{"playbook", func(b testing.TB) bench.Race { return nearPod(b).playbookRace("A playbook of 20 commands", 6) }},
}

var bySizeAndTime = args{"compare": "size_and_time"}

var scaleRaces = []race{
	{"huge-up", func(b testing.TB) bench.Race { return nearPod(b).upload("2.5 GiB, up", 0, randomFile(b, 2560*mib)) }},
	{"huge-down", func(b testing.TB) bench.Race {
		return nearPod(b).download("2.5 GiB, down", 0, randomFile(b, 2560*mib))
	}},
	{"20k-up", func(b testing.TB) bench.Race {
		return nearPod(b).upload("20,000 files, 250 MB, up", 0, randomTree(b, 20_000))
	}},
	{"20k-down", func(b testing.TB) bench.Race {
		return nearPod(b).download("20,000 files, 250 MB, down", 0, randomTree(b, 20_000))
	}},
	{"100k-up", func(b testing.TB) bench.Race {
		return nearPod(b).upload("100,000 files, 1.25 GB, up", 1, randomTree(b, 100_000))
	}},
	{"100k-down", func(b testing.TB) bench.Race {
		return nearPod(b).download("100,000 files, 1.25 GB, down", 1, randomTree(b, 100_000))
	}},
	{"100k-again-up", func(b testing.TB) bench.Race {
		return nearPod(b).repeat("100,000 files already there, up", 4, randomTree(b, 100_000))
	}},
	{"100k-again-down", func(b testing.TB) bench.Race {
		return nearPod(b).repeatDownload("100,000 files already there, down", 4, randomTree(b, 100_000))
	}},
	{"100k-times-up", func(b testing.TB) bench.Race {
		return nearPod(b).repeat("The same with `size_and_time`, up", 4, randomTree(b, 100_000), bySizeAndTime)
	}},
	{"100k-times-down", func(b testing.TB) bench.Race {
		source := randomTree(b, 100_000)
		return nearPod(b).repeatDownload("The same with `size_and_time`, down", 4, source, bySizeAndTime)
	}},
	{"full-node", func(b testing.TB) bench.Race { return drainRace(b, "Drain 100 pods", 0, 100, free) }},
	{"fan-exec", func(b testing.TB) bench.Race { return newPodGroup(b, 50).execRace("Run a command in 50 pods") }},
	{"fan-up", func(b testing.TB) bench.Race {
		return newPodGroup(b, 50).upload("16 MiB up to 50 pods", randomFile(b, 16*mib))
	}},
}

// BenchmarkRivals draws its chart only when all of its races have run.
func BenchmarkRivals(b *testing.B) {
	rows := runRaces(b, rivalRaces, func(r *bench.Race) { limit(r, bench.Core, 3) })
	if chart := os.Getenv("FERRY_TEST_CHART"); chart != "" && *withCore && len(rows) == len(rivalRaces) {
		if err := os.WriteFile(chart, []byte(bench.Chart(rows)), 0o644); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkScale(b *testing.B) {
	runRaces(b, scaleRaces, func(r *bench.Race) {
		r.Runs = 3
		r.SkipWarmUp = true
		r.Tools = r.Tools[:2]
		limit(r, bench.Kubectl, 1) // it is our own growth that these races are about
	})
}

func limit(r *bench.Race, tool string, runs int) {
	for i := range r.Tools {
		if r.Tools[i].Name == tool {
			r.Tools[i].MaxRuns = runs
		}
	}
}

func runRaces(b *testing.B, races []race, adjust func(*bench.Race)) (rows []bench.Row) {
	needsThrowaway(b)
	for _, race := range races {
		b.Run(race.name, func(b *testing.B) {
			r := race.setUp(b)
			adjust(&r)
			if !*withCore {
				r.Tools = slices.DeleteFunc(r.Tools, func(tool bench.Tool) bool { return tool.Name == bench.Core })
			}
			rows = append(rows, r.Execute(b))
			b.Log("\n" + bench.Times(rows[len(rows)-1:]))
			b.ReportMetric(0, "ns/op") // that would be the time of the whole race
		})
	}
	if len(rows) > 0 {
		fmt.Printf("\n%s\n%s\n", bench.Times(rows), bench.Profile(rows))
	}
	return rows
}

// toolRunner runs and measures the tools that are compared.
type toolRunner struct {
	t          testing.TB
	kubeconfig string
	home       string       // kubectl caches there what it has discovered
	link       *relay.Relay // nil for a near one
}

func newToolRunner(t testing.TB) toolRunner { return toolRunner{t, kubeconfig, t.TempDir(), nil} }

// podRunner runs the tools against one pod.
type podRunner struct {
	toolRunner
	pod  pod
	runs int
}

func nearPod(t testing.TB) podRunner { return podRunner{newToolRunner(t), newPod(t, busybox), 7} }

func farPod(t testing.TB) podRunner {
	return podRunner{farToolRunner(t), newPod(t, busybox), 5}
}

var farLink = relay.Link{RoundTrip: 40 * time.Millisecond, BytesPerSecond: 100e6 / 8}

func farToolRunner(t testing.TB) toolRunner {
	k := newToolRunner(t)
	_, k.link = viaRelay(t, farLink)
	viaLink := editedKubeconfig(func(c *api.Cluster, _ *api.AuthInfo) { c.Server = "https://" + k.link.Address })
	k.kubeconfig = writeFile(t, "kubeconfig", viaLink)
	return k
}

func (k toolRunner) measure(limit time.Duration, argv ...string) (bench.Run, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "HOME="+k.home, "KUBECONFIG="+k.kubeconfig)
	if k.link == nil {
		return bench.Measure(cmd, limit)
	}
	before := k.link.Carried()
	run, err := bench.Measure(cmd, limit)
	run.Carried = k.link.Carried() - before
	return run, err
}

func (k toolRunner) kubectl(arguments ...string) (bench.Run, error) {
	return k.measure(10*time.Minute, append([]string{"kubectl"}, arguments...)...)
}

func (k toolRunner) ours(module string, options ...args) (bench.Run, error) {
	file := writeFile(k.t, "args", string(must(json.Marshal(merged(options...)))))
	return k.measure(10*time.Minute, executable(module), file)
}

// core runs a module of kubernetes.core as ours are run: without Ansible around it.
func (k toolRunner) core(module string, options ...args) (bench.Run, error) {
	file := writeFile(k.t, "args", string(must(json.Marshal(args{"ANSIBLE_MODULE_ARGS": merged(options...)}))))
	return k.measure(time.Minute, "python", "-m", "ansible_collections.kubernetes.core.plugins.modules."+module, file)
}

func (r podRunner) execRace(work string, target float64) bench.Race {
	options := merged(r.pod.ref(), args{"command": "true"})
	return bench.Race{Work: work, Target: target, Runs: 21, Tools: []bench.Tool{
		{Name: bench.Ours, RunOnce: func() (bench.Run, error) { return r.ours("k8s_exec", options) }},
		{Name: bench.Kubectl, RunOnce: func() (bench.Run, error) {
			return r.kubectl("exec", "--namespace", r.pod.name, r.pod.pod, "--", "true")
		}},
		{Name: bench.Core, RunOnce: func() (bench.Run, error) { return r.core("k8s_exec", options) }},
		// With the container named, the pod is not read.
		{Name: bench.Bare, RunOnce: func() (bench.Run, error) {
			return r.ours("k8s_exec", options, args{"container": r.pod.container})
		}},
	}}
}

func (r podRunner) playbookRace(work string, target float64) bench.Race {
	const tasks = 20
	tool := func(name string) bench.Tool {
		task := fmt.Sprintf(`{%s.k8s_exec: {namespace: %s, pod: %s, command: "sh -c 'echo >>/tmp/ran'"}},`,
			name, r.pod.name, r.pod.pod)
		playbook := writeFile(r.t, "playbook.yml", fmt.Sprintf(
			`[{hosts: localhost, gather_facts: false, vars: {ansible_python_interpreter: %q}, tasks: [%s]}]`,
			must(exec.LookPath("python")), strings.Repeat(task, tasks)))
		return bench.Tool{Name: name, RunOnce: func() (bench.Run, error) {
			run, err := r.measure(5*time.Minute, "ansible-playbook", playbook)
			return run, checkOutcome(err, r.pod.sh("cat /tmp/ran; rm /tmp/ran"), strings.Repeat("\n", tasks))
		}}
	}
	return bench.Race{Work: work, Target: target, Runs: 3, Tools: []bench.Tool{tool(bench.Ours), tool(bench.Core)}}
}

func checkOutcome(err error, got, want string) error {
	if err == nil && got != want {
		return fmt.Errorf("the outcome is %.200q, want %.200q", got, want)
	}
	return err
}

// podGroup is many pods, which kubectl serves as a shell's loop would: as many at a time as our default.
type podGroup struct {
	toolRunner
	namespace namespace
	pods      []string
}

func newPodGroup(t testing.TB, size int) podGroup {
	n := newNamespace(t)
	n.deployOn(sharedNode(t), app{name: "fleet", replicas: size})
	return podGroup{newToolRunner(t), n, n.awaitReadyPods("app=fleet", size)}
}

func (f podGroup) race(work, module string, options args, kubectl []string, outcome, want string) bench.Race {
	checked := func(run bench.Run, err error) (bench.Run, error) {
		for _, name := range f.pods {
			err = checkOutcome(err, pod{f.namespace, name, "main"}.sh(outcome+"; rm -f /tmp/f"), want)
		}
		return run, err
	}
	names := writeFile(f.t, "pods", strings.Join(f.pods, "\n"))
	return bench.Race{Work: work, Tools: []bench.Tool{
		{Name: bench.Ours, RunOnce: func() (bench.Run, error) {
			return checked(f.ours(module, args{"namespace": f.namespace.name, "pod": "deploy/fleet"}, allPods, options))
		}},
		{Name: bench.Kubectl, RunOnce: func() (bench.Run, error) {
			loop := []string{
				"xargs", "--arg-file", names, "--max-procs", "10", "-I", "POD",
				"kubectl", "--namespace", f.namespace.name,
			}
			return checked(f.measure(10*time.Minute, append(loop, kubectl...)...))
		}},
	}}
}

func (f podGroup) execRace(work string) bench.Race {
	return f.race(work, "k8s_exec", args{"command": "touch /tmp/f"},
		[]string{"exec", "POD", "--", "touch", "/tmp/f"}, "echo /tmp/*", "/tmp/f\n")
}

func (f podGroup) upload(work, source string) bench.Race {
	return f.race(work, "k8s_cp", up(source, "/tmp/f"), []string{"cp", source, "POD:/tmp/f"},
		"cd /tmp; "+fingerprint("f"), localFingerprint(filepath.Split(source)))
}
