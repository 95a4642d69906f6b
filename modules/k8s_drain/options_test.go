package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain/fake"
)

func TestOptionsThatMakeNoSense(t *testing.T) {
	const (
		negativeWait = "delete_options.wait_timeout and delete_options.wait_sleep must not be negative; " +
			"a wait_timeout of 0 waits without limit"
		negativeSkip = "delete_options.skip_wait_for_delete_timeout must not be negative; 0 skips no pod"
		needsWait    = " has to wait, so it cannot go with delete_options.wait: false"
	)
	for _, c := range []struct {
		options deleteOptions
		want    string
	}{
		{deleteOptions{WaitTimeout: -1}, negativeWait},
		{deleteOptions{WaitSleep: -1}, negativeWait},
		{deleteOptions{SkipWaitForDeleteTimeout: -1}, negativeSkip},
		{deleteOptions{Surge: true}, "delete_options.surge" + needsWait},
		{deleteOptions{WaitForJobs: 1}, "delete_options.wait_for_jobs" + needsWait},
		{deleteOptions{DeleteAfter: 1}, "delete_options.delete_after" + needsWait},
		{deleteOptions{CriticalLast: true}, "delete_options.critical_last" + needsWait},
		{deleteOptions{WaitForReplacements: true}, "delete_options.wait_for_replacements" + needsWait},
		{deleteOptions{WaitForVolumeDetach: true}, "delete_options.wait_for_volume_detach" + needsWait},
	} {
		task := newTask(func(task *testTask) { task.DeleteOptions = c.options })
		expect(t, "a drain", c.want, task.Validate())
		task.State = stateCordon
		expect(t, "a cordon", "<nil>", task.Validate())
	}
}

func TestHugeTimesDoNotOverflow(t *testing.T) {
	task := runDrain(t, fake.NewCluster(fake.Pod("a")), withTimeout(1<<62), withSkipAfter(1<<62))
	expect(t, "the drain", "[a][][][] <nil>", task.lists(), task.err)
}

func TestATerminatingPodIsEvictedOnlyForAShorterGracePeriod(t *testing.T) {
	for grace, want := range map[int]string{-1: "false [] <nil>", 30: "false [] <nil>", 29: "true [a-1] <nil>"} {
		cluster := fake.NewCluster(fake.Pod("a", fake.TerminatingUntil(fake.Epoch)))
		task := runDrain(t, cluster, func(task *testTask) {
			task.DeleteOptions = deleteOptions{Force: true, TerminateGracePeriod: &grace}
		})
		expect(t, fmt.Sprint("grace ", grace), want, task.touched, cluster.Calls.Evictions, task.err)
	}
}

func TestValuesAsUsersTypeThem(t *testing.T) {
	const notALimit = "is neither a whole number from 1, nor a percentage from 1% to 100%"
	for args, want := range map[string]string{
		`"name": "a"`:                       "",
		`"name": "a, b"`:                    "",
		`"name": ["a", 7]`:                  "",
		`"node_selectors": "pool in (a,b)"`: "",
		`"name": "a", "node_selectors": []`: "",

		`"state": "drain"`:                   "missing required arguments: name, or else node_selectors",
		`"name": "a", "node_selectors": "b"`: "parameters are mutually exclusive: name|node_selectors",
		`"name": []`:                         "name must not be empty",
		`"name": ["a", " "]`:                 "name must not be empty",
		`"node_selectors": [""]`:             "node_selectors has an empty item",
		`"node_selectors": "a b"`:            `node_selectors: "a b" is not a selector`,
		`"name": "a", "parallel": 0`:         "parallel must be at least 1",

		`"name": "a", "max_unavailable": 2`:          "",
		`"name": "a", "max_unavailable": 2.0`:        "",
		`"name": "a", "max_unavailable": " 25 %\n"`:  "",
		`"name": "a", "max_unavailable": 0`:          notALimit,
		`"name": "a", "max_unavailable": 0.5`:        notALimit,
		`"name": "a", "max_unavailable": "101%"`:     notALimit,
		`"name": "a", "max_unavailable": true`:       notALimit,
		`"name": "a", "max_unavailable": ""`:         notALimit,
		`"name": "a", "max_unavailable_per": "zone"`: "required by 'max_unavailable_per': max_unavailable",

		`"name": "a", "max_unavailable": 1, "max_unavailable_per": "zone=a"`: "is not the key of a label",
		`"name": "a", "state": "uncordon", "max_unavailable": 0`:             "",
		`"name": "a", "state": "uncordon", "cordon_owner": " "`:              "cordon_owner must not be empty",
		`"name": "a", "cordon_owner": "` + strings.Repeat("x", 254) + `"`:    "254 bytes; the most is 253",

		`"name": "a", "exclude_namespaces": "a, b"`:           "",
		`"name": "a", "exclude_namespaces": "kube-*"`:         "wildcards are not expanded",
		`"name": "a", "exclude_selectors": [""]`:              "exclude_selectors has an empty item",
		`"name": "a", "exclude_selectors": "app in (a,b)"`:    "must be quoted, and be an item of a list",
		`"name": "a", "delete_options": {"delete_after": -1}`: "must not be negative; 0 turns each off",
	} {
		err := ansible.Check[options]([]byte("{" + args + "}"))
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestExcludedPodsStayAndBlockNothing(t *testing.T) {
	labelled := func(labels map[string]string) fake.PodOption { return func(pod *corev1.Pod) { pod.Labels = labels } }
	inMonitoring := func(pod *corev1.Pod) { pod.Namespace = "monitoring" }
	cluster := fake.NewCluster(
		fake.Pod("agent", inMonitoring, fake.OwnedBy("DaemonSet")),
		fake.Pod("cache", labelled(map[string]string{"app": "cache"}), fake.EmptyDir),
		fake.Pod("primary", labelled(map[string]string{"app": "db", "role": "primary"})),
		fake.Pod("standby", labelled(map[string]string{"app": "db"})))
	cluster.OnStart = func() { cluster.AddAfter(time.Second, fake.Pod("late", inMonitoring)) }
	task := runDrain(t, cluster, func(task *testTask) {
		task.exclusions = exclusions{[]string{" monitoring"}, []string{"app=cache", "app=db,role=primary"}}
	})
	expect(t, "the drain", "[standby][agent late cache primary][][] <nil>", task.lists(), task.err)
	expect(t, "the reasons", "exclude_namespaces has its namespace it matches exclude_selectors",
		task.pods("ignored")[0].Reason, task.pods("ignored")[2].Reason)
}

// The limit takes its value for valid, and would allow one node for any other.
func FuzzMaxUnavailable(f *testing.F) {
	for _, seed := range []string{"2", "\uFEFF2.0\r\n", "25 %", "101%", "0", "4294967297"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, ok := parseNumberOrPercentage(text)
		if !ok {
			return
		}
		want, _ := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(ansible.Trim(text), "%")), 64)
		if strings.Contains(text, "%") {
			want = min(want, 100) * 2
		}
		got, err := intstr.GetScaledValueFromIntOrPercent(&value, 200, false)
		if err != nil || got < 1 || float64(got) != want {
			t.Errorf("%q allows %d of 200 nodes; the error is %v", text, got, err)
		}
	})
}
