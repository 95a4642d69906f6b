"""Where cache.sh puts executables, on this machine's sh and file system."""

import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from plugins.plugin_utils.cache import MAY_CREATE, Cache, UnavailableError, go_platform

OWN = f"ferry.kube-{os.geteuid()}"
needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")


class CacheTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name).resolve()
        self.home = self.make("it's $HOME * é")
        self.shared = self.make("shared", 0o1777)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home)}

    def make(self, name, mode=0o755):
        path = self.root / name
        path.mkdir(parents=True, exist_ok=True)
        path.chmod(mode)
        return path

    def shell(self, line):
        self.assertNotIn("\n", line)
        done = subprocess.run(f"printf 'Welcome'; {line}", shell=True, env=self.env, capture_output=True, text=True)
        return done.returncode, done.stdout.replace("\n", "\r\n"), done.stderr

    def probe(self, *bases):
        return Cache(self.shell, "k8s_cp", [str(base) for base in bases])

    def assert_refused(self, reason, *bases):
        with self.assertRaises(UnavailableError) as raised:
            self.probe(*bases)
        self.assertIn(reason, str(raised.exception))

    def test_a_kept_file_is_found_with_its_size(self):
        source = self.root / "a b"
        source.write_text("12345")
        self.probe().store(str(source), "k8s_cp-1")
        self.probe().store(str(source), "k8s_exec-1")
        directory = self.home / ".cache/ferry.kube"
        self.assertEqual((self.probe().directory, self.probe().sizes), (str(directory), {"k8s_cp-1": 5}))
        modes = {path.name: path.stat().st_mode & 0o7777 for path in (directory, *directory.iterdir())}
        self.assertEqual(modes, {"ferry.kube": 0o700, "k8s_cp-1": 0o700, "k8s_exec-1": 0o700})

    def test_a_failed_copy_leaves_nothing(self):
        cache = self.probe()
        with self.assertRaisesRegex(UnavailableError, "absent"):
            cache.store(str(self.root / "absent"), "k8s_cp-1")
        self.assertEqual(os.listdir(cache.directory), [])

    def test_versions_go_after_a_month_without_use(self):
        cache = self.probe()
        now = time.time()
        day = 86400
        for name, used in (("k8s_cp-unused", 40), ("k8s_cp-used", 2), ("other", 40)):
            Path(cache.path(name)).touch()
            os.utime(cache.path(name), (now - used * day, now - 40 * day))
        cache.store(__file__, "k8s_cp-new")
        self.assertEqual(sorted(os.listdir(cache.directory)), ["k8s_cp-new", "k8s_cp-used", "other"])

    def test_what_others_can_write_is_passed_over(self):
        for name, mode in (
            ("", 0o777),
            ("", 0o775),
            (".cache", 0o757),
            (".cache/ferry.kube", 0o770),
            (".cache/ferry.kube", 0o1777),
        ):
            with self.subTest(name=name, mode=oct(mode)):
                opened = self.make(self.home / name, mode)
                self.assertEqual(self.probe(self.shared).directory, str(self.shared / OWN))
                self.assert_refused(str(opened))
                opened.chmod(0o755)

    def test_a_shared_base_is_not_created(self):
        self.home.chmod(0o777)
        self.assert_refused("ansible/tmp: it does not exist", self.shared / "ansible/tmp")
        self.assertEqual(os.listdir(self.shared), [])

    def test_a_link_is_judged_by_where_it_leads(self):
        disk = self.make("disk")
        (self.home / ".cache").symlink_to(self.make("disk/cache"))
        self.assertEqual(self.probe().directory, str(disk / "cache/ferry.kube"))
        disk.chmod(0o777)
        self.assert_refused(f"others can write to {disk}")

    def test_a_link_in_place_of_the_directory_is_refused(self):
        self.home.chmod(0o777)
        (self.shared / OWN).symlink_to(self.make("documents", 0o700))
        self.assert_refused("is a link", self.shared)

    @needs_root
    def test_nothing_is_left_in_another_users_home(self):
        os.chown(self.home, 4711, -1)
        self.assert_refused(f"{self.home} belongs to another user", MAY_CREATE + "~/.ansible/tmp")
        self.assertEqual(os.listdir(self.home), [])

    @needs_root
    def test_a_name_that_another_user_has_taken_is_refused(self):
        self.home.chmod(0o777)
        os.chown(self.make(self.shared / OWN, 0o755), 4711, -1)
        self.assert_refused("open to another user", self.shared)

    def test_the_variable_and_the_tilde(self):
        for value, want in (
            (f"{self.root}/new/deep/", self.root / "new/deep/ferry.kube"),
            ("~/elsewhere", self.home / "elsewhere/ferry.kube"),
            ("relative", self.home / "tmp" / OWN),
            (__file__, self.home / "tmp" / OWN),
        ):
            with self.subTest(value):
                self.env["XDG_CACHE_HOME"] = value
                self.assertEqual(self.probe(MAY_CREATE + "~/tmp").directory, str(want))

    def test_platforms(self):
        for words, want in (
            ("Linux x86_64", "linux_amd64"),
            ("Linux aarch64", "linux_arm64"),
            ("Darwin arm64", "darwin_arm64"),
            ("Darwin x86_64", "darwin_amd64"),
            ("FreeBSD amd64", "freebsd_amd64"),
            ("../Linux ../x", "linux_x"),
        ):
            self.assertEqual(go_platform(*words.split()), want)
