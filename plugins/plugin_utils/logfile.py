"""The controller's writer of the log file, which it shares with the modules."""

from __future__ import annotations

import fcntl
import os
from contextlib import suppress
from queue import SimpleQueue
from threading import Event, Thread

# How long the file may hold the playbook up. A pipe's reader can stop.
WRITE_TIMEOUT_SECONDS = 5


def resolve(setting: str | None) -> str:
    """Make the variable's path absolute, as the modules run in the playbook's directory and we may not."""
    path = os.path.expanduser(os.path.expandvars((setting or "").strip()))
    return os.path.join(os.getcwd(), path) if path else ""


class LogFile:
    """Appends whole lines, on a thread that finishes each however long the reader takes. Methods raise OSError."""

    def __init__(self, path: str) -> None:
        # Opening a FIFO would wait for a reader.
        self._fd = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK | os.O_NOCTTY, 0o600)
        os.set_blocking(self._fd, True)
        self._lines: SimpleQueue[tuple[bytes, Event]] = SimpleQueue()
        self._failure: OSError | None = None
        self._last_written = Event()
        self._last_written.set()
        Thread(target=self._write_lines, daemon=True).start()

    def append(self, line: bytes) -> None:
        """Wait for the write, so that the next task's lines follow it, unless the file is behind already."""
        behind = not self._last_written.is_set()
        self._last_written = Event()
        self._lines.put((line, self._last_written))
        self._last_written.wait(0 if behind else WRITE_TIMEOUT_SECONDS)
        if self._failure:
            raise self._failure

    def flush(self) -> None:
        if not self._last_written.wait(WRITE_TIMEOUT_SECONDS):
            raise TimeoutError(f"it took no more within {WRITE_TIMEOUT_SECONDS}s; check what reads or locks it")
        if self._failure:
            raise self._failure

    def _write_lines(self) -> None:
        while True:
            line, written = self._lines.get()
            # A pipe takes a long line in parts, so all writers lock, the modules too.
            self._lock(fcntl.LOCK_EX)
            try:
                rest = memoryview(line)
                while rest:
                    rest = rest[os.write(self._fd, rest) :]
            except OSError as error:
                self._failure = error
            self._lock(fcntl.LOCK_UN)
            written.set()

    def _lock(self, operation: int) -> None:
        with suppress(OSError):  # not every kind of file can be locked
            fcntl.flock(self._fd, operation)
