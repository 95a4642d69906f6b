"""The options of the modules' log."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  log_file:
    description:
      - A file on the host that runs the task. The module appends its log to it as JSON lines, and creates it with
        mode 0600. In a pod, V(/proc/1/fd/1) sends the log to C(kubectl logs).
      - The default is E(FERRY_LOG_FILE). The task warns if it cannot write the file.
      - A task with C(no_log) writes nothing.
    type: path
  log_level:
    description:
      - The lowest level for O(log_file) and RV(log). V(debug) adds repeated reads, and V(trace) each entry of a
        copy's plan.
      - The default is E(FERRY_LOG_LEVEL), or else V(info).
    type: str
    choices: [error, warn, info, debug, trace]
seealso:
  - plugin: ferry.kube.full_log
    plugin_type: callback
    description: Adds the result of every task to the same file.
"""
