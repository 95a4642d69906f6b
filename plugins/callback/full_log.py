# GNU General Public License v3.0 or later; see LICENSE.
"""Logs every task's result, in the format of the modules' own log."""

from __future__ import annotations

DOCUMENTATION = r"""
name: full_log
type: notification
short_description: Log the result of every task as a JSON line
version_added: 0.1.0
author: The ferry.kube maintainers (!UNKNOWN)
description:
  - The callback appends one line when a task, a loop item or a retry ends. The line has the play, task, path, host,
    status, duration and result. The callback runs beside any stdout callback.
  - The modules of ferry.kube write their own records to the same file, with the same field names.
  - For a task with C(no_log), it logs only that the task ran. From other results it leaves out the module's options.
    It hides file content, C(content), C(stdin), C(env), Kubernetes Secrets and keys that are named like a credential.
  - It does log the arguments and the output of a command.
requirements:
  - Enable it with C(ANSIBLE_CALLBACKS_ENABLED=ferry.kube.full_log), or C(callbacks_enabled) in C(ansible.cfg).
options:
  log_file:
    description:
      - The file, which is created with mode 0600. In a pod, V(/proc/1/fd/1) sends the log to C(kubectl logs).
      - One that cannot be written gives a warning.
    type: str
    env:
      - name: FERRY_LOG_FILE
"""

import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from ansible.plugins.callback import CallbackBase

from ansible_collections.ferry.kube.plugins.plugin_utils import compat, logfile
from ansible_collections.ferry.kube.plugins.plugin_utils.redact import PAYLOAD_KEYS, Redactor

if TYPE_CHECKING:
    from ansible.executor.task_result import TaskResult
    from ansible.inventory.host import Host
    from ansible.playbook.play import Play
    from ansible.playbook.task import Task

LEVELS = {"failed": "error", "unreachable": "error", "retry": "warn"}

TASK = "task"
ITEM = "item"
ATTEMPT = "attempt"
# The end of a scope also ends those after it in this list, and restarts their timers.
SCOPES = (TASK, ITEM, ATTEMPT)


@dataclass
class Run:
    """One task on one host."""

    began: dict[str, float] = field(default_factory=lambda: dict.fromkeys(SCOPES, time.monotonic()))
    # A loop's last result repeats those of its items, but comes without their arguments.
    redactor: Redactor = field(default_factory=Redactor)
    no_log: bool | None = None  # of any item or attempt so far

    def end(self, scope: str) -> float:
        now = time.monotonic()
        duration = now - self.began[scope]
        self.began.update(dict.fromkeys(SCOPES[SCOPES.index(scope) :], now))
        return round(duration, 3)


class CallbackModule(CallbackBase):  # type: ignore[misc]  # ansible-core ships no type information
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "ferry.kube.full_log"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self) -> None:
        super().__init__()
        self._path = ""
        self._play = ""
        self._file: logfile.LogFile | None = None
        self._task_names: dict[str, str] = {}
        self._runs: dict[tuple[str, str], Run] = {}

    def v2_playbook_on_play_start(self, play: Play) -> None:
        self._play = play.get_name()
        if self._file:
            return
        self._path = logfile.resolve(self.get_option("log_file"))
        if not self._path:
            self._disable("FERRY_LOG_FILE is not set")
            return
        try:
            self._file = logfile.LogFile(self._path)
        except OSError as error:
            self._fail(error)

    def v2_playbook_on_task_start(self, task: Task, is_conditional: bool = False) -> None:
        self._task_names[compat.task_id(task)] = task.get_name()

    def v2_playbook_on_handler_task_start(self, task: Task) -> None:
        self.v2_playbook_on_task_start(task)

    def v2_runner_on_start(self, host: Host, task: Task) -> None:
        self._runs[host.get_name(), compat.task_id(task)] = Run()

    def v2_runner_on_ok(self, result: TaskResult) -> None:
        self._log(result, TASK, "changed" if result.is_changed() else "ok")

    def v2_runner_on_failed(self, result: TaskResult, ignore_errors: bool = False) -> None:
        self._log(result, TASK, "failed", ignore_errors)

    def v2_runner_on_skipped(self, result: TaskResult) -> None:
        self._log(result, TASK, "skipped")

    def v2_runner_on_unreachable(self, result: TaskResult) -> None:
        self._log(result, TASK, "unreachable", compat.result_task(result).ignore_unreachable is True)

    def v2_runner_item_on_ok(self, result: TaskResult) -> None:
        self._log(result, ITEM, "changed" if result.is_changed() else "ok")

    def v2_runner_item_on_failed(self, result: TaskResult) -> None:
        if result.is_unreachable():
            self._log(result, ITEM, "unreachable", compat.result_task(result).ignore_unreachable is True)
        else:
            self._log(result, ITEM, "failed", compat.result_task(result).ignore_errors is True)

    def v2_runner_item_on_skipped(self, result: TaskResult) -> None:
        self._log(result, ITEM, "skipped")

    def v2_runner_retry(self, result: TaskResult) -> None:
        self._log(result, ATTEMPT, "retry")

    def v2_playbook_on_stats(self, stats: object) -> None:
        self._use_file(logfile.LogFile.flush)

    def _log(self, result: TaskResult, scope: str, status: str, ignored: bool = False) -> None:
        task = compat.result_task(result)
        host = compat.result_host(result).get_name()
        key = (host, compat.task_id(task))
        run = self._runs.pop(key, Run()) if scope == TASK else self._runs.setdefault(key, Run())
        record = {
            "@level": "warn" if ignored else LEVELS.get(status, "info"),
            "@message": f"{scope} ended",
            "@module": "full_log",
            "@timestamp": datetime.now(timezone.utc).astimezone().isoformat("T", "microseconds").replace("+00:00", "Z"),
            "pid": os.getpid(),
            "play": self._play,
            "task_id": compat.task_id(task),
            "action": task.resolved_action or task.action,
            "path": task.get_path(),
            "host": host,
            "status": status,
            "changed": result.is_changed(),
            "duration": run.end(scope),
        }
        if ignored:
            record["ignored"] = True
        self._write(record | self._outcome(result, scope, run))

    def _outcome(self, result: TaskResult, scope: str, run: Run) -> dict[str, Any]:
        task = compat.result_task(result)
        values = compat.result_values(result)
        # A template that was not evaluated counts as true. At the end of a loop, its items decide.
        asked = run.no_log if scope == TASK and run.no_log is not None else task.no_log
        no_log = bool(asked or values.get("_ansible_no_log") or "censored" in values)
        if not run.no_log:
            run.no_log = no_log
        if no_log:
            # Ansible's own censoring keeps warnings and errors, and by now the name has a loop's item filled in.
            name = self._task_names.get(compat.task_id(task), "")
            return {"task": name, "result": {"censored": "the task has no_log"}}
        run.redactor.learn([task.args, task.environment, os.environ])
        # Before Ansible 2.19, nothing tells whether the file of variables was a vault.
        hidden_keys = PAYLOAD_KEYS | {"ansible_facts"} if task.action.endswith("include_vars") else PAYLOAD_KEYS
        outcome = {"task": task.get_name(), "result": run.redactor.clean(values, hidden_keys)}
        if task.delegate_to and "results" not in values:  # a loop's items have their own
            outcome["delegate_to"] = str(task.delegate_to)
        return outcome

    def _write(self, record: dict[str, Any]) -> None:
        line = json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n"
        self._use_file(lambda file: file.append(line.encode(errors="replace")))

    def _use_file(self, use: Callable[[logfile.LogFile], None]) -> None:
        try:
            if self._file:
                use(self._file)
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        self._disable(f"the log file {self._path} (FERRY_LOG_FILE) cannot be written: {error.strerror or error}")

    def _disable(self, why: str) -> None:
        self.disabled = True
        self._display.warning(f"{self.CALLBACK_NAME} is off, as {why}.")
