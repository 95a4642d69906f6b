package main

import (
	"fmt"
	"math"
	"time"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/transfer"
	"ferry.kube/modules/internal/message"
)

var phaseTexts = map[transfer.Phase]string{
	transfer.Connecting: "starting a shell in the container, or in its helper",
	transfer.Comparing:  "comparing the source with the destination",
	transfer.Preparing:  "preparing the destination",
	transfer.Searching:  "looking for blocks that need not be sent",
	transfer.Syncing:    "waiting for the disk",
	transfer.Verifying:  "checking what has arrived",
	transfer.Validating: "running the command of validate",
	transfer.BackingUp:  "backing up the old files",
	transfer.Committing: "putting the copy in place",
	transfer.CleaningUp: "cleaning up",
}

func (w wording) progress(event transfer.Progress) ansible.Progress {
	switch event.Phase {
	case transfer.Transferring:
		return describeTransfer(event.Transferred())
	case transfer.Reconnecting:
		return ansible.Progress{Detail: "reconnecting, as " + w.explain(event.Cause).Error()}
	default:
		return ansible.Progress{Detail: phaseTexts[event.Phase]}
	}
}

func describeTransfer(t transfer.Transferred) ansible.Progress {
	progress := ansible.Progress{
		Detail: fmt.Sprintf("copied %s of %s", message.Bytes(t.Done), message.Bytes(t.Total)),
		Fields: []any{"bytes", t.Done, "total", t.Total},
	}
	if t.Files > 1 {
		progress.Detail += fmt.Sprintf(" in %d files", t.Files)
	}
	if t.Sent == 0 || t.Elapsed <= 0 {
		return progress
	}
	rate := float64(t.Sent) / t.Elapsed.Seconds()
	secondsLeft := math.Ceil(float64(t.Total-t.Done) / rate)
	left := time.Duration(min(secondsLeft, math.MaxInt32)) * time.Second
	progress.Detail += fmt.Sprintf(", %s/s, %v left", message.Bytes(int64(rate)), left)
	progress.Fields = append(progress.Fields, "rate", int64(rate), "left", secondsLeft)
	return progress
}
