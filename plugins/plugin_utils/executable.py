"""Finds a module's executable for a host, and gets it there."""

from __future__ import annotations

import hashlib
import platform
import shlex
from collections.abc import Callable
from pathlib import Path

from ansible.errors import AnsibleActionFail

BUILT = Path(__file__).resolve().parent.parent / "bin"
GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}

# The tags set the answers apart from a login banner. Only a cache that is ours, and closed to others, is offered.
PROBE = """
echo "ferry-platform $(uname -sm)"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ferry.kube
if mkdir -p "$cache" 2>/dev/null && [ -O "$cache" ] && chmod 700 "$cache"; then
  echo "ferry-cache $cache"
  ls "$cache"
fi"""


def built_for(module: str, system: str, machine: str) -> Path:
    target = f"{system.lower()}_{GO_ARCHITECTURES.get(machine, machine)}"
    path = BUILT / target / module
    if not path.is_file():
        raise AnsibleActionFail(
            f"This installation of ferry.kube has no {module} for {target}. Run 'make dist PLATFORM={target}' in its "
            "source and install that archive, or delegate the task to a host of a platform that it has."
        )
    return path


def for_controller(module: str) -> str:
    return str(built_for(module, platform.system(), platform.machine()))


def for_managed_host(module: str, run: Callable[[str], str], upload: Callable[[str, str], str]) -> str:
    """Return the executable's path on the host, where it is kept under its checksum and so sent only once."""
    lines = run(PROBE).splitlines()
    answers = dict(line.partition(" ")[::2] for line in lines)
    local = built_for(module, *answers["ferry-platform"].split(maxsplit=1))
    name = f"{module}-{hashlib.sha256(local.read_bytes()).hexdigest()}"
    if "ferry-cache" not in answers:
        return upload(str(local), name)
    path = f"{answers['ferry-cache']}/{name}"
    if name not in lines:
        # The rename keeps a task that runs beside this one from starting half a file.
        source, target = shlex.quote(upload(str(local), name)), shlex.quote(path)
        run(f"cp {source} {target}.$$ && chmod 700 {target}.$$ && mv -f {target}.$$ {target}")
    return path
