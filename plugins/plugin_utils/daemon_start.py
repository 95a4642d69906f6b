"""Starts the process that keeps a host's stream."""

from __future__ import annotations

import fcntl
import os
import secrets
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ansible.errors import AnsibleError

from ansible_collections.ferry.kube.plugins.plugin_utils import executable, logfile


def unless_listening(path: str, connect: Callable[[str], socket.socket | None]) -> socket.socket:
    """Return a connection to the socket. Of the forks that find no process there, only the first starts one."""
    program = executable.for_plugins()
    directory = os.path.dirname(path)
    try:
        with locked_directory(directory):
            return connect(path) or start(program, path)
    except OSError as error:
        raise AnsibleError(
            f"The process that keeps the connection cannot be started: {error}. "
            f"Its socket is in {directory}, which ansible_kubectl_socket_dir can change."
        ) from None


@contextmanager
def locked_directory(path: str) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def start(program: str, path: str) -> socket.socket:
    """Start the process with a socket that listens already, and return a connection to that."""
    environment = os.environ | {
        "FERRY_KUBE_SOCKET": path,
        "FERRY_LOG_FILE": logfile.resolve(os.environ.get("FERRY_LOG_FILE")),
    }
    # Every user can read the name under which a socket was bound, and the final name is a hash of credentials.
    first_name = os.path.join(os.path.dirname(path), secrets.token_hex(16))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(first_name)
        listener.listen()
        os.rename(first_name, path)
        # It gets none of Ansible's descriptors, and so cannot hold a pipe open after the playbook has ended.
        process = subprocess.Popen(
            [program, "--connection"],
            stdin=listener.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,
        )
        process.returncode = 0  # Otherwise Python would warn that nobody waits for it.
        connected = socket.socket(socket.AF_UNIX)
        connected.connect(path)
    return connected
