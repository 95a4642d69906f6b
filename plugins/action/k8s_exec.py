"""The controller's side of k8s_exec."""

from __future__ import annotations

from typing import Any

from ansible_collections.ferry.kube.plugins.plugin_utils.action import KubeAction


class ActionModule(KubeAction):
    module = "k8s_exec"

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result = super().run(tmp, task_vars)
        # Ansible adds these only at the top of a result.
        for entry in result.get("pods", []):
            for output in ("stdout", "stderr"):
                entry[f"{output}_lines"] = entry[output].splitlines()
        return result

    def find_local_files(self, args: dict[str, Any]) -> None:
        super().find_local_files(args)
        path = args.get("stdin_file")
        if path and isinstance(path, str):
            args["stdin_file"] = self.find_source(path)
