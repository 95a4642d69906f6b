"""A user's directory of executables on some host, which no other user can write. cache.sh does the work there."""

from __future__ import annotations

import fcntl
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

# Runs a line of sh, and returns its exit code, stdout and stderr.
Shell = Callable[[str], tuple[int, str, str]]

SHARED_BASES = ("/var/tmp", "/tmp")
# Precedes a base that is the user's own. Others must exist, as a new one is closed to all other users.
MAY_CREATE = "+"
GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm", "i686": "386"}


class UnavailableError(Exception):
    """An executable is not available, or there is no directory to run it from."""


def go_platform(system: str, machine: str) -> str:
    """Translate the output of uname. It can come from a managed host, and goes into paths."""
    return re.sub(r"[^a-z0-9_]", "", f"{system}_{GO_ARCHITECTURES.get(machine, machine)}".lower())


@contextmanager
def locked(path: str) -> Iterator[TextIO]:
    with open(path, "a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def one_line(script: str) -> str:
    """Over ssh a login shell reads the command first, and csh takes no line break in quotes."""
    lines = (line.strip() for line in script.splitlines())
    text = "\n".join(line for line in lines if line and not line.startswith("#"))
    escaped = text.replace("\n", r"\n")
    return f'eval "$(printf %b {shlex.quote(escaped)})"'


class Cache:
    """A host's cache directory as one probe found it: the user's own, or one under the first usable of `bases`."""

    def __init__(self, shell: Shell, module: str, bases: Sequence[str]) -> None:
        self._shell = shell
        answers: dict[str, list[str]] = {"file": [], "refused": []}
        for tag, answer in re.findall(r"ferry-(\w+) ([^\r\n]*)", self._call("probe", module, *bases)):
            answers.setdefault(tag, []).append(answer)
        if "platform" not in answers:
            raise UnavailableError("the host did not say what it is; it needs a POSIX sh and uname")
        if "directory" not in answers:
            raise UnavailableError(
                "no directory there lets programs run and is closed to other users "
                f"({'; '.join(answers['refused'])}). Set XDG_CACHE_HOME to one that is, "
                "give a shared one the sticky bit (chmod +t), or delegate the task to another host."
            )
        system, _separator, machine = answers["platform"][0].partition(" ")
        self.platform = go_platform(system, machine)
        self.host = answers["host"][0]
        self.directory = answers["directory"][0]
        # A crash soon after a rename can leave a file cut short.
        self.sizes = {name: int(size) for name, size in (answer.rsplit(maxsplit=1) for answer in answers["file"])}

    def path(self, name: str) -> str:
        return f"{self.directory}/{name}"

    def store(self, source: str, name: str) -> None:
        """Copy a file of that host into the directory."""
        self._call("store", source, self.path(name))

    def _call(self, *words: str) -> str:
        script = Path(__file__).with_suffix(".sh").read_text(encoding="utf-8")
        status, stdout, stderr = self._shell(f"{one_line(script)} && {shlex.join(words)}")
        if status != 0:  # on a terminal, as ssh gives one, errors are in stdout
            raise UnavailableError(f"{stdout.strip()} {stderr.strip()}".strip() or f"sh ended with status {status}")
        return stdout
