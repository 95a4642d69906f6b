"""The controller's side of k8s_drain."""

from __future__ import annotations

from ansible_collections.ferry.kube.plugins.plugin_utils.action import KubeAction


class ActionModule(KubeAction):
    module = "k8s_drain"
    works_in_pod = False
