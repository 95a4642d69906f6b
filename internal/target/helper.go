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

	"ferry.kube/internal/clock"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// HelperMailbox is where a user of a helper writes something, to keep it from exiting as idle. The kubelet
// makes that file writable for any user, even on a read-only root file system.
const HelperMailbox = corev1.TerminationMessagePathDefault

// ErrNoHelper means that no helper runs, and none was to be added.
var ErrNoHelper = errors.New("no ephemeral container from helper_image is running")

const helperStartLimit = 2 * time.Minute

// nonRoot is the user of distroless images.
const nonRoot = 65532

//go:embed helper.sh
var helperScript string

// Helper is a running ephemeral container that shares another's processes.
type Helper struct {
	Name string
	// Marker is in the mount table of the other container's processes, and of no others: the kubelet binds each
	// container's termination log from a directory of its own. PID 1 would be wrong under shareProcessNamespace.
	Marker string
}

// User is whom a process runs as.
type User struct{ UID, GID int64 }

// Extender adds ephemeral containers. *kube.Client is one.
type Extender interface {
	AddEphemeralContainer(ctx context.Context, pod *corev1.Pod, container corev1.EphemeralContainer) error
}

// Helper returns a running helper for the container, and adds one unless it can reuse one. Without as, it goes
// by what the pod tells of the container's user. With a nil api, it adds none.
func (c Container) Helper(ctx context.Context, api Extender, image string, as *User) (Helper, error) {
	if c.pod == nil {
		return Helper{}, errors.New("helper_image needs the right to get the pod")
	}
	var name string
	for deadline := time.Now().Add(helperStartLimit); ; {
		// Each try reads the pod anew, so a helper whose answer was lost is not added twice.
		pod, err := retry.Get(ctx, isUnavailableOrChanged, func() (*corev1.Pod, error) {
			pod, err := c.pods.Pod(ctx, c.pod.Namespace, c.pod.Name)
			if err != nil {
				return nil, err
			}
			name, err = c.ensureHelper(ctx, api, pod, image, as, name)
			return pod, err
		})
		if err != nil {
			return Helper{}, err
		}
		state := statusOf(pod, name).State
		if state.Running != nil {
			return Helper{Name: name, Marker: fmt.Sprintf("/%s/containers/%s/", pod.UID, c.Name)}, nil
		}
		if err := helperFailure(state, time.Now().After(deadline)); err != nil {
			return Helper{}, fmt.Errorf("the ephemeral container %s, from helper_image %s, %w", name, image, err)
		}
		if !clock.Sleep(ctx, 200*time.Millisecond) {
			return Helper{}, context.Cause(ctx)
		}
	}
}

func isUnavailableOrChanged(err error) bool {
	return kube.IsUnavailable(err) || apierrors.IsConflict(err)
}

// ensureHelper returns the name of the helper to wait for. awaited is that of the last look, if there was one.
func (c Container) ensureHelper(ctx context.Context, api Extender, pod *corev1.Pod, image string, as *User, awaited string) (string, error) {
	helper, exists := chooseHelper(pod, c.Name, image, as)
	switch {
	case exists:
		return helper.Name, nil
	case awaited != "": // it has ended, and another would fare no better
		return awaited, nil
	case api == nil:
		return "", ErrNoHelper
	}
	if err := api.AddEphemeralContainer(ctx, pod, helper); err != nil {
		return "", fmt.Errorf("cannot add an ephemeral container for helper_image: %w", err)
	}
	return helper.Name, nil
}

func helperFailure(state corev1.ContainerState, late bool) error {
	passing := []string{"", "ContainerCreating", "PodInitializing"}
	switch exit, waiting := state.Terminated, state.Waiting; {
	case exit != nil:
		return fmt.Errorf("ended at once, with status %d (%s); the image needs sh and sleep", exit.ExitCode, cmp.Or(exit.Message, exit.Reason))
	case waiting != nil && !slices.Contains(passing, waiting.Reason):
		return fmt.Errorf("cannot start: %s: %s", waiting.Reason, waiting.Message)
	case late:
		return fmt.Errorf("did not start within %v; see the pod's events", helperStartLimit)
	default:
		return nil
	}
}

// chooseHelper returns the latest helper that fits if it has not ended, or else one to add.
func chooseHelper(pod *corev1.Pod, target, image string, as *User) (helper corev1.EphemeralContainer, exists bool) {
	prefix := fmt.Sprintf("ferry-%.4x-", sha256.Sum256([]byte(target+" "+image)))
	// A patch does not add to the end of the list, so only the numbers tell the order.
	var latest corev1.EphemeralContainer
	last := 0
	for _, container := range pod.Spec.EphemeralContainers {
		suffix, ours := strings.CutPrefix(container.Name, prefix)
		if number, _ := strconv.Atoi(suffix); ours && number > last {
			latest, last = container, number
		}
	}
	security := helperSecurity(pod, target, as)
	if last > 0 {
		theirs := cmp.Or(latest.SecurityContext, &corev1.SecurityContext{})
		if as == nil || isID(theirs.RunAsUser, as.UID) && isID(theirs.RunAsGroup, as.GID) {
			if statusOf(pod, latest.Name).State.Terminated == nil {
				return latest, true
			}
			security = theirs // it may know the user better than the pod does
		}
	}
	return corev1.EphemeralContainer{TargetContainerName: target, EphemeralContainerCommon: corev1.EphemeralContainerCommon{
		Name: fmt.Sprint(prefix, last+1), Image: image, Command: []string{"sh", "-c", helperScript, HelperMailbox}, SecurityContext: security,
	}}, false
}

func isID(set *int64, id int64) bool { return set != nil && *set == id }

// helperSecurity copies the container's, so that the helper may do the same, and passes the same admission rules.
func helperSecurity(pod *corev1.Pod, target string, as *User) *corev1.SecurityContext {
	security := cmp.Or(specOf(pod, target).SecurityContext, &corev1.SecurityContext{}).DeepCopy()
	if reported := statusOf(pod, target).User; as == nil && reported != nil && reported.Linux != nil {
		as = &User{reported.Linux.UID, reported.Linux.GID}
	}
	ofPod := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	noRoot := cmp.Or(security.RunAsNonRoot, ofPod.RunAsNonRoot, new(false))
	if as == nil && *noRoot && cmp.Or(security.RunAsUser, ofPod.RunAsUser) == nil { // the helper's image would run as root
		security.RunAsUser, security.RunAsGroup = new(int64(nonRoot)), cmp.Or(security.RunAsGroup, ofPod.RunAsGroup, new(int64(nonRoot)))
	}
	if as != nil {
		security.RunAsUser, security.RunAsGroup = &as.UID, &as.GID
	}
	return security
}
