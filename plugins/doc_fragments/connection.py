"""The options that the modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - Path of a kubeconfig, several paths joined by V(:), or the configuration itself as a dict.
      - On a local connection each path is looked up under C(files/), must exist, and may be vault-encrypted.
      - If omitted, the pod's service account is used when there is one, else E(KUBECONFIG), else C(~/.kube/config).
    type: raw
  context:
    description: The kubeconfig's context to use in place of its current one.
    type: str
  host:
    description:
      - URL of the API server.
      - With O(api_key), with O(username) and O(password), or with O(client_cert) and O(client_key),
        no kubeconfig is read.
    type: str
  api_key:
    description: Bearer token, without the word Bearer.
    type: str
  username:
    description: User for HTTP Basic authentication.
    type: str
  password:
    description: Password for HTTP Basic authentication.
    type: str
  validate_certs:
    description: Whether to check the server's certificate. If omitted, as the kubeconfig says, else true.
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description: PEM bundle to check the server's certificate against.
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: PEM client certificate.
    type: path
    aliases: [cert_file]
  client_key:
    description: PEM key of the client certificate.
    type: path
    aliases: [key_file]
  proxy:
    description:
      - URL of an HTTP, HTTPS or SOCKS5 proxy for calls and streams.
      - If omitted, the kubeconfig's C(proxy-url) is used, else E(HTTPS_PROXY) or E(HTTP_PROXY).
    type: str
  no_proxy:
    description: Hosts, domain suffixes, addresses and networks to reach without a proxy, joined by commas.
    type: str
  proxy_headers:
    description: Headers for the proxy. The API server never sees them.
    type: dict
    suboptions:
      proxy_basic_auth:
        description: C(user:password) for the C(Proxy-Authorization) header.
        type: str
      basic_auth:
        description: C(user:password) for the C(Authorization) header.
        type: str
      user_agent:
        description: The C(User-Agent) header.
        type: str
  persist_config:
    description: Whether to write an auth provider's refreshed tokens back to the kubeconfig.
    type: bool
  impersonate_user:
    description: User to act as, in calls and streams.
    type: str
  impersonate_groups:
    description: Groups to act as a member of. Needs a user to impersonate.
    type: list
    elements: str
notes:
  - An omitted connection option is taken from the variable C(K8S_AUTH_) plus its name or alias in upper case,
    such as E(K8S_AUTH_KUBECONFIG). An empty variable counts as unset.
  - C(module_defaults) of C(group/ferry.kube.k8s) and of C(group/kubernetes.core.k8s) both apply.
  - The module is an executable for Linux or macOS. A managed host gets it once, into C(~/.cache/ferry.kube) or
    E(XDG_CACHE_HOME). To work from the controller, delegate the task to C(localhost).
"""
