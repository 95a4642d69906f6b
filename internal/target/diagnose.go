package target

import (
	"context"
	"regexp"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/kube"
)

// The reads in this file only explain a failure. So none is retried, and one that fails or is forbidden tells nothing.
const diagnosisTimeout = 3 * time.Second

// suggestedKinds are in the order in which an object is preferred, if several have the name.
var suggestedKinds = []Kind{KindPod, KindDeployment, KindStatefulSet, KindDaemonSet, KindJob, KindService, KindClaim}

func scopeOf(api API, namespace string) Scope {
	return Scope{Namespace: namespace, Cluster: api.Cluster()}
}

// diagnoseNoPods adds to an error about missing pods what else the cluster tells. It returns any other error as it is.
func (f Finder) diagnoseNoPods(ctx context.Context, err error) error {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	if apierrors.IsNotFound(err) {
		return newNotFoundError(ctx, f.API, f.Namespace, f.Reference, err)
	}
	// A list in a namespace that does not exist is empty, and no error.
	noPods, ok := err.(*NoPodsError) //nolint:errorlint // choose returns it as it is
	if !ok || noPods.Reference.Kind != "" || noPods.Ended != "" {
		return err
	}
	diagnosed := *noPods // a progress report may still be reading the original
	diagnosed.Scope.IsMissing = isNamespaceMissing(ctx, f.API, f.Namespace)
	return &diagnosed
}

func newNotFoundError(ctx context.Context, api API, namespace string, ref Reference, cause error) *NotFoundError {
	err := &NotFoundError{Scope: scopeOf(api, namespace), Err: cause}
	err.Scope.IsMissing = isNamespaceMissing(ctx, api, namespace)
	if !err.Scope.IsMissing {
		err.SameName = findSameName(ctx, api, namespace, ref)
	}
	return err
}

func isNamespaceMissing(ctx context.Context, api API, namespace string) bool {
	_, err := api.Namespace(ctx, namespace)
	return apierrors.IsNotFound(err)
}

// findSameName returns an object of another kind that has the reference's name, or the zero value.
func findSameName(ctx context.Context, api API, namespace string, ref Reference) Reference {
	exists := make([]bool, len(suggestedKinds))
	var reads sync.WaitGroup
	for i, kind := range suggestedKinds {
		if kind == ref.Kind {
			continue
		}
		reads.Go(func() {
			defer utilruntime.HandleCrash()
			_, err := api.Workload(ctx, kind.group(), kind.resource(), namespace, ref.Name)
			exists[i] = err == nil
		})
	}
	reads.Wait()
	for i, kind := range suggestedKinds {
		if exists[i] {
			return Reference{Kind: kind, Name: ref.Name}
		}
	}
	return Reference{}
}

// containerDown matches what the kubelet and the runtimes say of a container that does not run.
var containerDown = regexp.MustCompile(
	`container not found \("([^"]*)"\)|container is in \w+ state|cannot exec in a stopped|not created or running`)

// SaysNotRunning reports whether an exec request was refused because its container does not run.
func SaysNotRunning(refusal error) bool { return containerDown.MatchString(refusal.Error()) }

// Diagnose explains an exec request that has started nothing. If that was refused because the pod or the container is
// missing or does not run, it returns a *NotFoundError, *NoContainerError or *NotRunningError. Otherwise it returns
// refusal.
func (c Container) Diagnose(ctx context.Context, refusal error) error {
	if c.Claim != nil {
		return refusal
	}
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	status, _ := kube.StatusOf(refusal)
	if apierrors.IsNotFound(refusal) && status.Details != nil && status.Details.Name == c.Pod {
		return newNotFoundError(ctx, c.api, c.Namespace, Reference{Kind: KindPod, Name: c.Pod}, refusal)
	}
	down := containerDown.FindStringSubmatch(refusal.Error())
	isAboutAnother := down != nil && down[1] != "" && c.Name != "" && down[1] != c.Name // such as a helper
	if isAboutAnother || (down == nil && !apierrors.IsBadRequest(refusal)) {
		return refusal
	}
	pod, err := c.api.Pod(ctx, c.Namespace, c.Pod)
	if err != nil {
		return refusal
	}
	chosen := ForExec.chooseContainer(pod, c.Name)
	switch {
	case chosen.hasProblem():
		return chosen.problem
	case down != nil: // the pod's status lags
		why := "it has just stopped or restarted" + lastExit(statusOf(pod, chosen.container))
		return &NotRunningError{Container: chosen.container, Why: why, HasExited: true}
	default:
		return refusal
	}
}
