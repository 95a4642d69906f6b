package fake

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ferry.kube/internal/kube"
)

// Epoch is when synctest's clock starts.
var Epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Node returns a node that is Ready, and has room for 110 pods.
func Node(name string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	node.Labels = map[string]string{corev1.LabelHostname: name}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	node.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")}
	return node
}

// OwnedCordonManager is the field manager of a cordon with an owner. It is a stored format, so later releases must go
// on reading this text.
const OwnedCordonManager = "ferry.kube/cordon-owner"

// CordonedBy returns the managed fields of whoever has cordoned a node.
func CordonedBy(manager string) metav1.ManagedFieldsEntry {
	fields := metav1.NewFieldsV1(`{"f:spec":{"f:unschedulable":{}}}`)
	return metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: fields}
}

// PodOption changes a pod that is being built.
type PodOption func(*corev1.Pod)

// Pod returns a pod in the namespace "ns". Its UID is its name followed by "-1".
func Pod(name string, options ...PodOption) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(name + "-1")}}
	for _, apply := range options {
		apply(pod)
	}
	return pod
}

// Pods returns count pods, named p0, p1 and so on.
func Pods(count int) []*corev1.Pod {
	pods := make([]*corev1.Pod, count)
	for i := range pods {
		pods[i] = Pod(fmt.Sprint("p", i))
	}
	return pods
}

// Items returns pods as a list has them.
func Items(pods ...*corev1.Pod) []corev1.Pod {
	items := make([]corev1.Pod, len(pods))
	for i, pod := range pods {
		items[i] = *pod
	}
	return items
}

// Mirror makes a pod the mirror of a static one.
func Mirror(pod *corev1.Pod) { pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: ""} }

// Finished makes a pod have succeeded.
func Finished(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded }

// Critical gives a pod the priority of system-cluster-critical.
func Critical(pod *corev1.Pod) { pod.Spec.Priority = new(int32(2_000_000_000)) }

// OnOtherNode keeps a pod out of the node's lists and watches.
func OnOtherNode(pod *corev1.Pod) { pod.Spec.NodeName = otherNode }

// Ready makes a pod ready.
func Ready(pod *corev1.Pod) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
}

// ToleratesCordon lets a pod land on a cordoned node.
func ToleratesCordon(pod *corev1.Pod) {
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
}

// EmptyDir gives a pod local storage.
func EmptyDir(pod *corev1.Pod) {
	pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
}

// WithClaim gives a pod the claim "data".
func WithClaim(pod *corev1.Pod) {
	claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}
	pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
}

// OwnedBy adds an owner that is no controller.
func OwnedBy(kind string) PodOption {
	return func(pod *corev1.Pod) {
		pod.OwnerReferences = append(pod.OwnerReferences, metav1.OwnerReference{Kind: kind})
	}
}

// ControlledBy gives a pod its controller.
func ControlledBy(kind, name string) PodOption {
	return func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: kind, Name: name, UID: types.UID(name), Controller: new(true)},
		}
	}
}

// OfDeployment makes a pod belong to one revision of a Deployment.
func OfDeployment(name, templateHash string) PodOption {
	return func(pod *corev1.Pod) {
		ControlledBy("ReplicaSet", name+"-"+templateHash)(pod)
		pod.Labels = map[string]string{"pod-template-hash": templateHash}
	}
}

// TerminatingUntil gives a pod a grace period of 30 s that ends at a time.
func TerminatingUntil(end time.Time) PodOption {
	return func(pod *corev1.Pod) {
		pod.DeletionTimestamp = &metav1.Time{Time: end}
		pod.DeletionGracePeriodSeconds = new(int64(30))
	}
}

// Deployment returns the Deployment "web", with one replica, the default strategy and a finished rollout.
func Deployment() *kube.Workload {
	deployment := &kube.Workload{Metadata: metav1.ObjectMeta{Name: "web", Generation: 3}}
	deployment.Spec.Replicas = 1
	deployment.Spec.Strategy.Type = "RollingUpdate"
	deployment.Spec.Strategy.RollingUpdate.MaxSurge = intstr.Parse("25%")
	deployment.Spec.Strategy.RollingUpdate.MaxUnavailable = intstr.Parse("25%")
	deployment.Status.ObservedGeneration = 3
	deployment.Status.Replicas = 1
	deployment.Status.UpdatedReplicas = 1
	deployment.Status.AvailableReplicas = 1
	return deployment
}

// Budget returns the disruption budget "b", which selects all pods.
func Budget(healthy, needed, total int32) policyv1.PodDisruptionBudget {
	return policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "b"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
		Status: policyv1.PodDisruptionBudgetStatus{
			CurrentHealthy:     healthy,
			DesiredHealthy:     needed,
			ExpectedPods:       total,
			DisruptionsAllowed: max(healthy-needed, 0),
		},
	}
}

// Status returns an error as the API server sends it.
func Status(code int32, message string, causes ...metav1.StatusCause) error {
	reasons := map[int32]metav1.StatusReason{
		http.StatusForbidden: metav1.StatusReasonForbidden,
		http.StatusNotFound:  metav1.StatusReasonNotFound,
		http.StatusConflict:  metav1.StatusReasonConflict,
	}
	details := &metav1.StatusDetails{Causes: causes}
	return &apierrors.StatusError{
		ErrStatus: metav1.Status{Code: code, Reason: reasons[code], Message: message, Details: details},
	}
}

var (
	// ErrBudget is the refusal of an eviction by the disruption budget "b".
	ErrBudget = Status(http.StatusTooManyRequests, "Cannot evict pod as it would violate the pod's disruption budget.",
		metav1.StatusCause{
			Type:    policyv1.DisruptionBudgetCause,
			Message: "The disruption budget b needs 2 healthy pods and has 2 currently",
		})
	// ErrForbidden is the refusal of a request by RBAC.
	ErrForbidden = Status(http.StatusForbidden, "denied")
	// ErrUnavailable is the response of an API server that is restarting.
	ErrUnavailable = Status(http.StatusServiceUnavailable, "restarting")
	// ErrCut is a connection that broke before the response came.
	ErrCut = errors.New("cut")
	// ErrDial is a connection that was refused.
	ErrDial error = &net.OpError{Op: "dial", Err: errors.New("refused")}
)

// RecordVersion1 is the node's record for the pod web-a, which is ready, has a claim, and belongs to revision v1 of
// the Deployment web. It is a stored format, so later releases must go on reading this text.
const RecordVersion1 = `{"version":1,"cordon":"2000-01-01T00:00:00Z","pods":[` +
	`{"namespace":"ns","name":"web-a","uid":"web-a-1","selector":"pod-template-hash=v1",` +
	`"volumes":{"data":"pv-data"}},` +
	`{"namespace":"ns","name":"web-a","uid":"web-a-1","selector":"pod-template-hash=v1",` +
	`"workload":{"apiVersion":"apps/v1","kind":"Deployment","name":"web","ready":1}}]}`
