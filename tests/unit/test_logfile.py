"""How the callback plugin writes to a pipe that others share."""

import os
import tempfile
import threading
import unittest
from unittest import mock

from plugins.plugin_utils import logfile


class LogFileTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.path = os.path.join(directory.name, "fifo")
        os.mkfifo(self.path)
        self.pipe = os.fdopen(os.open(self.path, os.O_RDWR), "rb")
        self.addCleanup(self.pipe.close)

    def test_long_lines_do_not_mix(self):
        lines = [letter * 1_000_000 + b"\n" for letter in (b"a", b"b", b"c", b"d")]
        for line in lines:
            threading.Thread(target=logfile.LogFile(self.path).append, args=(line,), daemon=True).start()
        self.assertTrue(sorted(self.pipe.readline() for _ in lines) == lines)

    def test_a_reader_that_stops_is_not_waited_for(self):
        with mock.patch.object(logfile, "PATIENCE_SECONDS", 0.1), self.assertRaisesRegex(OSError, "took no more"):
            logfile.LogFile(self.path).append(bytes(10_000_000))
