"""When the first use builds, and what it says when it cannot. A script stands in for Go."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from plugins.plugin_utils import build
from plugins.plugin_utils.cache import UnavailableError, locked

SUCCEEDS = (
    'until [ "$1" = -o ]; do shift; done; for name in cp drain exec; do echo "$GOOS $GOARCH" >"$2/k8s_$name"; done'
)
FAILS = 'echo "go: downloading a v1" >&2; echo "dial tcp: no route to host" >&2; exit 1'


class BuildTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        (self.root / "MANIFEST.json").write_text('{"collection_info": {"version": "1.2.3"}}')
        (self.root / "internal").mkdir()
        self.go = self.root / "go"
        for patch in (
            mock.patch.dict(os.environ, XDG_CACHE_HOME=str(self.root / "cache")),
            mock.patch.object(build, "ROOT", self.root),
            mock.patch.object(shutil, "which", lambda _: self.go if self.go.exists() else None),
        ):
            patch.start()
            self.addCleanup(patch.stop)
        self.builds = []

    def install_go(self, script):
        self.go.write_text(f"#!/bin/sh\n{script}\n")
        self.go.chmod(0o755)

    def ensure_built(self, module="k8s_cp", platform="darwin_arm64"):
        return build.ensure_built(module, platform, self.builds.append)

    def failure(self, platform="darwin_arm64"):
        with self.assertRaises(UnavailableError) as raised:
            self.ensure_built(platform=platform)
        return str(raised.exception)

    def test_one_build_serves_all_modules_until_the_source_changes(self):
        self.install_go(SUCCEEDS)
        self.assertEqual([self.ensure_built(module).read_text() for module in build.MODULES], ["darwin arm64\n"] * 3)
        self.assertEqual(len(self.builds), 1)
        self.assertEqual(self.ensure_built(platform="linux_amd64").read_text(), "linux amd64\n")
        (self.root / "internal/script.sh").write_text("new")
        self.ensure_built()
        self.assertEqual(len(self.builds), 3)

    def test_a_file_that_a_crash_has_emptied_is_built_again(self):
        self.install_go(SUCCEEDS)
        self.ensure_built().write_text("")
        self.assertEqual(self.ensure_built().read_text(), "darwin arm64\n")

    def test_without_go_the_archive_is_named(self):
        for platform, advice in (
            ("linux_amd64", "install --force ferry-kube-1.2.3.tar.gz"),
            ("linux_arm64", "install --force ferry-kube-1.2.3-all-platforms.tar.gz"),
            ("darwin_amd64", "install --force ferry-kube-1.2.3-all-platforms.tar.gz"),
            ("darwin_arm64", "install --force ferry-kube-1.2.3-all-platforms.tar.gz"),
            ("freebsd_amd64", "No archive has them, but the task can be delegated"),
        ):
            self.assertRegex(self.failure(platform), f"no executables for {platform}, .* no Go .*{advice}")

    def test_a_fork_that_waited_shares_the_failure_and_a_later_one_tries_again(self):
        def after_another_fork(path):
            with mock.patch.object(build, "locked", locked):
                self.failure()
            return locked(path)

        self.install_go(FAILS)
        with mock.patch.object(build, "locked", after_another_fork):
            self.assertIn("Go could not build them: dial tcp: no route to host. The release's archive", self.failure())
        self.assertEqual(len(self.builds), 1)
        self.install_go(SUCCEEDS)
        self.assertEqual(self.ensure_built().read_text(), "darwin arm64\n")

    def test_a_build_has_an_end(self):
        self.install_go("exec sleep 600")
        with mock.patch.object(build, "TIMEOUT_MINUTES", 0.001):
            self.assertIn("Go has not built them in 0.001 minutes", self.failure())
