package main

import (
	"cmp"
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
	nodeSelection
	cordonTerms
	exclusions
	State             string        `option:"state" default:"drain" choices:"cordon,drain,uncordon"`
	PodSelectors      []string      `option:"pod_selectors" aliases:"label_selectors"`
	DeleteOptions     deleteOptions `option:"delete_options"`
	Parallel          int           `option:"parallel" default:"1"`
	Preflight         bool          `option:"preflight" default:"false"`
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
	WaitForJobs              int  `option:"wait_for_jobs" default:"0"`
	DeleteAfter              int  `option:"delete_after" default:"0"`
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
	_, selectionErr := o.selection()
	errs := []error{selectionErr, o.validateOwner()}
	if o.State == stateUncordon && o.WaitReadyTimeout < 0 {
		errs = append(errs, errors.New("wait_ready_timeout must not be negative; 0 waits without limit"))
	}
	if o.State != stateUncordon {
		_, limitErr := o.limit()
		errs = append(errs, limitErr)
	}
	if o.State == stateCordon && o.MaxUnavailable != nil {
		errs = append(errs, o.DeleteOptions.validateWait())
	}
	if o.State == stateDrain {
		errs = append(errs, o.DeleteOptions.validate(), o.validateExclusions())
	}
	if o.State == stateDrain && o.Parallel < 1 {
		errs = append(errs, errors.New("parallel must be at least 1"))
	}
	return cmp.Or(errs...)
}

// warnings tells of a time that wait_timeout would cut short.
func (o options) warnings() []string {
	d := o.DeleteOptions
	if o.State != stateDrain || d.WaitTimeout == 0 {
		return nil
	}
	var warnings []string
	warn := func(option string, seconds int, before string) {
		if seconds >= d.WaitTimeout {
			warnings = append(warnings, fmt.Sprintf("delete_options.%s (%d s) is not below wait_timeout (%d s), "+
				"so the drain would time out before it %s. Raise wait_timeout.",
				option, seconds, d.WaitTimeout, before))
		}
	}
	warn("wait_for_jobs", d.WaitForJobs, "evicts a pod that does not finish")
	warn("delete_after", d.DeleteAfter, "deletes a pod")
	if len(warnings) == 0 {
		warn("wait_for_jobs plus delete_after", d.WaitForJobs+d.DeleteAfter, "deletes a pod that does not finish")
	}
	return warnings
}

func (o deleteOptions) validateWait() error {
	if o.WaitTimeout < 0 || o.WaitSleep < 0 {
		return errors.New("delete_options.wait_timeout and delete_options.wait_sleep must not be negative; " +
			"a wait_timeout of 0 waits without limit")
	}
	return nil
}

func (o deleteOptions) validate() error {
	if err := o.validateWait(); err != nil {
		return err
	}
	if o.WaitForJobs < 0 || o.DeleteAfter < 0 {
		return errors.New("delete_options.wait_for_jobs and delete_options.delete_after must not be negative; " +
			"0 turns each off")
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
	case o.WaitForJobs > 0:
		return "wait_for_jobs"
	case o.DeleteAfter > 0:
		return "delete_after"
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

// The next three convert the options for the engine. Validate has checked all that could fail in them.

func (o options) uncordonOptions() drain.UncordonOptions {
	return drain.UncordonOptions{
		Owner:        o.owner(),
		WaitReady:    o.WaitReady,
		ReadyTimeout: ansible.Seconds(o.WaitReadyTimeout),
	}
}

func (o options) cordonOptions() drain.Options {
	maxUnavailable, _ := o.limit()
	return drain.Options{
		Owner:          o.owner(),
		MaxUnavailable: maxUnavailable,
		Timeout:        ansible.Seconds(o.DeleteOptions.WaitTimeout),
		Options:        state.Options{MaxDelay: ansible.Seconds(o.DeleteOptions.WaitSleep)},
	}
}

// drainOptions takes the pod that the task runs in, if any.
func (o options) drainOptions(ownPod types.UID) drain.Options {
	d := o.DeleteOptions
	excludeSelectors, _ := o.excludeSelectors()
	converted := o.cordonOptions()
	converted.Selector = strings.Join(o.PodSelectors, ",")
	converted.Parallel = o.Parallel
	converted.Preflight = o.Preflight
	converted.UncordonOnFailure = o.UncordonOnFailure
	converted.Options = state.Options{
		Force:                    d.Force,
		IgnoreDaemonSets:         d.IgnoreDaemonSets,
		DeleteEmptyDirData:       d.DeleteEmptyDirData,
		OwnPod:                   ownPod,
		ExcludeNamespaces:        ansible.TrimAll(o.ExcludeNamespaces),
		ExcludeSelectors:         excludeSelectors,
		DisableEviction:          d.DisableEviction,
		GracePeriodSeconds:       d.gracePeriodSeconds(),
		Surge:                    d.Surge,
		CriticalLast:             d.CriticalLast,
		WaitForJobs:              ansible.Seconds(d.WaitForJobs),
		DeleteAfter:              ansible.Seconds(d.DeleteAfter),
		Wait:                     d.Wait,
		WaitForReplacements:      d.WaitForReplacements,
		WaitForVolumeDetach:      d.WaitForVolumeDetach,
		SkipWaitForDeleteTimeout: ansible.Seconds(d.SkipWaitForDeleteTimeout),
		MaxDelay:                 ansible.Seconds(d.WaitSleep),
	}
	return converted
}
