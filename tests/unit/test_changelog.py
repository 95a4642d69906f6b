"""How scripts/changelog.py turns releases and fragments into CHANGELOG.rst."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASES = """
releases:
  0.9.0:
    changes: {release_summary: The first release.}
    modules: [{name: k8s_cp, description: Copy files.}]
  0.10.0:
    changes: {bugfixes: [k8s_cp - an old fix.]}
"""
NEW_CHANGES = """
Minor Changes
-------------

- k8s_exec - a new option.

Bugfixes
--------

- k8s_cp - a new fix.
- k8s_drain - another fix.

v0.10.0
=======

Bugfixes
--------

- k8s_cp - an old fix.

v0.9.0
======

Release Summary
---------------

The first release.

New Modules
-----------

- ferry.kube.k8s_cp - Copy files.
"""


class ChangelogTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        self.fragments = self.root / "changelogs/fragments"
        self.fragments.mkdir(parents=True)
        shutil.copy(ROOT / "changelogs/config.yaml", self.root / "changelogs")
        (self.root / "changelogs/changelog.yaml").write_text(RELEASES)
        (self.fragments / ".keep").touch()
        (self.fragments / "a.yml").write_text("bugfixes: [k8s_drain - another fix.]\ntrivial: [A rename.]")
        (self.fragments / "b.yml").write_text(
            "bugfixes: [k8s_cp - a new fix.]\nminor_changes: [k8s_exec - a new option.]"
        )

    def failure(self, command):
        """Run the script, and return its message, which is empty if it succeeds."""
        argv = [sys.executable, ROOT / "scripts/changelog.py", command]
        done = subprocess.run(argv, cwd=self.root, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 1 if done.stderr else 0, done.stderr)
        return done.stderr

    def body(self):
        return (self.root / "CHANGELOG.rst").read_text().partition(".. contents:: Topics\n\n")[2]

    def test_fragments_come_first_and_then_the_newest_release(self):
        self.assertEqual(self.failure("write"), "")
        self.assertEqual(self.body(), "Unreleased\n==========\n" + NEW_CHANGES)

    def test_check_fails_until_the_file_is_written_again(self):
        self.assertIn('Run "make changelog"', self.failure("check"))
        self.failure("write")
        self.assertEqual(self.failure("check"), "")
        (self.fragments / "c.yml").write_text("bugfixes: [k8s_cp - a late fix.]")
        self.assertIn('Run "make changelog"', self.failure("check"))

    def test_a_release_takes_the_fragments(self):
        (self.root / "galaxy.yml").write_text("version: 0.11.0")
        self.assertEqual(self.failure("release"), "")
        self.assertEqual(self.body(), "v0.11.0\n=======\n" + NEW_CHANGES)
        self.assertEqual([path.name for path in self.fragments.iterdir()], [".keep"])
        self.assertEqual(self.failure("check"), "")

    def test_a_version_is_released_only_once(self):
        (self.root / "galaxy.yml").write_text("version: 0.10.0")
        self.assertIn("already has 0.10.0", self.failure("release"))
        self.assertTrue((self.fragments / "a.yml").exists())

    def test_a_bad_fragment_is_named(self):
        for text, want in (
            ("bugfix: [a fix]", "c.yml: bugfix is not a section"),
            ("bugfixes:\n  - k8s_cp: a fix", "c.yml: bugfixes must be a list of strings"),
            ("release_summary: [a list]", "c.yml: release_summary must be a string"),
            ("", "c.yml is not a YAML mapping"),
            ("bugfixes: [", "c.yml is not valid YAML"),
        ):
            with self.subTest(text):
                (self.fragments / "c.yml").write_text(text)
                self.assertIn(want, self.failure("write"))
