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

    def test_a_reader_that_pauses_is_not_waited_for_and_misses_nothing(self):
        log = logfile.LogFile(self.path)
        lines = [bytes(10_000_000) + b"\n", b"next\n"]
        with mock.patch.object(logfile, "WRITE_TIMEOUT_SECONDS", 0.1):
            for line in lines:
                log.append(line)
            self.assertRaisesRegex(OSError, "took no more", log.flush)
        self.assertTrue([self.pipe.readline() for _ in lines] == lines)
        log.flush()

    def test_a_reader_that_has_gone_is_an_error(self):
        log = logfile.LogFile(self.path)
        self.pipe.close()
        self.assertRaises(BrokenPipeError, log.append, b"line\n")
