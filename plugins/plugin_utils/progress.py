"""Shows a module's progress and live output while it runs. Ansible reads its stdout only at the end."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, BinaryIO

from ansible import constants

from . import compat

POLL_SECONDS = 0.25


def is_enabled() -> bool:
    """Progress is off under a JSON callback, whose reader may have joined stderr to stdout, as ansible-runner does."""
    return "json" not in constants.DEFAULT_STDOUT_CALLBACK + os.environ.get("ORIGINAL_STDOUT_CALLBACK", "")


@contextmanager
def following(path: str, host: str, shared: bool) -> Iterator[str]:
    """Create a file for the module's progress records, and show each that comes."""
    with open(path, "w+b") as file:
        # Under become the module is another user, whom Ansible lets into the directory.
        os.chmod(path, 0o622 if shared else 0o600)
        ended = threading.Event()
        follower = threading.Thread(target=follow, args=(file, host, ended), daemon=True)
        follower.start()
        try:
            yield path
        finally:
            ended.set()
            follower.join()


def follow(file: BinaryIO, host: str, ended: threading.Event) -> None:
    unfinished = b""
    is_last_read = False
    while not is_last_read:
        is_last_read = ended.wait(POLL_SECONDS)
        *lines, unfinished = (unfinished + file.read()).split(b"\n")
        for line in lines:
            # A record that cannot be read must not cost the later ones.
            with suppress(ValueError, KeyError, TypeError):
                show(describe(json.loads(line), host))


def show(text: str) -> None:
    """Print lines if that is possible. No failure to print them may fail the task."""
    with suppress(Exception):
        # Ansible does not flush stdout, so behind a pipe a line there would come only with the next task.
        compat.display_on_stderr(text)


def describe(record: dict[str, Any], host: str) -> str:
    where = f" pod {record['pod']}:" if "pod" in record else ""
    if "lines" in record:
        lines = [f"{line['output']}: [{host}]{where} {line['text']}" for line in record["lines"]]
    else:
        lines = [f"progress: [{host}] {timedelta(seconds=round(record['duration']))}{where} {record['detail']}"]
    return "\n".join(map(printable, lines))


def printable(line: str) -> str:
    """A text from the cluster may hold newlines or a terminal's escapes."""
    return "".join(character if character.isprintable() or character == "\t" else " " for character in line)
