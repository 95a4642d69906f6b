package drain

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// allAttachments is the name with which API.AttachmentsOn lists all of a node's VolumeAttachments.
const allAttachments = ""

// detachWait is the followUp of WaitForVolumeDetach. It goes by VolumeAttachments, as a node's status drops a volume
// before the detaching begins.
type detachWait struct {
	node Node
	// volumes has the name of each claim's PersistentVolume, or "" if it has none.
	volumes map[types.NamespacedName]string
	// attachments has the names of the VolumeAttachments that each volume still had at the last check.
	attachments map[string][]string
}

func newDetachWait(node Node) *detachWait {
	return &detachWait{node: node, volumes: map[types.NamespacedName]string{}}
}

// prepare finds the volumes that are not known yet. It has to precede the eviction, which deletes ephemeral claims.
func (w *detachWait) prepare(ctx context.Context, pods []*corev1.Pod) error {
	var unknown []types.NamespacedName
	for _, pod := range pods {
		for _, claim := range state.ClaimsOf(pod) {
			if w.volumes[claim] == "" {
				unknown = append(unknown, claim)
			}
		}
	}
	volumes, err := getAll(unknown, func(name types.NamespacedName) (string, error) {
		claim, err := w.node.API.Claim(ctx, name.Namespace, name.Name)
		if apierrors.IsNotFound(err) {
			return "", nil
		}
		if err != nil {
			return "", featureErrorf(FeatureWaitForVolumeDetach, "could not read claim %s: %w", name, err)
		}
		return claim.Spec.VolumeName, nil
	})
	maps.Copy(w.volumes, volumes)
	return err
}

func (w *detachWait) restore(_ context.Context, entries []state.RecordedPod) error {
	for _, entry := range entries {
		for claim, volume := range entry.Volumes {
			w.volumes[types.NamespacedName{Namespace: entry.Namespace, Name: claim}] = volume
		}
	}
	return nil
}

func (w *detachWait) record(pods []*corev1.Pod) []state.RecordedPod {
	var entries []state.RecordedPod
	for _, pod := range pods {
		entry := state.NewRecordedPod(pod)
		entry.Volumes = map[string]string{}
		for _, claim := range state.ClaimsOf(pod) {
			if volume := w.volumes[claim]; volume != "" {
				entry.Volumes[claim.Name] = volume
			}
		}
		if len(entry.Volumes) > 0 {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (w *detachWait) check(ctx context.Context, pods []*corev1.Pod) (state.Reasons, error) {
	if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return len(state.ClaimsOf(pod)) > 0 }) {
		return nil, nil
	}
	// A pod may have come, or a claim may have been bound, since the last call.
	if err := w.prepare(ctx, pods); err != nil {
		return nil, err
	}
	onNode, err := w.node.listAll(ctx)
	if err != nil {
		return nil, err
	}
	leaving := w.leavingVolumes(pods, onNode.Items)
	attachments, err := w.findAttachments(ctx, leaving)
	if err != nil {
		return nil, featureErrorf(FeatureWaitForVolumeDetach, "could not list the VolumeAttachments: %w", err)
	}
	reasons := state.Reasons{}
	for _, volume := range leaving {
		if attachment, isAttached := attachments[volume.name]; isAttached {
			reasons[volume.pod] = state.VolumeAttached{
				Claim:       volume.claim,
				Volume:      volume.name,
				Attachment:  attachment.Metadata.Name,
				DetachError: attachment.Status.DetachError.Message,
			}
		}
	}
	return reasons, nil
}

// podVolume is a PersistentVolume of an evicted pod.
type podVolume struct {
	name  string
	claim string
	pod   types.UID
}

// leavingVolumes lists the volumes of the evicted pods. It leaves out those that a pod on the node still uses, as they
// will never be detached.
func (w *detachWait) leavingVolumes(evicted []*corev1.Pod, onNode []corev1.Pod) []podVolume {
	inUse := map[types.NamespacedName]bool{}
	for i := range onNode {
		if pod := &onNode[i]; !kube.Finished(pod) {
			for _, claim := range state.ClaimsOf(pod) {
				inUse[claim] = true
			}
		}
	}
	var leaving []podVolume
	for _, pod := range evicted {
		for _, claim := range state.ClaimsOf(pod) {
			if volume := w.volumes[claim]; volume != "" && !inUse[claim] {
				leaving = append(leaving, podVolume{name: volume, claim: claim.Name, pod: pod.UID})
			}
		}
	}
	return leaving
}

// findAttachments returns a VolumeAttachment for each volume that has one on the node, by the volume's name.
func (w *detachWait) findAttachments(ctx context.Context, volumes []podVolume) (map[string]kube.Attachment, error) {
	lists, err := getAll(w.attachmentsToRead(volumes), func(name string) ([]kube.Attachment, error) {
		return w.node.API.AttachmentsOn(ctx, w.node.Name, name)
	})
	if err != nil {
		return nil, err
	}
	w.attachments = map[string][]string{}
	for _, volume := range volumes {
		w.attachments[volume.name] = nil
	}
	found := map[string]kube.Attachment{}
	for _, list := range lists {
		for _, attachment := range list {
			volume := attachment.Spec.Source.PersistentVolumeName
			found[volume] = attachment
			w.attachments[volume] = append(w.attachments[volume], attachment.Metadata.Name)
		}
	}
	return found, nil
}

// attachmentsToRead names the VolumeAttachments of volumes. A cluster can have thousands, so all are listed only for a
// volume that is new since the last check. From then on they are read by name.
func (w *detachWait) attachmentsToRead(volumes []podVolume) []string {
	var names []string
	for _, volume := range volumes {
		known, wasChecked := w.attachments[volume.name]
		if !wasChecked {
			return []string{allAttachments}
		}
		names = append(names, known...)
	}
	return names
}
