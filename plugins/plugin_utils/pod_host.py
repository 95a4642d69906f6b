"""What a module's task means on a host that is a pod."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.utils.display import Display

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
    """Move the task's connection options out of args, and return the host's options with those that apply to them."""
    options = connection.host_options()
    popped = {name: args.pop(name) for name in args.keys() & CONNECTION_OPTIONS}
    given = {name: value for name, value in popped.items() if value not in (None, "")}
    differing = sorted(name for name in given.keys() & CLUSTER_OPTIONS if given[name] != options.get(name))
    if differing:  # The task's credentials may be for that other cluster.
        Display().warning(
            f"The task names no pod, so it uses its host's pod and connection, and ignores {', '.join(sorted(given))}. "
            f"Set pod to use the task's own {differing[0]}, or leave that out."
        )
        return options
    return options | {"task_options": {name: value for name, value in given.items() if name not in CLUSTER_OPTIONS}}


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
    try:
        pod, container = connection.chosen_container()
    except AnsibleConnectionFailure:
        if not boolean(args.get("wait"), strict=False):
            raise
        pod, container = connection.configured_container()  # There may be no pod to choose yet.
    args |= {"namespace": namespace, "pod": pod, "container": args.get("container") or container}
