package target

import "errors"

// Progress says what a wait is still for.
type Progress struct {
	// NoPods says why there is no pod to choose, if there is none.
	NoPods error
	// Unusable lists the chosen containers that cannot be used yet.
	Unusable []UnusableContainer
	// Desired is 0 unless a workload should have more pods than were Found.
	Found, Desired int
}

// UnusableContainer is a container that a wait is for.
type UnusableContainer struct {
	Pod, Name string
	Reason    error
}

func (c choice) progress() Progress {
	progress := Progress{NoPods: c.noPods, Found: len(c.candidates), Desired: c.desired}
	for _, chosen := range c.candidates {
		if !chosen.hasProblem() {
			continue
		}
		unusable := UnusableContainer{Pod: chosen.pod.Name, Name: chosen.container, Reason: chosen.problem}
		if why := chosen.whyNotRunning(); why != "" {
			unusable.Reason = errors.New(why)
		}
		progress.Unusable = append(progress.Unusable, unusable)
	}
	return progress
}
