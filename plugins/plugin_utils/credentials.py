"""Hands an inventory's credentials to the connection plugin, without making host variables of them.

They stay in the memory of the playbook's process, from which Ansible forks each worker.
"""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError

# The host variable that names the inventory file.
SOURCE_VARIABLE = "ansible_kubectl_inventory"

_by_source: dict[str, dict[str, Any]] = {}


def store(source: str, variables: dict[str, Any]) -> None:
    _by_source[source] = variables


def load(source: str) -> dict[str, Any]:
    if source not in _by_source:
        raise AnsibleError(
            f"The credentials of this host are in the inventory {source}, which this playbook has not loaded. "
            "Load that inventory, or move its credentials to K8S_AUTH_* variables or a kubeconfig file."
        )
    return _by_source[source]
