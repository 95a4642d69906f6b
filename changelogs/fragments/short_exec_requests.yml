---
minor_changes:
  - k8s_cp, k8s_exec - the shell scripts travel in the stream, so an exec request has a shorter URL, and a shorter entry in the audit log.
