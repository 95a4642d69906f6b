"""Finds a module's executable for a host, and gets it there."""

from __future__ import annotations

import hashlib
import os
import platform
from collections.abc import Callable
from pathlib import Path

from ansible import constants
from ansible.errors import AnsibleError

from ansible_collections.ferry.kube.plugins.plugin_utils import build, progress
from ansible_collections.ferry.kube.plugins.plugin_utils.cache import (
    SHARED_BASES,
    Cache,
    Shell,
    UnavailableError,
    go_platform,
    locked,
)


def for_platform(module: str, target: str) -> Path:
    shipped = build.ROOT / "plugins/bin" / target / module
    return shipped if shipped.is_file() else build.ensure_built(module, target, announce)


def announce(line: str) -> None:
    if progress.is_enabled():
        progress.show(line)


def on_controller(module: str) -> str | None:
    """Return the controller's executable, unless it cannot run where it is, as on a noexec mount."""
    path = for_platform(module, go_platform(platform.system(), platform.machine()))
    return str(path) if os.access(path, os.X_OK) else None


def for_plugins() -> str:
    """Return the controller's k8s_exec, which also works for the connection and the inventory plugin."""
    try:
        return on_controller("k8s_exec") or on_host(
            "k8s_exec", build.local_shell, constants.DEFAULT_LOCAL_TMP, lambda source, _name: source
        )
    except (UnavailableError, OSError) as error:
        raise AnsibleError(f"Could not get the executable of ferry.kube ready: {error}") from None


def on_host(module: str, shell: Shell, remote_tmp: str, upload: Callable[[str, str], str]) -> str:
    """Return the executable's path on the task's host, where it is kept under its checksum and so sent only once."""
    bases = (remote_tmp, *SHARED_BASES)
    cache = Cache(shell, module, bases)
    local = for_platform(module, cache.platform)
    content = local.read_bytes()
    name = f"{module}-{hashlib.sha256(content).hexdigest()}"
    if cache.sizes.get(name) != len(content):
        # Of the forks that delegate to one host, the first sends the file, and the others then find it there.
        destination = hashlib.sha256(os.fsencode(f"{cache.host}:{cache.path(name)}")).hexdigest()
        with locked(os.path.join(constants.DEFAULT_LOCAL_TMP, f"ferry-{destination}.lock")):
            cache = Cache(shell, module, bases)
            if cache.sizes.get(name) != len(content):
                cache.store(upload(str(local), name), name)
    return cache.path(name)
