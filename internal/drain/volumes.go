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
	// attachments has the names of the VolumeAttachments that each volume still had at the last look.
	attachments map[string][]string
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

func (d *detachment) restore(_ context.Context, pods []awaitedPod) error {
	for _, p := range pods {
		for claim, volume := range p.Volumes {
			d.volumes[types.NamespacedName{Namespace: p.Namespace, Name: claim}] = volume
		}
	}
	return nil
}

func (d *detachment) awaited(pods []*account) (list []awaitedPod) {
	for _, a := range pods {
		p := awaitedPodOf(a)
		p.Volumes = map[string]string{}
		for _, claim := range claimsOf(a.pod) {
			if volume := d.volumes[claim]; volume != "" {
				p.Volumes[claim.Name] = volume
			}
		}
		if len(p.Volumes) > 0 {
			list = append(list, p)
		}
	}
	return list
}

func (d *detachment) look(ctx context.Context, passed []*account) (map[*account]holdup, error) {
	if passed = pick.Where(passed, func(a *account) bool { return len(claimsOf(a.pod)) > 0 }); len(passed) == 0 {
		return nil, nil
	}
	if err := d.prepare(ctx, passed); err != nil { // for a pod that came, or a claim that was bound, since
		return nil, err
	}
	staying, err := d.API.PodsOn(ctx, d.Name, "")
	if err != nil {
		return nil, d.unlisted(err)
	}
	// A volume that a pod on the node still uses will never leave.
	isLeaving := func(claim types.NamespacedName) bool {
		inUse := slices.ContainsFunc(staying.Items, func(pod corev1.Pod) bool { return !kube.Finished(&pod) && slices.Contains(claimsOf(&pod), claim) })
		return d.volumes[claim] != "" && !inUse
	}
	var volumes []string
	for _, a := range passed {
		for _, claim := range pick.Where(claimsOf(a.pod), isLeaving) {
			volumes = append(volumes, d.volumes[claim])
		}
	}
	attached, err := d.attached(ctx, volumes)
	if err != nil {
		return nil, fmt.Errorf("delete_options.wait_for_volume_detach could not list the VolumeAttachments: %w", err)
	}
	holdups := map[*account]holdup{}
	for _, a := range passed {
		for _, claim := range pick.Where(claimsOf(a.pod), isLeaving) {
			volume := d.volumes[claim]
			if va, still := attached[volume]; still {
				reason := fmt.Sprintf("volume %s of its claim %s is still attached (VolumeAttachment %s)", volume, claim.Name, va.Metadata.Name)
				holdups[a] = holdup{wasEvicted, wording.Join(": ", reason, va.Status.DetachError.Message), "Check the storage driver, or " + raiseTimeout}
			}
		}
	}
	return holdups, nil
}

// attached returns an attachment for each volume that has one on the node. A cluster can have thousands, so they
// are listed only for a volume that was not looked for before, and from then on read by name.
func (d *detachment) attached(ctx context.Context, volumes []string) (map[string]kube.Attachment, error) {
	var names []string
	for _, volume := range volumes {
		known, lookedFor := d.attachments[volume]
		if !lookedFor {
			names = []string{""} // all
			break
		}
		names = append(names, known...)
	}
	lists, err := byKey(names, func(name string) ([]kube.Attachment, error) { return d.API.AttachmentsOn(ctx, d.Name, name) })
	if err != nil {
		return nil, err
	}
	d.attachments = map[string][]string{}
	for _, volume := range volumes {
		d.attachments[volume] = nil
	}
	attached := map[string]kube.Attachment{}
	for _, va := range slices.Concat(slices.Collect(maps.Values(lists))...) {
		volume := va.Spec.Source.PersistentVolumeName
		attached[volume], d.attachments[volume] = va, append(d.attachments[volume], va.Metadata.Name)
	}
	return attached, nil
}
