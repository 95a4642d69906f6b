---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: >-
        The first release has k8s_cp, k8s_exec and k8s_drain, which replace the kubernetes.core modules of those names.
        They need neither kubectl nor the Python Kubernetes client. They need ansible-core 2.16 or later, and Linux or
        macOS on amd64 or arm64.
      major_changes:
        - full_log - this callback plugin adds the result of every task to the modules' log. In an operator, that can
          be the pod's log.
        - k8s_cp - the module copies files and directories of any size in both directions. It skips unchanged files,
          supports check mode and diff mode, resumes after a broken connection, and never leaves half a file. It can
          set modes and owners, and delete and exclude files. With ``helper_image``, it works on images without a shell.
        - k8s_cp, k8s_drain, k8s_exec - a long task shows its progress. The modules write a log without secrets to
          ``log_file``.
        - k8s_cp, k8s_exec - a task can select pods by ``kind/name`` or ``label_selectors``, act on ``all_pods``, and
          ``wait`` for them.
        - k8s_drain - the module evicts pods in parallel, retries an eviction that a PodDisruptionBudget blocks, and
          returns when the pods are gone. It can start the replacement of a single replica first, and wait for
          replacement pods, volumes and a rebooted node. A failure says what blocks each pod.
        - k8s_exec - the module succeeds only on an exit code from the container runtime, detects a dead connection,
          and never runs a command twice. It streams files through stdin and stdout, and has ``argv``, ``chdir``,
          ``env``, ``creates``, ``removes`` and ``timeout``.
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
