# GNU General Public License v3.0 or later; see LICENSE.
"""Makes a pod an Ansible host. The executable k8s_exec does the work, in a process that outlives the task."""

from __future__ import annotations

DOCUMENTATION = r"""
name: kubectl
short_description: Run tasks in a pod, over a stream that is kept between tasks
version_added: 0.2.0
author: The ferry.kube maintainers (!UNKNOWN)
description:
  - Makes a container of a pod an Ansible host. It takes the variables of C(kubernetes.core.kubectl), and needs no
    kubectl.
  - A pod that cannot be reached, or a stream that is lost, makes the host unreachable. A command that may have started
    is never run again. A file arrives whole or not at all.
  - The kubeconfig and the namespace are chosen as kubectl does it.
requirements:
  - C(sh) in the container, and Python there for modules that are written in Python.
options:
  kubectl_pod:
    description:
      - A pod's name, or a workload or Service such as V(deploy/web) or V(sts/db). The default is the host's address.
      - Of several pods one is chosen, and used for as long as the connection and that pod last.
    type: str
    vars: [name: ansible_kubectl_pod]
    env: [name: K8S_AUTH_POD]
  kubectl_container:
    description: The container. The default is the pod's default container, or else its first.
    type: str
    vars: [name: ansible_kubectl_container]
    env: [name: K8S_AUTH_CONTAINER]
  kubectl_namespace:
    description: The pod's namespace. The default is the context's.
    type: str
    vars: [name: ansible_kubectl_namespace]
    env: [name: K8S_AUTH_NAMESPACE]
  kubectl_persist:
    description:
      - For how many idle seconds the stream is kept.
      - Commands on a kept stream are not each in the API server's audit log, and RBAC does not check them again.
        V(0) gives each command a stream of its own.
    type: int
    default: 30
    vars: [name: ansible_kubectl_persist]
  pipelining:
    description: Pass a module to Python's stdin, and not through a temporary file. That saves several commands.
    type: bool
    default: true
    vars: [name: ansible_pipelining]
    env: [name: ANSIBLE_PIPELINING]
    ini: [{section: defaults, key: pipelining}, {section: connection, key: pipelining}]
  kubectl_socket_dir:
    description: The directory for the sockets of kept connections. The default is C(/tmp/ferry-kube-) and your user ID.
    type: path
    vars: [name: ansible_kubectl_socket_dir]
    env: [name: FERRY_SOCKET_DIR]
  kubectl_extra_args:
    description:
      - Connection flags of kubectl, which win over the other options. Any other flag is refused.
      - These are C(--as), C(--as-group), C(--as-uid), C(--certificate-authority), C(--client-certificate),
        C(--client-key), C(--cluster), C(--container), C(--context), C(--insecure-skip-tls-verify), C(--kubeconfig),
        C(--namespace), C(--password), C(--server), C(--tls-server-name), C(--token), C(--user) and C(--username).
      - C(--request-timeout) is accepted, and has no effect.
    type: str
    vars: [name: ansible_kubectl_extra_args]
    env: [name: K8S_AUTH_EXTRA_ARGS]
  kubectl_local_env_vars:
    description: Variables on the controller for this connection, such as E(KUBECONFIG) or a credential plugin's.
    type: dict
    vars: [name: ansible_kubectl_local_env_vars]
  kubectl_kubeconfig:
    description:
      - The path of a kubeconfig, several paths joined by V(:), or the configuration itself as a dict.
      - The default is E(KUBECONFIG), or else C(~/.kube/config), or else the service account inside a pod.
    type: raw
    vars: [name: ansible_kubectl_kubeconfig, name: ansible_kubectl_config]
    env: [name: K8S_AUTH_KUBECONFIG]
  kubectl_context:
    description: The kubeconfig's context to use in place of its current one.
    type: str
    vars: [name: ansible_kubectl_context]
    env: [name: K8S_AUTH_CONTEXT]
  kubectl_host:
    description: The URL of the API server.
    type: str
    vars: [name: ansible_kubectl_host, name: ansible_kubectl_server]
    env: [name: K8S_AUTH_HOST, name: K8S_AUTH_SERVER]
  kubectl_token:
    description: A bearer token, without the word Bearer.
    type: str
    vars: [name: ansible_kubectl_token, name: ansible_kubectl_api_key]
    env: [name: K8S_AUTH_TOKEN, name: K8S_AUTH_API_KEY]
  kubectl_username:
    description: The user for HTTP Basic authentication.
    type: str
    vars: [name: ansible_kubectl_username, name: ansible_kubectl_user]
    env: [name: K8S_AUTH_USERNAME]
  kubectl_password:
    description: The password for HTTP Basic authentication.
    type: str
    vars: [name: ansible_kubectl_password]
    env: [name: K8S_AUTH_PASSWORD]
  client_cert:
    description: A PEM file with the client certificate.
    type: str
    vars: [name: ansible_kubectl_cert_file, name: ansible_kubectl_client_cert]
    env: [name: K8S_AUTH_CERT_FILE]
  client_key:
    description: A PEM file with the key of the client certificate.
    type: str
    vars: [name: ansible_kubectl_key_file, name: ansible_kubectl_client_key]
    env: [name: K8S_AUTH_KEY_FILE]
  ca_cert:
    description: A PEM file with the CAs that the server's certificate is verified against.
    type: str
    vars: [name: ansible_kubectl_ssl_ca_cert, name: ansible_kubectl_ca_cert]
    env: [name: K8S_AUTH_SSL_CA_CERT]
  validate_certs:
    description: Whether to verify the server's certificate. The default is the kubeconfig's setting, or else true.
    type: raw # As a bool, an empty or misspelt value would count as false.
    vars: [name: ansible_kubectl_verify_ssl, name: ansible_kubectl_validate_certs]
    env: [name: K8S_AUTH_VERIFY_SSL]
  kubectl_impersonate_user:
    description: The user to impersonate.
    type: str
    vars: [name: ansible_kubectl_impersonate_user]
  kubectl_impersonate_groups:
    description: The groups to impersonate.
    type: list
    elements: str
    vars: [name: ansible_kubectl_impersonate_groups]
  kubectl_proxy:
    description: The URL of a proxy. The default is the kubeconfig's C(proxy-url), or else E(HTTPS_PROXY).
    type: str
    vars: [name: ansible_kubectl_proxy]
  kubectl_no_proxy:
    description: Hosts, domain suffixes, addresses and networks to reach without a proxy, joined by commas.
    type: str
    vars: [name: ansible_kubectl_no_proxy]
  kubectl_proxy_headers:
    description: Headers for the proxy, with the keys that the modules' option C(proxy_headers) has.
    type: dict
    vars: [name: ansible_kubectl_proxy_headers]
  kubectl_persist_config:
    description: Write an auth provider's refreshed tokens back to the kubeconfig, as kubectl does.
    type: bool
    default: true
    vars: [name: ansible_kubectl_persist_config]
  kubectl_inventory:
    description: The inventory file that has this host's credentials. The inventory plugin sets it.
    type: str
    vars: [name: ansible_kubectl_inventory]
notes:
  - Where an option has two variables, the second wins.
  - On this connection, M(ferry.kube.k8s_cp) and M(ferry.kube.k8s_exec) run on the controller. Without C(pod) they
    mean the host's pod.
"""

EXAMPLES = r"""
- name: Configure a pod as any other host
  hosts: web
  vars:
    ansible_connection: ferry.kube.kubectl
    ansible_kubectl_namespace: shop
    ansible_kubectl_pod: deploy/web
  tasks:
    - name: Write the configuration
      ansible.builtin.template:
        src: app.conf.j2
        dest: /etc/app.conf
        mode: "0644"
"""

import os
from typing import Any

from ansible.errors import AnsibleFileNotFound
from ansible.module_utils.common.text.converters import to_bytes, to_text
from ansible.plugins.connection import ConnectionBase
from ansible.utils.display import Display

from ansible_collections.ferry.kube.plugins.plugin_utils import compat, credentials, daemon

display = Display()
compat.define_connection_options(__name__, DOCUMENTATION)

# The executable names the other options as they are named here, without "kubectl_".
RENAMED = {"kubectl_token": "api_key"}
NOT_PASSED_ON = {"kubectl_inventory", "kubectl_socket_dir", "pipelining"}


def encode(text: str | bytes) -> str:
    return daemon.encode(to_bytes(text, errors="surrogate_or_strict"))


class Connection(ConnectionBase):  # type: ignore[misc]  # ansible-core ships no type information
    transport = "ferry.kube.kubectl"
    has_pipelining = True
    has_tty = False

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **kwargs)
        self._client: daemon.Client | None = None
        self._configured: dict[str, Any] = {}

    def set_options(
        self,
        task_keys: dict[str, Any] | None = None,
        var_options: dict[str, Any] | None = None,
        direct: dict[str, Any] | None = None,
    ) -> None:
        variables = compat.connection_variables(self, var_options or {})
        if source := variables.get(credentials.SOURCE_VARIABLE):
            variables = variables | credentials.load(source)
        super().set_options(task_keys, variables, direct)

    def host_options(self) -> dict[str, Any]:
        """Return the options for the executable. An empty one counts as unset."""
        options = {"pod": self._play_context.remote_addr, "directory": os.getcwd()}
        for name, value in self.get_options().items():
            if name not in NOT_PASSED_ON and value not in (None, ""):
                options[RENAMED.get(name, name.removeprefix("kubectl_"))] = value
        return compat.plain_values(options)

    def namespace(self) -> str:
        """Return the host's namespace, which may be the context's. It makes no API call."""
        self._open()
        return str(self._configured["namespace"])

    def configured_container(self) -> tuple[str, str | None]:
        """Return the pod and the container as the options name them. It makes no API call."""
        self._open()
        return self._configured["pod"], self._configured.get("container")

    def chosen_container(self) -> tuple[str, str | None]:
        """Return the names of the pod and the container in which the next command would run."""
        reply = self._open().request("describe")
        return reply["pod"], reply.get("container")

    def _socket_path_for(self, options: dict[str, Any]) -> str:
        directory = self.get_option("kubectl_socket_dir") or f"/tmp/ferry-kube-{os.geteuid()}"
        return daemon.socket_path(directory, options)

    def _open(self) -> daemon.Client:
        """Return the client for the present options, as each item of a loop may have its own."""
        options = self.host_options()
        path = self._socket_path_for(options)
        if self._client and self._client.path == path and not self._client.is_closed:
            return self._client
        self.close()
        self._client, self._configured = daemon.open_client(path, options)
        self._connected = True
        return self._client

    def _connect(self) -> Connection:
        self._open()
        return self

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        shown = "(hidden by no_log)" if self._play_context.no_log else to_text(cmd)
        display.vvv(f"EXEC {shown}", host=self._play_context.remote_addr)
        argv = [encode(word) for word in (self._play_context.executable or "/bin/sh", "-c", cmd)]
        reply = self._open().request("exec", argv=argv, stdin=encode(in_data or b""))
        return reply["rc"], reply["stdout"], reply["stderr"]

    def put_file(self, in_path: str, out_path: str) -> None:
        display.vvv(f"PUT {in_path} TO {out_path}", host=self._play_context.remote_addr)
        if not os.path.exists(in_path):
            raise AnsibleFileNotFound(f"file or module does not exist: {in_path}")
        self._open().request("put", local=encode(in_path), remote=encode(out_path))

    def fetch_file(self, in_path: str, out_path: str) -> None:
        display.vvv(f"FETCH {in_path} TO {out_path}", host=self._play_context.remote_addr)
        self._open().request("fetch", remote=encode(in_path), local=encode(out_path))

    def reset(self) -> None:
        self.close()
        daemon.reset(self._socket_path_for(self.host_options()))

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client = None
        self._connected = False
