"""The options of the modules' log."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  log_file:
    description:
      - File on the module's host to which the log is appended as it happens, one JSON object a line. It is created
        with mode 0600. In a pod, V(/proc/1/fd/1) sends it to C(kubectl logs).
      - If omitted, E(FERRY_LOG_FILE). A file that cannot be written gives a warning.
      - A task with C(no_log) writes nothing.
    type: path
  log_level:
    description:
      - The least level that O(log_file) and RV(log) get. V(debug) adds repeated reads, and V(trace) each entry of a
        copy's plan.
      - If omitted, E(FERRY_LOG_LEVEL), else V(info).
    type: str
    choices: [error, warn, info, debug, trace]
seealso:
  - plugin: ferry.kube.full_log
    plugin_type: callback
    description: Adds the result of every task to the same file.
"""
