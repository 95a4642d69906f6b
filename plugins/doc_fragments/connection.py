"""The connection options of the modules and the inventory plugin."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - The path of a kubeconfig, several paths joined by V(:), or the configuration itself as a dict.
      - If a module runs on the controller, each path is looked up under C(files/), must exist, and may be
        vault-encrypted.
      - The default is the service account inside a pod, or else E(KUBECONFIG), or else C(~/.kube/config).
    type: raw
  context:
    description: The kubeconfig's context to use in place of its current one.
    type: str
  host:
    description:
      - The URL of the API server.
      - With O(api_key), with O(username) and O(password), or with O(client_cert) and O(client_key),
        no kubeconfig is read.
    type: str
  api_key:
    description: A bearer token, without the word Bearer.
    type: str
  username:
    description: The user for HTTP Basic authentication.
    type: str
  password:
    description: The password for HTTP Basic authentication.
    type: str
  validate_certs:
    description: Verify the server's certificate. The default is the kubeconfig's setting, or else true.
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description: A PEM file with the CAs that the server's certificate is verified against.
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: A PEM file with the client certificate.
    type: path
    aliases: [cert_file]
  client_key:
    description: A PEM file with the key of the client certificate.
    type: path
    aliases: [key_file]
  proxy:
    description:
      - The URL of an HTTP, HTTPS or SOCKS5 proxy, for API calls and exec streams.
      - The default is the kubeconfig's C(proxy-url), or else E(HTTPS_PROXY) or E(HTTP_PROXY).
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
    description: Write an auth provider's refreshed tokens back to the kubeconfig.
    type: bool
  impersonate_user:
    description: The user to impersonate, in API calls and exec streams.
    type: str
  impersonate_groups:
    description: The groups to impersonate. The API server also needs a user to impersonate.
    type: list
    elements: str
notes:
  - An omitted connection option is taken from the variable C(K8S_AUTH_) plus its name or alias in upper case,
    such as E(K8S_AUTH_KUBECONFIG). An empty variable counts as unset.
"""
