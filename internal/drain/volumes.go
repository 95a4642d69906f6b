package drain

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
	"ferry.kube/internal/wording"
)

func claimsOf(pod *corev1.Pod) (claims []types.NamespacedName) {
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			claims = append(claims, types.NamespacedName{Namespace: pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName})
		case volume.Ephemeral != nil:
			claims = append(claims, types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name + "-" + volume.Name})
		}
	}
	return claims
}

// detachment is the wait of wait_for_volume_detach. It goes by VolumeAttachments, as a node's status drops a
// volume before the detaching begins.
type detachment struct {
	Node
	volumes map[types.NamespacedName]string // by claim; "" for none
}

// prepare has to come before the eviction, which deletes ephemeral claims.
func (d *detachment) prepare(ctx context.Context, pods []*account) error {
	var claims []types.NamespacedName
	for _, a := range pods {
		claims = append(claims, pick.Where(claimsOf(a.pod), func(claim types.NamespacedName) bool { return d.volumes[claim] == "" })...)
	}
	volumes, err := byKey(claims, func(key types.NamespacedName) (string, error) {
		claim, err := d.API.Claim(ctx, key.Namespace, key.Name)
		switch {
		case apierrors.IsNotFound(err):
			return "", nil
		case err != nil:
			return "", fmt.Errorf("delete_options.wait_for_volume_detach could not read claim %s: %w", key, err)
		default:
			return claim.Spec.VolumeName, nil
		}
	})
	maps.Copy(d.volumes, volumes)
	return err
}

func (d *detachment) look(ctx context.Context, passed []*account) (map[*account]holdup, error) {
	if passed = pick.Where(passed, func(a *account) bool { return len(claimsOf(a.pod)) > 0 }); len(passed) == 0 {
		return nil, nil
	}
	if err := d.prepare(ctx, passed); err != nil { // for a pod that came, or a claim that was bound, since
		return nil, err
	}
	attachments, err := d.API.AttachmentsOn(ctx, d.Name)
	if err != nil {
		return nil, fmt.Errorf("delete_options.wait_for_volume_detach could not list the VolumeAttachments: %w", err)
	}
	staying, err := d.API.PodsOn(ctx, d.Name, "")
	if err != nil {
		return nil, d.unlisted(err)
	}
	holdups := map[*account]holdup{}
	for _, a := range passed {
		for _, claim := range claimsOf(a.pod) {
			volume := d.volumes[claim]
			i := slices.IndexFunc(attachments, func(va kube.Attachment) bool { return va.Spec.Source.PersistentVolumeName == volume })
			// A volume that a pod on the node still uses will never leave.
			if volume == "" || i < 0 || slices.ContainsFunc(staying.Items, func(pod corev1.Pod) bool { return !kube.Finished(&pod) && slices.Contains(claimsOf(&pod), claim) }) {
				continue
			}
			reason := fmt.Sprintf("volume %s of its claim %s is still attached (VolumeAttachment %s)", volume, claim.Name, attachments[i].Metadata.Name)
			holdups[a] = holdup{wasEvicted, wording.Join(": ", reason, attachments[i].Status.DetachError.Message), "Check the storage driver, or " + raiseTimeout}
		}
	}
	return holdups, nil
}
