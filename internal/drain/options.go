package drain

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/clock"
)

// Options say which pods may be removed, and how. Times are in seconds.
type Options struct {
	Force                    bool `option:"force" default:"false"`
	IgnoreDaemonSets         bool `option:"ignore_daemonsets" default:"false"`
	DeleteEmptyDirData       bool `option:"delete_emptydir_data" default:"false"`
	DisableEviction          bool `option:"disable_eviction" default:"false"`
	TerminateGracePeriod     *int `option:"terminate_grace_period"`
	Surge                    bool `option:"surge" default:"false"`
	CriticalLast             bool `option:"critical_last" default:"false"`
	Wait                     bool `option:"wait" default:"true"`
	WaitTimeout              int  `option:"wait_timeout" default:"600"`
	WaitSleep                int  `option:"wait_sleep" default:"5"`
	WaitForReplacements      bool `option:"wait_for_replacements" default:"false"`
	WaitForVolumeDetach      bool `option:"wait_for_volume_detach" default:"false"`
	SkipWaitForDeleteTimeout int  `option:"skip_wait_for_delete_timeout" default:"0"`
}

// Check refuses options that make no sense.
func (o Options) Check() error {
	if o.WaitTimeout < 0 || o.WaitSleep < 0 {
		return errors.New("delete_options.wait_timeout and delete_options.wait_sleep must not be negative; a wait_timeout of 0 waits without limit")
	}
	if o.SkipWaitForDeleteTimeout < 0 {
		return errors.New("delete_options.skip_wait_for_delete_timeout must not be negative; 0 skips no pod")
	}
	for _, waiting := range []struct {
		name string
		set  bool
	}{{"surge", o.Surge}, {"critical_last", o.CriticalLast}, {"wait_for_replacements", o.WaitForReplacements}, {"wait_for_volume_detach", o.WaitForVolumeDetach}} {
		if waiting.set && !o.Wait {
			return fmt.Errorf("delete_options.%s has to wait, so it cannot go with delete_options.wait: false", waiting.name)
		}
	}
	return nil
}

// grace reads a negative period as kubectl does. The API server would make it one second.
func (o Options) grace() *int64 {
	if o.TerminateGracePeriod == nil || *o.TerminateGracePeriod < 0 {
		return nil
	}
	return new(int64(*o.TerminateGracePeriod))
}

// affects reports whether asking a pod to go changes anything. It may be on its way already.
func (o Options) affects(pod *corev1.Pod) bool {
	grace, granted := o.grace(), pod.DeletionGracePeriodSeconds
	return granted == nil || (grace != nil && *grace < *granted)
}

// skipAt returns when a terminating pod is no longer awaited, or the zero time for never.
func (o Options) skipAt(pod *corev1.Pod) time.Time {
	if o.SkipWaitForDeleteTimeout == 0 || pod.DeletionTimestamp == nil {
		return time.Time{}
	}
	return pod.DeletionTimestamp.Add(clock.Seconds(o.SkipWaitForDeleteTimeout))
}

func (o Options) longestPause() time.Duration { return max(clock.Seconds(o.WaitSleep), firstPause) }
