---
# For seed_init_container.yml: the init container holds the pod back until /data/seed is there.
apiVersion: v1
kind: Pod
metadata:
  name: seeded
spec:
  initContainers:
    - name: await-seed
      image: busybox
      command: [sh, -c, "until [ -d /data/seed ]; do sleep 1; done"]
      volumeMounts:
        - { name: data, mountPath: /data }
  containers:
    - name: app
      image: busybox
      command: [sh, -c, "cat /data/seed/app.conf && sleep 3600"]
      volumeMounts:
        - { name: data, mountPath: /data }
  volumes:
    - { name: data, emptyDir: {} }
