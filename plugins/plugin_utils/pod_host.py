"""What a module's task means on a host that is a pod."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean

if TYPE_CHECKING:
    from ansible_collections.ferry.kube.plugins.connection.kubectl import Connection

TRANSPORT = "ferry.kube.kubectl"
# The last parts of the names of other connections whose hosts are containers.
CONTAINER_TRANSPORTS = {"buildah", "docker", "docker_api", "incus", "kubectl", "lxc", "lxd", "oc", "podman"}

CLUSTER_OPTIONS = {"kubeconfig", "context", "host"}
CLUSTER_VARIABLES = {"KUBECONFIG", "K8S_AUTH_KUBECONFIG", "K8S_AUTH_CONTEXT", "K8S_AUTH_HOST"}
CONNECTION_OPTIONS = {
    *CLUSTER_OPTIONS,
    *("api_key", "username", "password", "client_cert", "cert_file", "client_key", "key_file"),
    *("validate_certs", "verify_ssl", "ca_cert", "ssl_ca_cert", "proxy", "no_proxy", "proxy_headers"),
    *("persist_config", "impersonate_user", "impersonate_groups"),
}


def is_container(transport: str) -> bool:
    return transport.rpartition(".")[2] in CONTAINER_TRANSPORTS


def names_pods(args: dict[str, Any]) -> bool:
    return args.get("pod") is not None or args.get("label_selectors") is not None


def names_cluster(args: dict[str, Any], environment: dict[str, Any]) -> bool:
    return any(args.get(name) for name in CLUSTER_OPTIONS) or any(environment.get(name) for name in CLUSTER_VARIABLES)


def take_connection(connection: Connection, args: dict[str, Any]) -> dict[str, Any]:
    """Move the task's connection options out of args, and return the host's with those that apply to them."""
    given = {name: args.pop(name) for name in args.keys() & CONNECTION_OPTIONS}
    if names_cluster(given, {}):  # Its credentials are for that cluster.
        return connection.host_options()
    return connection.host_options() | {name: value for name, value in given.items() if value not in (None, "")}


def fill_in_pod(connection: Connection, args: dict[str, Any]) -> None:
    """Give a task the host's namespace, and the host's pod and container unless it names pods."""
    namespace = connection.namespace()
    if names_pods(args):
        args["namespace"] = args.get("namespace") or namespace
        return
    if str(args.get("namespace") or namespace).strip() != namespace:
        raise AnsibleActionFail(
            f"The task names the namespace {args['namespace']} and no pod, but the host's pod is in {namespace}. "
            "Set pod, or leave namespace out."
        )
    if boolean(args.get("wait"), strict=False):  # There may be no pod to choose yet.
        pod, container = connection.configured_container()
    else:
        pod, container = connection.chosen_container()
    args |= {"namespace": namespace, "pod": pod, "container": args.get("container") or container}
