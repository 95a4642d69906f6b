---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: >-
        k8s_cp, k8s_exec and k8s_drain, to use in place of kubernetes.core's modules of those names, without kubectl or the
        Python Kubernetes client. They need ansible-core 2.16 or later, and Linux or macOS on amd64 or arm64.
      major_changes:
        - full_log - this callback plugin adds every task's result to the modules' log, which in an operator can be the pod's.
        - k8s_cp - copies files and trees of any size in both directions. It sends only what differs, supports check and diff
          mode, resumes after a cut link, and never leaves half a file. It can set modes and owners, delete and exclude, and
          with ``helper_image`` reaches images without a shell.
        - k8s_cp, k8s_drain, k8s_exec - show the progress of long work, and write a log without secrets to ``log_file``.
        - k8s_cp, k8s_exec - find their pods by ``kind/name`` or ``label_selectors``, act on ``all_pods``, and ``wait`` for them.
        - k8s_drain - evicts side by side, retries what a disruption budget holds, and returns when the pods are gone. It can
          start a single replica's replacement first, and wait for replacements, volumes and a rebooted node. A failure says
          what holds each pod.
        - k8s_exec - succeeds only on the runtime's exit code, notices a dead link, and never runs a command twice. It streams
          files through stdin and stdout, and has ``argv``, ``chdir``, ``env``, ``creates``, ``removes`` and ``timeout``.
    modules:
      - name: k8s_cp
        description: Copy files and directories to and from a pod.
        namespace: ""
      - name: k8s_drain
        description: Cordon, drain or uncordon a node.
        namespace: ""
      - name: k8s_exec
        description: Run a command in a pod.
        namespace: ""
    plugins:
      callback:
        - name: full_log
          description: Log the result of every task as a JSON line.
          namespace: null
    release_date: "2026-12-26"
