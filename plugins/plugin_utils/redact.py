"""Takes out of any task's result what the log must never hold.

Ansible masks only what a module declares secret, and a log in a pod has more readers than a terminal.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

HIDDEN = "********"

# All that lies under these keys is hidden. Those of a diff hold a file's content.
PAYLOAD_KEYS = frozenset("content stdin env ansible_env".split())
DIFF_KEYS = frozenset("before after prepared".split())
SECRET_OBJECT_KEYS = frozenset("data stringData".split())
# Only plain values under these are: a pod's volume has a "secret" that merely names one.
CREDENTIAL_KEY = re.compile(
    r"(password|passwd|passphrase|_pass|token|secret|authorization|basic_auth|(api|private|secret|access)[_-]?key"
    r"|client-key-data|last-applied-configuration)s?$",
    re.IGNORECASE,
)
# The task's arguments, and the whole list of a loop with "extended".
DROPPED_KEYS = frozenset("invocation ansible_loop".split())

# A shorter secret is hidden only where it is a whole line. Otherwise DEBUG=1 would spoil every number.
MIN_SUBSTRING_LENGTH = 8


def is_credential(key: str, value: object) -> bool:
    values = value if isinstance(value, list) else [value]
    return CREDENTIAL_KEY.search(key) is not None and all(map(is_plain, values))


def is_plain(value: object) -> bool:
    return (isinstance(value, (str, int, float)) and not isinstance(value, bool)) or is_vaulted(value)


def texts(value: object) -> Iterator[str]:
    """Yield the plain values within, and a variable also as `env` prints it."""
    if isinstance(value, Mapping):
        yield from (f"{name}={item}" for name, item in value.items() if is_plain(item))
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from texts(item)
    elif is_plain(value):
        yield str(value)


def is_vaulted(value: object) -> bool:
    """Before Ansible 2.19 such a value reaches a callback as it is, and str() decrypts it."""
    return getattr(value, "__ENCRYPTED__", False) is True


class Redactor:
    """Hides by key, and wherever else a value appears that it has learnt: `cat` prints its stdin."""

    def __init__(self) -> None:
        self._lines: set[str] = set()
        self._substrings: set[str] = set()

    def learn(self, given: object) -> None:
        """Remember the secrets among a task's arguments or variables."""
        if isinstance(given, (list, tuple)):
            for item in given:
                self.learn(item)
        elif isinstance(given, Mapping):
            for key, value in given.items():
                if key in PAYLOAD_KEYS or is_credential(str(key), value):
                    self._remember(value)
                else:
                    self.learn(value)

    def _remember(self, value: object) -> None:
        for text in texts(value):
            self._lines.update(filter(None, map(str.strip, text.splitlines())))
            if len(text.strip()) >= MIN_SUBSTRING_LENGTH:
                self._substrings.add(text.strip())

    def clean(self, value: object, hidden_keys: frozenset[str] = PAYLOAD_KEYS) -> Any:  # noqa: ANN401  # it is JSON
        """Return a copy that JSON can hold."""
        if isinstance(value, Mapping):
            return self._clean_dict(value, hidden_keys)
        if isinstance(value, (list, tuple, set, frozenset)):
            return [self.clean(item, hidden_keys) for item in value]
        if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        return HIDDEN if is_vaulted(value) else self._clean_text(str(value))

    def _clean_dict(self, entries: Mapping[Any, Any], hidden_keys: frozenset[str]) -> dict[str, Any]:
        if entries.get("kind") in ("Secret", "SecretList"):
            hidden_keys |= SECRET_OBJECT_KEYS
        if "_ansible_item_label" in entries:  # a label is how users keep an item off the terminal
            entries = {**entries, entries.get("ansible_loop_var", "item"): entries["_ansible_item_label"]}
        cleaned: dict[str, Any] = {}
        for name, value in entries.items():
            key = str(name)
            if key in DROPPED_KEYS or key.startswith("_ansible_"):
                continue
            if value and (key in hidden_keys or is_credential(key, value)):
                cleaned[key] = dict.fromkeys(map(str, value), HIDDEN) if isinstance(value, Mapping) else HIDDEN
            else:
                cleaned[key] = self.clean(value, hidden_keys | DIFF_KEYS if key == "diff" else hidden_keys)
        return cleaned

    def _clean_text(self, text: str) -> str:
        for secret in sorted((secret for secret in self._substrings if secret in text), key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return "".join(
            line.replace(line.strip(), HIDDEN) if line.strip() in self._lines else line
            for line in text.splitlines(keepends=True)
        )
