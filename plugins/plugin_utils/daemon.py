"""The plugin's end of the socket to the process that keeps a host's stream, which is modules/internal/connection."""

from __future__ import annotations

import base64
import fcntl
import hashlib
import json
import os
import secrets
import socket
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.utils.display import Display

from ansible_collections.ferry.kube.plugins.plugin_utils import executable, logfile

# A process that has just become idle for too long closes the socket without a reply.
OPEN_ATTEMPTS = 5
# Opening and resetting make no API call that could take long.
REPLY_TIMEOUT_SECONDS = 60


class ClosedError(AnsibleConnectionFailure):  # type: ignore[misc]  # ansible-core ships no type information
    """The process has ended, or does not answer."""


def socket_path(directory: str, options: dict[str, Any]) -> str:
    """Name the socket after all that decides the target and the user. A credential plugin may read any variable."""
    installation = [__file__, os.stat(__file__).st_mtime]
    identity = json.dumps([options, dict(os.environ), os.getcwd(), installation], sort_keys=True)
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
                raise ClosedError(f"The process that keeps the connection has ended or is stuck: {error}") from None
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
