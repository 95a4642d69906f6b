"""The controller's side of k8s_cp."""

from __future__ import annotations

import os
from typing import Any

from ansible.errors import AnsibleFileNotFound

from ansible_collections.ferry.kube.plugins.plugin_utils.action import KubeAction


class ActionModule(KubeAction):
    module = "k8s_cp"

    def find_local_files(self, args: dict[str, Any]) -> None:
        super().find_local_files(args)
        path = args.get("local_path")
        if path and isinstance(path, str) and args.get("state") in (None, "to_pod"):
            args["local_path"] = self._find_source(path)

    def _find_source(self, path: str) -> str:
        if os.path.exists(path):
            # The module runs in the playbook's directory, which need not be ours.
            beside_playbook = os.path.exists(os.path.join(self._loader.get_basedir(), path))
            return path if beside_playbook else os.path.join(os.getcwd(), path)
        try:
            found: str = self._find_needle("files", path)
        except AnsibleFileNotFound:
            return path  # the module expands variables in it, and has the message that playbooks expect
        # The search tidies away the endings that ask for a directory's contents.
        return os.path.join(found, "") if os.path.basename(path) in ("", ".", "..") else found
