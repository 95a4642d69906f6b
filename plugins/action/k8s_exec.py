"""The controller's side of k8s_exec."""

from __future__ import annotations

from typing import Any

from ansible_collections.ferry.kube.plugins.plugin_utils.action import KubeAction


class ActionModule(KubeAction):
    module = "k8s_exec"

    def find_local_files(self, args: dict[str, Any]) -> None:
        super().find_local_files(args)
        path = args.get("stdin_file")
        if path and isinstance(path, str):
            args["stdin_file"] = self.find_source(path)
