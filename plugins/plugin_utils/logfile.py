"""The controller's way into the log file, which it shares with the modules."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

# How long the file may hold the playbook up. A pipe's reader can stop.
PATIENCE_SECONDS = 5

T = TypeVar("T")


def resolve(setting: str | None) -> str:
    """Make the variable's path absolute, as the modules run in the playbook's directory and we may not."""
    path = os.path.expanduser(os.path.expandvars((setting or "").strip()))
    return path and os.path.join(os.getcwd(), path)


def patiently(attempt: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return attempt()
        time.sleep(0.001)
    raise TimeoutError(f"it took no more within {PATIENCE_SECONDS}s; check what reads or locks it")


class LogFile:
    """Appends whole lines. Its methods raise OSError."""

    def __init__(self, path: str) -> None:
        self._fd = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK | os.O_NOCTTY, 0o600)

    def append(self, line: bytes) -> None:
        # A pipe takes a long line in parts, so all writers lock, the modules too.
        patiently(lambda: self._lock(fcntl.LOCK_EX | fcntl.LOCK_NB))
        try:
            rest = memoryview(line)
            while rest:
                rest = rest[self._write(rest) :]
        finally:
            self._lock(fcntl.LOCK_UN)

    def _write(self, data: memoryview) -> int:
        return patiently(lambda: os.write(self._fd, data))

    def _lock(self, operation: int) -> None:
        try:
            fcntl.flock(self._fd, operation)
        except BlockingIOError:
            raise
        except OSError:
            pass  # not every kind of file can be locked
