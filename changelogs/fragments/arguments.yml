---
bugfixes:
  - k8s_cp, k8s_drain, k8s_exec - a dict option that is given as the text of a Python dict, as a template can make it,
    keeps the backslashes, line breaks and control characters of its values. ``None`` is no longer read as a word.
  - k8s_cp, k8s_drain, k8s_exec - a value that is not valid UTF-8 is also refused if it contains the text ``\ufffd``.
  - The connection plugin ``ferry.kube.kubectl`` no longer quotes a wrong value of ``--insecure-skip-tls-verify`` in
    its error, as that value may be a misplaced secret.
