package target

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// VolumeAt names what the pod mounts at a mount point of the container, or returns "".
func (c Container) VolumeAt(mountPoint string) string {
	if mountPoint == "/" {
		return "the container's root file system"
	}
	if c.pod == nil {
		return ""
	}
	mounts := specOf(c.pod, c.Name).VolumeMounts
	i := slices.IndexFunc(mounts, func(m corev1.VolumeMount) bool { return path.Join("/", m.MountPath) == mountPoint })
	if i < 0 {
		// The runtime follows links on the way, as from /var/run to /run.
		i = slices.IndexFunc(mounts, func(m corev1.VolumeMount) bool {
			return strings.HasSuffix(path.Clean(m.MountPath), mountPoint)
		})
	}
	if i < 0 {
		return ""
	}
	for _, volume := range c.pod.Spec.Volumes {
		if volume.Name == mounts[i].Name {
			return describeVolume(volume)
		}
	}
	return ""
}

func describeVolume(volume corev1.Volume) string {
	name := "the volume " + volume.Name
	switch {
	case volume.ConfigMap != nil:
		return name + " (ConfigMap " + volume.ConfigMap.Name + ")"
	case volume.Secret != nil:
		return name + " (Secret " + volume.Secret.SecretName + ")"
	case volume.PersistentVolumeClaim != nil:
		return name + " (PersistentVolumeClaim " + volume.PersistentVolumeClaim.ClaimName + ")"
	default:
		return name
	}
}
