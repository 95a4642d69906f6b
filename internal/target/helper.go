package target

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// HelperKeepAliveFile is where a user of a helper writes something, to keep it from exiting as idle. The kubelet
// makes that file writable for any user, even on a read-only root file system.
const HelperKeepAliveFile = corev1.TerminationMessagePathDefault

const (
	helperStartTimeout = 2 * time.Minute
	helperPollInterval = 200 * time.Millisecond
)

// nonRootID is the user and group of distroless images.
const nonRootID int64 = 65532

//go:embed helper.sh
var helperScript string

// Helper is a running ephemeral container that shares another's processes.
type Helper struct {
	Name string
	// MountMarker is in the mount table of the other container's processes, and of no others: the kubelet binds each
	// container's termination log from a directory of its own. PID 1 would be wrong under shareProcessNamespace.
	MountMarker string
}

// User is whom a process runs as.
type User struct{ UID, GID int64 }

// EphemeralContainerAdder adds ephemeral containers. *kube.Client is one.
type EphemeralContainerAdder interface {
	AddEphemeralContainer(ctx context.Context, pod *corev1.Pod, container corev1.EphemeralContainer) error
}

// helperSpec is what a helper must be like.
type helperSpec struct {
	target string // the container whose processes it shares
	image  string
	user   *User // nil for what the pod tells of the target's user
}

// Helper returns a running helper for the container, and adds one unless it can reuse one. With a nil user, it goes
// by what the pod tells of the container's user. With a nil adder, it adds none.
func (c Container) Helper(
	ctx context.Context, adder EphemeralContainerAdder, image string, user *User,
) (Helper, error) {
	if c.pod == nil {
		return Helper{}, ErrHelperNeedsPod
	}
	spec := helperSpec{target: c.Name, image: image, user: user}
	var helper Helper
	policy := retry.Policy{Backoff: retry.Constant(helperPollInterval), Timeout: helperStartTimeout}
	err := policy.Poll(ctx, func() (bool, error) {
		// Each attempt reads the pod anew, so a helper is not added twice if a response was lost.
		pod, err := retry.Get(ctx, isUnavailableOrConflict, func() (*corev1.Pod, error) {
			pod, err := c.api.Pod(ctx, c.pod.Namespace, c.pod.Name)
			if err != nil {
				return nil, err
			}
			helper.Name, err = spec.ensure(ctx, adder, pod, helper.Name)
			return pod, err
		})
		if err != nil {
			return false, err
		}
		helper.MountMarker = fmt.Sprintf("/%s/containers/%s/", pod.UID, c.Name)
		state := statusOf(pod, helper.Name).State
		if reason := whyHelperFailed(state); reason != "" {
			return false, &HelperStartError{Name: helper.Name, Image: image, Reason: reason}
		}
		return state.Running != nil, nil
	})
	if errors.Is(err, retry.ErrExhausted) {
		reason := fmt.Sprintf("did not start within %v; see the pod's events", helperStartTimeout)
		return Helper{}, &HelperStartError{Name: helper.Name, Image: image, Reason: reason}
	}
	if err != nil {
		return Helper{}, err
	}
	return helper, nil
}

func isUnavailableOrConflict(err error) bool {
	return kube.IsUnavailable(err) || apierrors.IsConflict(err)
}

// ensure returns the name of the helper to wait for. previous is the name from the last poll, if there was one.
func (s helperSpec) ensure(
	ctx context.Context, adder EphemeralContainerAdder, pod *corev1.Pod, previous string,
) (string, error) {
	helper, exists := s.choose(pod)
	switch {
	case exists:
		return helper.Name, nil
	case previous != "": // it has ended, and another would do the same
		return previous, nil
	case adder == nil:
		return "", ErrNoHelper
	}
	if err := adder.AddEphemeralContainer(ctx, pod, helper); err != nil {
		return "", &AddHelperError{Err: err}
	}
	return helper.Name, nil
}

// startingReasons are those for which a container waits on its normal way to running.
var startingReasons = []string{"", "ContainerCreating", "PodInitializing"}

// whyHelperFailed returns "" for a helper that runs or may yet start.
func whyHelperFailed(state corev1.ContainerState) string {
	if exit := state.Terminated; exit != nil {
		return fmt.Sprintf("ended at once, with status %d (%s); the image needs sh and sleep",
			exit.ExitCode, cmp.Or(exit.Message, exit.Reason))
	}
	if waiting := state.Waiting; waiting != nil && !slices.Contains(startingReasons, waiting.Reason) {
		return fmt.Sprintf("cannot start: %s: %s", waiting.Reason, waiting.Message)
	}
	return ""
}

// choose returns the latest helper that fits if it has not ended, or else one to add.
func (s helperSpec) choose(pod *corev1.Pod) (helper corev1.EphemeralContainer, exists bool) {
	prefix := fmt.Sprintf("ferry-%.4x-", sha256.Sum256([]byte(s.target+" "+s.image)))
	latest, number := latestHelper(pod, prefix)
	security := s.securityContext(pod)
	if number > 0 {
		latestSecurity := cmp.Or(latest.SecurityContext, &corev1.SecurityContext{})
		if s.user == nil || runsAs(latestSecurity, *s.user) {
			if statusOf(pod, latest.Name).State.Terminated == nil {
				return latest, true
			}
			security = latestSecurity // it may know the user better than the pod does
		}
	}
	return corev1.EphemeralContainer{
		TargetContainerName: s.target,
		EphemeralContainerCommon: corev1.EphemeralContainerCommon{
			Name:            fmt.Sprint(prefix, number+1),
			Image:           s.image,
			Command:         []string{"sh", "-c", helperScript, HelperKeepAliveFile},
			SecurityContext: security,
		},
	}, false
}

// latestHelper returns the ephemeral container with the highest number after prefix, or the number 0 if there is none.
// A patch does not add to the end of the list, so only the numbers tell the order.
func latestHelper(pod *corev1.Pod, prefix string) (latest corev1.EphemeralContainer, highest int) {
	for _, container := range pod.Spec.EphemeralContainers {
		suffix, isHelper := strings.CutPrefix(container.Name, prefix)
		number, _ := strconv.Atoi(suffix)
		if isHelper && number > highest {
			latest = container
			highest = number
		}
	}
	return latest, highest
}

func runsAs(security *corev1.SecurityContext, user User) bool {
	if security.RunAsUser == nil || security.RunAsGroup == nil {
		return false
	}
	return *security.RunAsUser == user.UID && *security.RunAsGroup == user.GID
}

// securityContext copies the target's, so that the helper may do the same, and passes the same admission rules.
func (s helperSpec) securityContext(pod *corev1.Pod) *corev1.SecurityContext {
	security := cmp.Or(specOf(pod, s.target).SecurityContext, &corev1.SecurityContext{}).DeepCopy()
	user := s.user
	if reported := statusOf(pod, s.target).User; user == nil && reported != nil && reported.Linux != nil {
		user = &User{UID: reported.Linux.UID, GID: reported.Linux.GID}
	}
	if user != nil {
		security.RunAsUser = &user.UID
		security.RunAsGroup = &user.GID
		return security
	}
	podSecurity := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	forbidsRoot := *cmp.Or(security.RunAsNonRoot, podSecurity.RunAsNonRoot, new(false))
	if forbidsRoot && security.RunAsUser == nil && podSecurity.RunAsUser == nil {
		// The helper's image would run as root.
		security.RunAsUser = new(nonRootID)
		security.RunAsGroup = cmp.Or(security.RunAsGroup, podSecurity.RunAsGroup, new(nonRootID))
	}
	return security
}
