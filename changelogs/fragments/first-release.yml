---
release_summary: >-
  k8s_cp, k8s_exec and k8s_drain, to use in place of kubernetes.core's modules of those names, without kubectl or the
  Python Kubernetes client.
major_changes:
  - k8s_cp - copies files and trees of any size in both directions; sends only what differs, supports check and diff
    mode, resumes after a cut link, and never leaves half a file.
  - k8s_cp - has the options ``mode``, ``directory_mode``, ``owner``, ``group``, ``force``, ``delete``, ``exclude``,
    ``follow``, ``content_is_b64``, ``verify`` and ``compress``, and with ``helper_image`` reaches images without a shell.
  - k8s_exec - succeeds only on the runtime's exit code, notices a dead link, and never runs a command twice.
  - k8s_exec - has the options ``argv``, ``stdin``, ``stdin_add_newline``, ``stdin_file``, ``stdout_file``, ``chdir``,
    ``env``, ``creates``, ``removes``, ``timeout`` and ``strip_empty_ends``. Output past 256 MiB needs ``stdout_file``.
  - k8s_cp, k8s_exec - find their pods by ``kind/name`` or ``label_selectors``, act on ``all_pods``, and ``wait`` for them.
  - k8s_drain - evicts side by side, retries what a disruption budget holds, and returns when the pods are gone. A
    failure says what holds each pod, and the result lists them under ``evicted``, ``ignored``, ``remaining`` and ``returned``.
  - k8s_drain - has ``uncordon_on_failure`` and ``wait_ready``, and the ``delete_options`` ``surge``, ``critical_last``,
    ``wait_for_replacements``, ``wait_for_volume_detach`` and ``skip_wait_for_delete_timeout``.
  - k8s_cp, k8s_drain, k8s_exec - show the progress of long work, and append their log to ``log_file`` or
    ``FERRY_LOG_FILE`` at ``log_level``. The result has ``log`` on failure, with ``-vvv`` and with ``ANSIBLE_DEBUG_LOGS``.
  - full_log - this callback plugin adds every task's result to that file, which in an operator can be the pod's log.
