---
release_summary: >-
  Pods can now be Ansible hosts, through a connection plugin and an inventory plugin. k8s_cp sends only the changed
  parts of a large file, copies from pod to pod, and reaches PersistentVolumeClaims. k8s_exec shows a command's output
  while it runs. k8s_drain drains several nodes, and forecasts what would hold a drain up. Every option, alias, default
  and result key of 0.1.0 is still there. Several tasks that reported a wrong success now fail, as the bugfixes say.
  The porting guide lists what else an existing playbook can notice.
breaking_changes:
  - k8s_cp - ``delete`` spares files that are named like a backup of this module or of ``ansible.builtin.copy``, such as
    ``app.conf.4711.2026-03-01@14:07:09~``. It does so also in a task without ``backup``. Remove them with ``k8s_exec``.
  - k8s_cp - a source file that is rewritten or touched more than four times a second fails the task, as no whole
    version of it can be proved. Use ``exclude`` for such a file.
  - k8s_cp, k8s_drain, k8s_exec - without ``-v``, the ``log`` of a failure has only the last six warnings and errors,
    with texts of up to 200 bytes. Use ``-v`` for the last 20 records of all levels, as before.
  - k8s_cp, k8s_drain, k8s_exec - many messages are reworded, and common failures end with what to do. Check conditions
    that compare the whole ``msg``. For a pod that cannot be read, ``k8s_cp`` no longer quotes the API server's JSON, so
    test ``status`` or ``reason``. Short messages of kubernetes.core, such as ``Node NAME not found.``, are unchanged,
    and their help is a warning.
