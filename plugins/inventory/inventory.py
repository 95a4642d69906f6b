# GNU General Public License v3.0 or later; see LICENSE.
"""Makes hosts of a cluster's pods and nodes. The executable k8s_exec does the listing."""

from __future__ import annotations

DOCUMENTATION = r"""
name: inventory
short_description: Make hosts of a cluster's pods and nodes
version_added: 0.2.0
author: The ferry.kube maintainers (!UNKNOWN)
description:
  - Reads a file whose name ends in C(kube.yml) or C(kube.yaml), such as C(shop.kube.yml).
  - A running pod becomes the host C(NAME.NAMESPACE), with the connection C(ferry.kube.kubectl), in a group for its
    namespace and one for its workload.
  - A node becomes a host of its own name, in the group C(nodes) and one for its zone.
  - Text from the cluster is never a template, and no credential becomes a host variable.
extends_documentation_fragment:
  - ferry.kube.connection
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
options:
  plugin:
    description: The name of this plugin.
    type: str
    required: true
    choices: [ferry.kube.inventory]
  pods:
    description: Which pods to list. An item with only a namespace selects all of its pods.
    type: list
    elements: dict
    suboptions:
      namespace:
        description: The namespace.
        type: str
        required: true
      pod:
        description: Pods by name, or all pods of workloads and Services such as V(deploy/web).
        type: list
        elements: str
      label_selectors:
        description: Label selectors, all of which a pod must match. They exclude C(pod).
        type: list
        elements: str
      container:
        description: The container to connect to. The default is the pod's default container, or else its first.
        type: str
  nodes:
    description: Which nodes to list. V({}) selects all of them.
    type: dict
    suboptions:
      label_selectors:
        description: Label selectors, all of which a node must match.
        type: list
        elements: str
notes:
  - A relative path starts at the directory of the inventory file.
  - The connection options, O(pods) and O(nodes) may have templates, such as a look-up of a variable.
"""

EXAMPLES = r"""
plugin: ferry.kube.inventory
context: production
pods:
  - namespace: shop
    pod: deploy/web
    container: app
  - namespace: shop
    label_selectors: [tier=cache]
nodes:
  label_selectors: [pool=workers]
groups:
  not_ready: not ready
"""

import hashlib
import json
import os
import subprocess
from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleParserError
from ansible.parsing.vault import is_encrypted_file
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ansible_collections.ferry.kube.plugins.plugin_utils import compat, credentials, executable, pod_host

if TYPE_CHECKING:
    from ansible.inventory.data import InventoryData
    from ansible.parsing.dataloader import DataLoader

# The executable gets all other keys of the file, and refuses those that it does not know.
ANSIBLE_OPTIONS = {
    *("plugin", "compose", "groups", "keyed_groups", "leading_separator", "strict", "use_extra_vars"),
    *("cache", "cache_connection", "cache_plugin", "cache_prefix", "cache_timeout"),
}
SELECTIONS = ("pod", "label_selectors")
PATH_OPTIONS = {"kubeconfig", "ca_cert", "ssl_ca_cert", "client_cert", "cert_file", "client_key", "key_file"}


def own_options(config: dict[str, Any]) -> dict[str, Any]:
    own = {name: value for name, value in config.items() if name not in ANSIBLE_OPTIONS}
    if own.get("nodes", {}) is None:
        own["nodes"] = {}
    # To the executable a key without a value is omitted, and an omitted selection takes all.
    for item in [own.get("nodes"), *(own.get("pods") or [])]:
        if isinstance(item, dict) and (empty := [name for name in SELECTIONS if item.get(name, "") is None]):
            raise AnsibleParserError(f"{empty[0]} has no value; to select all, leave it out")
    return own


def resolve_paths(options: dict[str, Any], directory: str) -> None:
    for name in options.keys() & PATH_OPTIONS:
        if isinstance(options[name], str):
            paths = (os.path.expanduser(os.path.expandvars(path)) for path in options[name].split(os.pathsep) if path)
            options[name] = os.pathsep.join(os.path.join(directory, path) for path in paths)


def is_vault_file(path: object) -> bool:
    if not isinstance(path, str) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return bool(is_encrypted_file(file, count=len("$ANSIBLE_VAULT")))


def as_variables(options: dict[str, Any]) -> dict[str, Any]:
    return {f"ansible_kubectl_{name}": value for name, value in options.items()}


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):  # type: ignore[misc]  # ansible-core has no types
    NAME = "ferry.kube.inventory"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(("kube.yml", "kube.yaml"))

    def parse(self, inventory: InventoryData, loader: DataLoader, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        source = os.path.abspath(path)
        options = self._read_options(source)

        connection = self._run("--inventory-connect", options)["connection"]
        pod_variables = as_variables(connection["vars"]) | {"ansible_connection": pod_host.TRANSPORT}
        if connection["credentials"]:
            credentials.store(source, as_variables(connection["credentials"]))
            pod_variables[credentials.SOURCE_VARIABLE] = source

        # Another cluster or another selection must not get this one's hosts from the cache.
        selection = json.dumps([connection["cluster"], options.get("pods"), options.get("nodes")], sort_keys=True)
        cache_key = f"{self.get_cache_key(source)}_{hashlib.sha256(selection.encode()).hexdigest()[:16]}"
        listed = self._cache.get(cache_key) if cache and self.get_option("cache") else None
        if listed is None:
            listed = self._run("--inventory-list", options)["inventory"]
            if self.get_option("cache"):
                self._cache[cache_key] = listed

        self._add_groups(listed["groups"])
        for host in listed["hosts"]:
            shared = pod_variables if host["is_pod"] else {"cluster": connection["cluster"]}
            self._add_host(host["name"], host["groups"], host["vars"] | shared)

    def _read_options(self, source: str) -> dict[str, Any]:
        options = compat.plain_values(self.templar.template(own_options(self._read_config_data(source))))
        resolve_paths(options, os.path.dirname(source))
        if is_vault_file(options.get("kubeconfig")):
            options["kubeconfig"] = compat.plain_values(self.loader.load_from_file(options["kubeconfig"]))
        return options

    def _run(self, mode: str, options: dict[str, Any]) -> dict[str, Any]:
        done = subprocess.run(
            [executable.for_plugins(), mode], input=json.dumps(options), capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise AnsibleParserError(f"The executable has ended with the status {done.returncode}: {done.stderr}")
        answer: dict[str, Any] = json.loads(done.stdout)
        for warning in answer.get("warnings", []):
            self.display.warning(warning)
        if "error" in answer:
            raise AnsibleParserError(answer["error"])
        return answer

    def _add_groups(self, parents: dict[str, str]) -> None:
        for group in parents:
            self.inventory.add_group(group)
        for group, parent in parents.items():
            if parent:
                self.inventory.add_child(parent, group)

    def _add_host(self, name: str, groups: list[str], variables: dict[str, Any]) -> None:
        self.inventory.add_host(name)
        for group in groups:
            self.inventory.add_child(group, name)
        variables = compat.never_templated(variables)
        for variable, value in variables.items():
            self.inventory.set_variable(name, variable, value)
        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, name, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), variables, name, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, name, strict)
