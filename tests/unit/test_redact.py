"""What the callback plugin keeps of a result."""

import datetime
import json
import unittest

from plugins.plugin_utils.redact import HIDDEN, Redactor


class Vaulted:
    __ENCRYPTED__ = True

    def __str__(self):
        return "from the vault"


KEPT = {
    "plain values": {"checksum": "ab12", "rc": 0, "changed": True, "n": None, "load": 0.5, "stdout": " a\r\n\nb"},
    "a volume that names a secret": {
        "secret": {"secretName": "tls"},
        "automountServiceAccountToken": True,
        "imagePullSecrets": [{"name": "a"}],
    },
    "a ConfigMap": {"kind": "ConfigMap", "data": {"a": "b"}},
    "a revision": {"before": "1f2e", "after": "3d4c"},
}

# The arguments, the result, and what is left of it.
CHANGED = {
    "arguments and notes": ({}, {"results": [{"invocation": {"a": 1}, "_ansible_x": 1}]}, {"results": [{}]}),
    "a slurped file": ({}, {"content": "YQ=="}, {"content": HIDDEN}),
    "a diff": (
        {},
        {"diff": [{"before": "", "after": "a", "after_header": "/f"}, {"prepared": "+a"}]},
        {"diff": [{"before": "", "after": HIDDEN, "after_header": "/f"}, {"prepared": HIDDEN}]},
    ),
    "facts": (
        {},
        {"ansible_env": {"A": "b"}, "DB_PASSWORD": "c"},
        {"ansible_env": {"A": HIDDEN}, "DB_PASSWORD": HIDDEN},
    ),
    "Secrets": (
        {},
        {"kind": "SecretList", "items": [{"data": {"key": "YQ=="}}]},
        {"kind": "SecretList", "items": [{"data": {"key": HIDDEN}}]},
    ),
    "echoed input": (
        {"stdin": "one\r\n two\r\n"},
        {"stdout": "one\r\n two\r\nend", "stdout_lines": ["one", " two", "end"]},
        {"stdout": f"{HIDDEN}\r\nend", "stdout_lines": [HIDDEN, f" {HIDDEN}", "end"]},
    ),
    "a variable in a message": ({"env": {"A": "long enough"}}, {"msg": "is long enough!"}, {"msg": f"is {HIDDEN}!"}),
    "a short one": ({"env": {"A": "1"}}, {"out": "1", "sum": "a1b"}, {"out": HIDDEN, "sum": "a1b"}),
    "what env prints": ({"env": {"PW": "pw1"}}, {"out": "A=b\nPW=pw1\n"}, {"out": f"A=b\n{HIDDEN}\n"}),
    "a number": ({"env": {"PIN": 9988776655}}, {"out": "is 9988776655"}, {"out": f"is {HIDDEN}"}),
    "credentials of other shapes": ({}, {"db_pass": 1234, "tokens": ["a"]}, {"db_pass": HIDDEN, "tokens": HIDDEN}),
    "an item with a label": (
        {},
        {"results": [{"ansible_loop_var": "f", "f": {"text": "a"}, "_ansible_item_label": "f1", "ansible_loop": {}}]},
        {"results": [{"ansible_loop_var": "f", "f": "f1"}]},
    ),
    "a loop's item": ({"content": Vaulted()}, {"item": ["from the vault"]}, {"item": [HIDDEN]}),
    "a dict kubeconfig": ({"kubeconfig": {"users": [{"user": {"token": "t0"}}]}}, {"out": "t0"}, {"out": HIDDEN}),
    "a vaulted value": ({}, {"a": Vaulted()}, {"a": HIDDEN}),
    "what JSON lacks": (
        {},
        {1: float("nan"), "day": datetime.date(2026, 1, 2), "set": {3}},
        {"1": "nan", "day": "2026-01-02", "set": [3]},
    ),
}


class RedactorTest(unittest.TestCase):
    def test_what_is_kept(self):
        for name, result in KEPT.items():
            with self.subTest(name):
                self.assertEqual(Redactor().clean(result), result)

    def test_what_is_changed(self):
        for name, (arguments, result, want) in CHANGED.items():
            with self.subTest(name):
                redactor = Redactor()
                redactor.learn(arguments)
                self.assertEqual(json.loads(json.dumps(redactor.clean(result), allow_nan=False)), want)
