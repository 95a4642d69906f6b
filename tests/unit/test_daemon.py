"""Where the connection's sockets are, and which tasks share one."""

import os
import sys
import tempfile
import types
import unittest
from pathlib import Path
from unittest import mock

from ansible.errors import AnsibleError

# The plugins import each other by the collection's name.
for name in ("ansible_collections", "ansible_collections.ferry", "ansible_collections.ferry.kube"):
    sys.modules.setdefault(name, types.ModuleType(name))
sys.modules["ansible_collections.ferry.kube"].__path__ = [str(Path(__file__).resolve().parents[2])]

from ansible_collections.ferry.kube.plugins.plugin_utils import daemon, executable  # noqa: E402


class SocketPathTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        self.sockets = str(self.root / "sockets")

    def test_only_the_same_options_and_environment_share_a_socket(self):
        first = daemon.socket_path(self.sockets, {"pod": "a", "api_key": "secret"})
        self.assertEqual(first, daemon.socket_path(self.sockets, {"api_key": "secret", "pod": "a"}))
        paths = {first, daemon.socket_path(self.sockets, {"pod": "a", "api_key": "other"})}
        with mock.patch.dict(os.environ, AWS_PROFILE="other"):
            paths.add(daemon.socket_path(self.sockets, {"pod": "a", "api_key": "secret"}))
        self.assertEqual(len(paths), 3)
        self.assertNotIn("secret", first)
        self.assertEqual(os.stat(self.sockets).st_mode & 0o777, 0o700)

    def test_a_directory_that_others_could_use_is_refused(self):
        (self.root / "open").mkdir()
        (self.root / "open").chmod(0o710)
        (self.root / "link").symlink_to(self.root)
        (self.root / "file").touch()
        for name in ("open", "link", "file"):
            with self.subTest(name), self.assertRaisesRegex(AnsibleError, "Set ansible_kubectl_socket_dir"):
                daemon.socket_path(str(self.root / name), {})
        with mock.patch.object(os, "geteuid", return_value=os.geteuid() + 1):
            self.assertRaisesRegex(AnsibleError, "belongs to another user", daemon.socket_path, self.sockets, {})

    def test_a_process_that_cannot_start_or_ends_at_once_is_an_error(self):
        path = daemon.socket_path(self.sockets, {})
        for program, message in (("/absent", "cannot be started"), ("/usr/bin/false", "has ended or is stuck")):
            with self.subTest(program), mock.patch.object(executable, "for_plugins", return_value=program):
                self.assertRaisesRegex(AnsibleError, message, daemon.open_client, path, {})
