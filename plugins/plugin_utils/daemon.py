"""The plugin's end of the socket to the process that keeps a host's stream, which is modules/internal/connection."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import socket
import stat
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.utils.display import Display

# A process that has just become idle for too long closes the socket without a reply.
OPEN_ATTEMPTS = 5
# Opening and resetting make no API call that could take long.
REPLY_TIMEOUT_SECONDS = 60


class ClosedError(AnsibleConnectionFailure):  # type: ignore[misc]  # ansible-core ships no type information
    """The process has ended, or does not answer."""


def socket_path(directory: str, options: dict[str, Any]) -> str:
    """Name the socket after all that decides the target and the user. A credential plugin may read any variable."""
    installation = [__file__, os.stat(__file__).st_mtime]
    identity = json.dumps([options, dict(os.environ), installation], sort_keys=True)
    return os.path.join(private_directory(directory), hashlib.sha256(identity.encode()).hexdigest()[:32])


def private_directory(path: str) -> str:
    """Whoever can enter the directory can run commands in the pods."""
    remedy = "Set ansible_kubectl_socket_dir to a directory that only you can enter."
    try:
        os.makedirs(path, mode=0o700, exist_ok=True)
        status = os.lstat(path)
    except OSError as error:
        raise AnsibleError(f"The directory for the connection's sockets cannot be made: {error}. {remedy}") from None
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise AnsibleError(f"{path} is a link, belongs to another user, or is open to others. {remedy}")
    return path


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Client:
    """Sends one request at a time. Closing the socket stops the command of a request that is under way."""

    def __init__(self, path: str, connected: socket.socket) -> None:
        self.path = path
        self._socket = connected
        self._replies = connected.makefile("rb")

    @property
    def is_closed(self) -> bool:
        return self._replies.closed

    def close(self) -> None:
        self._replies.close()
        self._socket.close()

    def request(self, op: str, timeout: float | None = None, **fields: object) -> dict[str, Any]:
        """Return the reply, with the command's stdout and stderr as bytes."""
        try:
            self._socket.settimeout(timeout)
            self._socket.sendall(json.dumps({"op": op, **fields}).encode() + b"\n")
            reply = self._read_reply()
        except BaseException as error:  # also a task's timeout, and Ctrl-C
            self.close()
            if isinstance(error, (ConnectionError, EOFError, TimeoutError)):
                outcome = " The command may have run, and was not started again." if op == "exec" else ""
                raise ClosedError(f"The connection's process has ended or is stuck: {error}.{outcome}") from None
            raise
        for warning in reply.get("warnings", []):
            Display().warning(warning)
        if "error" in reply:
            raise (AnsibleConnectionFailure if reply.get("unreachable") else AnsibleError)(reply["error"])
        return reply

    def _read_reply(self) -> dict[str, Any]:
        outputs: dict[str, list[bytes]] = {"stdout": [], "stderr": []}
        while (line := self._replies.readline()).endswith(b"\n"):
            message: dict[str, Any] = json.loads(line)
            if "rc" in message:
                return message | {name: b"".join(parts) for name, parts in outputs.items()}
            for name, part in message.items():
                outputs[name].append(base64.b64decode(part))
        raise EOFError("it has closed the socket")


def open_client(path: str, options: dict[str, Any]) -> tuple[Client, dict[str, Any]]:
    """Connect to the process for these options, after starting it if there is none. Return its reply too."""
    attempts_left = OPEN_ATTEMPTS
    while True:
        attempts_left -= 1
        client = Client(path, connect(path) or start_and_connect(path))
        try:
            return client, client.request("open", REPLY_TIMEOUT_SECONDS, options=options)
        except AnsibleError as error:
            client.close()
            if not isinstance(error, ClosedError) or not attempts_left:
                raise


def reset(path: str) -> None:
    """End the process, if there is one, as soon as its commands have ended."""
    if connected := connect(path):
        client = Client(path, connected)
        with suppress(ClosedError):
            client.request("reset", REPLY_TIMEOUT_SECONDS)
        client.close()


def connect(path: str) -> socket.socket | None:
    connected = socket.socket(socket.AF_UNIX)
    try:
        connected.connect(path)
    except OSError:  # Starting a process finds out what is wrong, if it is more than that none listens.
        connected.close()
        return None
    return connected


def start_and_connect(path: str) -> socket.socket:
    # Ansible compiles each imported file anew for every task, and most tasks start nothing.
    from ansible_collections.ferry.kube.plugins.plugin_utils import daemon_start

    return daemon_start.unless_listening(path, connect)
