package main

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/state"
	"ferry.kube/modules/internal/connect"
)

// The choices of the option state.
const (
	stateCordon   = "cordon"
	stateDrain    = "drain"
	stateUncordon = "uncordon"
)

type options struct {
	connect.Connection
	ansible.Logging
	Name              string        `option:"name,required" suggestFor:"node,node_name"`
	State             string        `option:"state" default:"drain" choices:"cordon,drain,uncordon"`
	PodSelectors      []string      `option:"pod_selectors" aliases:"label_selectors"`
	DeleteOptions     deleteOptions `option:"delete_options"`
	UncordonOnFailure bool          `option:"uncordon_on_failure" default:"false"`
	WaitReady         bool          `option:"wait_ready" default:"false"`
	WaitReadyTimeout  int           `option:"wait_ready_timeout" default:"600"`
}

// deleteOptions say which pods may be removed, and how. Times are in seconds.
type deleteOptions struct {
	Force                    bool `option:"force" default:"false"`
	IgnoreDaemonSets         bool `option:"ignore_daemonsets" default:"false"`
	DeleteEmptyDirData       bool `option:"delete_emptydir_data" default:"false"`
	DisableEviction          bool `option:"disable_eviction" default:"false"`
	TerminateGracePeriod     *int `option:"terminate_grace_period" suggestFor:"grace_period"`
	Surge                    bool `option:"surge" default:"false"`
	CriticalLast             bool `option:"critical_last" default:"false"`
	Wait                     bool `option:"wait" default:"true"`
	WaitTimeout              int  `option:"wait_timeout" default:"600" suggestFor:"timeout"`
	WaitSleep                int  `option:"wait_sleep" default:"5"`
	WaitForReplacements      bool `option:"wait_for_replacements" default:"false"`
	WaitForVolumeDetach      bool `option:"wait_for_volume_detach" default:"false"`
	SkipWaitForDeleteTimeout int  `option:"skip_wait_for_delete_timeout" default:"0"`
}

// Suggest implements ansible.Suggester. An uncordon ignores delete_options, and so their wait_timeout.
func (o options) Suggest(unknown string) string {
	if o.State != stateUncordon {
		return ""
	}
	const timeout = "wait_ready_timeout"
	return map[string]string{"wait": "wait_ready", "wait_timeout": timeout, "timeout": timeout}[unknown]
}

// Validate leaves alone what the state ignores, so that module_defaults can serve all three states.
func (o options) Validate() error {
	switch {
	case o.State == stateDrain:
		return o.DeleteOptions.validate()
	case o.State == stateUncordon && o.WaitReadyTimeout < 0:
		return errors.New("wait_ready_timeout must not be negative; 0 waits without limit")
	default:
		return nil
	}
}

func (o deleteOptions) validate() error {
	if o.WaitTimeout < 0 || o.WaitSleep < 0 {
		return errors.New("delete_options.wait_timeout and delete_options.wait_sleep must not be negative; " +
			"a wait_timeout of 0 waits without limit")
	}
	if o.SkipWaitForDeleteTimeout < 0 {
		return errors.New("delete_options.skip_wait_for_delete_timeout must not be negative; 0 skips no pod")
	}
	if name := o.firstThatWaits(); name != "" && !o.Wait {
		return fmt.Errorf("delete_options.%s has to wait, so it cannot go with delete_options.wait: false", name)
	}
	return nil
}

// firstThatWaits names an option that is set and needs wait, or returns "".
func (o deleteOptions) firstThatWaits() string {
	switch {
	case o.Surge:
		return "surge"
	case o.CriticalLast:
		return "critical_last"
	case o.WaitForReplacements:
		return "wait_for_replacements"
	case o.WaitForVolumeDetach:
		return "wait_for_volume_detach"
	default:
		return ""
	}
}

// gracePeriodSeconds takes a negative period for the pod's own, as kubectl does. The API server would make it 1 s.
func (o deleteOptions) gracePeriodSeconds() *int64 {
	if o.TerminateGracePeriod == nil || *o.TerminateGracePeriod < 0 {
		return nil
	}
	return new(int64(*o.TerminateGracePeriod))
}

// drainOptions converts the options for the engine. ownPod is the pod that the task runs in, if any.
func (o options) drainOptions(ownPod types.UID) drain.Options {
	d := o.DeleteOptions
	return drain.Options{
		Selector:          strings.Join(o.PodSelectors, ","),
		Timeout:           ansible.Seconds(d.WaitTimeout),
		UncordonOnFailure: o.UncordonOnFailure,
		Options: state.Options{
			Force:                    d.Force,
			IgnoreDaemonSets:         d.IgnoreDaemonSets,
			DeleteEmptyDirData:       d.DeleteEmptyDirData,
			OwnPod:                   ownPod,
			DisableEviction:          d.DisableEviction,
			GracePeriodSeconds:       d.gracePeriodSeconds(),
			Surge:                    d.Surge,
			CriticalLast:             d.CriticalLast,
			Wait:                     d.Wait,
			WaitForReplacements:      d.WaitForReplacements,
			WaitForVolumeDetach:      d.WaitForVolumeDetach,
			SkipWaitForDeleteTimeout: ansible.Seconds(d.SkipWaitForDeleteTimeout),
			MaxDelay:                 ansible.Seconds(d.WaitSleep),
		},
	}
}
