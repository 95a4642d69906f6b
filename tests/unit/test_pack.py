"""What an archive tells Galaxy, and which address it gives as its repository."""

import json
import os
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
ADDRESS = "https://git.example.com/team/ferry"


class Checkout(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        self.env = {"PATH": os.environ["PATH"], "HOME": directory.name, "GIT_CONFIG_NOSYSTEM": "1"}
        self.output("git", "init", "--quiet")

    def execute(self, *argv, cwd=".", **variables):
        return subprocess.run(
            argv,
            cwd=self.root / cwd,
            env=self.env | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    def output(self, *argv, **options):
        done = self.execute(*argv, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.strip()

    def set_remote(self, url):
        self.output("git", "config", "remote.origin.url", url)


class RepositoryTest(Checkout):
    script = ROOT / "scripts/repository"

    def test_a_remote_becomes_a_web_address_without_credentials(self):
        for remote, want in (
            ("https://git.example.com/team/ferry", ADDRESS),
            ("https://git.example.com/team/ferry.git/", ADDRESS),
            ("https://secret@git.example.com/team/ferry.git", ADDRESS),
            ("https://user:sec@ret@git.example.com/team/ferry.git", ADDRESS),
            ("https://git.example.com/team/ferry.git?token=secret#main", ADDRESS),
            ("http://user:secret@git.example.com:8080/ferry.git", "http://git.example.com:8080/ferry"),
            ("git@git.example.com:team/ferry.git", ADDRESS),
            ("git.example.com:/team/ferry.git", ADDRESS),
            ("ssh://git:secret@git.example.com:2222/team/ferry.git", ADDRESS),
            ("git://git.example.com/team/ferry.git", ADDRESS),
            ("https://first.last:123/secret@git.example.com/team/ferry.git", ""),
            ("https://first.last:123/sec#ret@git.example.com/team/ferry.git", ""),
            ("git@work-alias:team/ferry.git", ""),
            ("/srv/git/ferry.git", ""),
            ("../ferry.git", ""),
            ("./a.b:c", ""),
            ("file:///srv/git/ferry.git", ""),
            ("file://git.example.com/srv/ferry.git", ""),
        ):
            with self.subTest(remote):
                self.set_remote(remote)
                self.assertEqual(self.output(self.script), want)

    def test_without_a_remote_there_is_no_address(self):
        self.assertEqual(self.output(self.script), "")

    def test_the_remote_of_an_enclosing_repository_is_not_used(self):
        self.set_remote(ADDRESS)
        (self.root / "vendored").mkdir()
        self.assertEqual(self.output(self.script, cwd="vendored"), "")

    def test_the_variable_wins_unless_it_is_empty(self):
        self.set_remote("https://git.example.com/a/fork")
        self.assertEqual(self.output(self.script, REPOSITORY="https://secret@git.example.com/team/ferry"), ADDRESS)
        self.assertEqual(self.output(self.script, REPOSITORY=""), "https://git.example.com/a/fork")

    def test_a_variable_that_is_no_url_fails_and_is_not_quoted(self):
        self.set_remote(ADDRESS)
        for value in ("secret", "/srv/secret", f"{ADDRESS}\nversion: secret"):
            with self.subTest(value):
                done = self.execute(self.script, REPOSITORY=value)
                self.assertEqual((done.returncode, done.stdout), (1, ""))
                self.assertIn("REPOSITORY is not the URL of a repository", done.stderr)
                self.assertNotIn("secret", done.stderr)


class ArchiveTest(Checkout):
    def pack(self):
        """Return the archive's metadata and its files."""
        unwanted = shutil.ignore_patterns(".*", "__pycache__", "bin", "dist")
        shutil.copytree(ROOT, self.root, ignore=unwanted, dirs_exist_ok=True)
        self.output("scripts/pack", "dist/ferry-kube-test.tar.gz")
        with tarfile.open(self.root / "dist/ferry-kube-test.tar.gz") as archive:
            files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
        return json.loads(files["MANIFEST.json"])["collection_info"], files

    def test_the_archive_has_what_galaxy_importer_requires(self):
        self.set_remote("https://user:remote-password@git.example.com/team/ferry.git")
        info, files = self.pack()
        self.assertEqual(info["repository"], ADDRESS)
        self.assertEqual([name for name, content in files.items() if b"remote-password" in content], [])
        self.assertEqual((info["license"], info["license_file"]), (["GPL-3.0-or-later"], None))
        self.assertLessEqual(max(map(len, info["authors"])), 64)
        self.assertLessEqual({info["readme"], "CHANGELOG.rst", "LICENSE", "tests/sanity/ignore-2.20.txt"}, set(files))
        self.assertRegex(yaml.safe_load(files["meta/runtime.yml"])["requires_ansible"], r"^>=\d+\.\d+\.\d+$")

    def test_an_archive_is_built_without_an_address(self):
        self.set_remote("/srv/git/ferry.git")
        info, _files = self.pack()
        self.assertIsNone(info["repository"])
