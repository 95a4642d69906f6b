"""The plugins under the installed ansible-core, as it is and without its private names. No cluster is needed."""

import json
import os
import platform
import shutil
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from ansible.executor.task_queue_manager import FinalQueue

from plugins.plugin_utils import compat, progress
from plugins.plugin_utils.cache import go_platform

ROOT = Path(__file__).resolve().parents[2]

PLAYBOOK = """
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Greet
      ferry.kube.k8s_exec: {}
"""
# Takes the place of the Go executable. It reports progress once, and returns what the action plugin gave it.
EXECUTABLE = """#!/usr/bin/env python3
import json, os, sys, time
task = json.load(open(sys.argv[1]))["_ansible_ferry_kube"]
with open(task["progress_file"], "a") as file:
    print(json.dumps({"duration": 4, "detail": "still running"}), file=file)
time.sleep(1)
print(json.dumps({"changed": True, "task_id": task["task_id"], "log_file": os.environ["FERRY_LOG_FILE"]}))
"""
# Ansible imports a callback plugin before it runs a task, so this file can change ansible-core for one run.
LATER_VERSION = """
import sys
from ansible.executor.task_queue_manager import FinalQueue
from ansible.executor.task_result import TaskResult
from ansible.plugins.callback import CallbackBase

send = FinalQueue.send_display

def send_all_but_progress(self, method, *args, **kwargs):
    if "progress:" in str(args):
        raise RuntimeError("this version takes no such call")
    send(self, method, *args, **kwargs)

FinalQueue.send_display = send_all_but_progress
if hasattr(TaskResult, "result"):
    del TaskResult._result, TaskResult.__base__._task, TaskResult.__base__._host
    sys.modules["ansible.utils.unsafe_proxy"] = None

class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
"""


class PlaybookTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        plugins = self.root / "collections/ansible_collections/ferry/kube/plugins"
        shutil.copytree(ROOT / "plugins", plugins, ignore=shutil.ignore_patterns("__pycache__", "bin"))
        executable = plugins / "bin" / go_platform(platform.system(), platform.machine()) / "k8s_exec"
        executable.parent.mkdir(parents=True)
        executable.write_text(EXECUTABLE)
        executable.chmod(0o755)
        (self.root / "play.yml").write_text(PLAYBOOK)

    def play(self):
        """Run the playbook, check its log, and return its stderr."""
        log = self.root / "{{ 6 * 7 }}.log"
        done = subprocess.run(
            ["ansible-playbook", "--inventory=localhost,", "--connection=local", "play.yml"],
            cwd=self.root,
            env={
                "PATH": os.environ["PATH"],
                "HOME": str(self.root),
                "LC_ALL": "C.UTF-8" if platform.system() == "Linux" else "en_US.UTF-8",
                "ANSIBLE_CALLBACKS_ENABLED": "ferry.kube.full_log",
                "FERRY_LOG_FILE": str(log),
            },
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        record = json.loads(log.read_text())
        self.assertEqual((record["task"], record["host"], record["status"]), ("Greet", "localhost", "changed"))
        self.assertEqual(record["result"]["task_id"], record["task_id"])
        self.assertEqual(record["result"]["log_file"], str(log), "the path must not be evaluated as a template")
        return done.stderr

    def test_a_task_is_logged_and_shows_its_progress(self):
        self.assertEqual(self.play(), "progress: [localhost] 0:00:04 still running\n")

    def test_losing_the_private_names_costs_only_the_progress(self):
        (self.root / "callback_plugins").mkdir()
        (self.root / "callback_plugins/later_version.py").write_text(LATER_VERSION)
        self.assertEqual(self.play(), "")


class DisplayTest(unittest.TestCase):
    def printed_by_display(self, **attributes):
        display = SimpleNamespace(display=mock.Mock(), **attributes)
        with mock.patch.object(compat, "Display", lambda: display):
            compat.display_on_stderr("line")
        return display.display.mock_calls

    def test_this_versions_queue_gets_the_line(self):
        queue = mock.Mock()
        queue.send_display = FinalQueue.send_display.__get__(queue)
        self.assertEqual(self.printed_by_display(_final_q=queue), [])
        sent = queue.put.call_args.args[0]
        self.assertEqual((sent.method, sent.args, sent.kwargs), ("display", ("line",), {"stderr": True}))

    def test_any_other_queue_is_left_alone(self):
        other_signature = SimpleNamespace(send_display=lambda *args, **kwargs: self.fail("the queue was used"))
        for name, attributes in {
            "the playbook's process": {"_final_q": None},
            "no queue": {},
            "no send_display": {"_final_q": object()},
            "another signature": {"_final_q": other_signature},
        }.items():
            with self.subTest(name):
                self.assertEqual(self.printed_by_display(**attributes), [mock.call("line", stderr=True)])

    def test_progress_goes_on_after_a_bad_record_and_a_failure_to_print(self):
        lines = []
        printed = threading.Event()

        def display(line):
            lines.append(line)
            if len(lines) == 1:
                raise RuntimeError("the queue is closed")
            printed.set()

        with (
            tempfile.TemporaryDirectory() as directory,
            mock.patch.object(compat, "display_on_stderr", display),
            progress.following(f"{directory}/progress", "web", shared=False) as path,
        ):
            records = ["{", "{}", "7", '{"duration": 4, "detail": "a"}', '{"duration": 8, "detail": "b"}']
            Path(path).write_text("\n".join(records) + "\n")
            printed.wait(60)
        self.assertEqual(lines, ["progress: [web] 0:00:04 a", "progress: [web] 0:00:08 b"])

    def test_the_last_lines_of_output_are_shown_although_the_module_has_ended(self):
        lines = [{"output": "stdout", "text": "a\tb"}, {"output": "stderr", "text": "c\nd"}]
        with (
            tempfile.TemporaryDirectory() as directory,
            mock.patch.object(compat, "display_on_stderr") as display,
            progress.following(f"{directory}/progress", "web", shared=False) as path,
        ):
            Path(path).write_text(json.dumps({"pod": "p", "lines": lines}) + "\n")
        display.assert_called_once_with("stdout: [web] pod p: a\tb\nstderr: [web] pod p: c d")


class FallbackTest(unittest.TestCase):
    def test_task_id(self):
        for name, attributes, path, want in (
            ("the private ID", {"_uuid": "id-1"}, "play.yml:4", "id-1"),
            ("a playbook's task without it", {}, "play.yml:4", "play.yml:4"),
            ("an ad hoc task without it", {}, "", "k8s_exec"),
        ):
            with self.subTest(name):
                task = SimpleNamespace(action="k8s_exec", get_path=mock.Mock(return_value=path), **attributes)
                self.assertEqual(compat.task_id(task), want)

    def test_becomes_unprivileged(self):
        for name, attributes, become, want in (
            ("Ansible knows that it is root", {"_is_become_unprivileged": lambda: False}, "sudo", False),
            ("no such method, with become", {}, "sudo", True),
            ("no such method, without become", {}, None, False),
            ("another signature", {"_is_become_unprivileged": lambda user: False}, "sudo", True),
        ):
            with self.subTest(name):
                action = SimpleNamespace(_connection=SimpleNamespace(become=become), **attributes)
                self.assertIs(compat.becomes_unprivileged(action), want)
