---
# "go run ./tests/compatibility" wrote this file. Do not edit it.
interface:
  callback full_log: {}
  callback full_log option log_file: {"type": "str", "env": ["FERRY_LOG_FILE"]}
  connection kubectl: {}
  connection kubectl option ca_cert: {"type": "str", "env": ["K8S_AUTH_SSL_CA_CERT"], "vars": ["ansible_kubectl_ssl_ca_cert", "ansible_kubectl_ca_cert"]}
  connection kubectl option client_cert: {"type": "str", "env": ["K8S_AUTH_CERT_FILE"], "vars": ["ansible_kubectl_cert_file", "ansible_kubectl_client_cert"]}
  connection kubectl option client_key: {"type": "str", "env": ["K8S_AUTH_KEY_FILE"], "vars": ["ansible_kubectl_key_file", "ansible_kubectl_client_key"]}
  connection kubectl option kubectl_container: {"type": "str", "env": ["K8S_AUTH_CONTAINER"], "vars": ["ansible_kubectl_container"]}
  connection kubectl option kubectl_context: {"type": "str", "env": ["K8S_AUTH_CONTEXT"], "vars": ["ansible_kubectl_context"]}
  connection kubectl option kubectl_extra_args: {"type": "str", "env": ["K8S_AUTH_EXTRA_ARGS"], "vars": ["ansible_kubectl_extra_args"]}
  connection kubectl option kubectl_host: {"type": "str", "env": ["K8S_AUTH_HOST", "K8S_AUTH_SERVER"], "vars": ["ansible_kubectl_host", "ansible_kubectl_server"]}
  connection kubectl option kubectl_impersonate_groups: {"type": "list of str", "vars": ["ansible_kubectl_impersonate_groups"]}
  connection kubectl option kubectl_impersonate_user: {"type": "str", "vars": ["ansible_kubectl_impersonate_user"]}
  connection kubectl option kubectl_inventory: {"type": "str", "vars": ["ansible_kubectl_inventory"]}
  connection kubectl option kubectl_kubeconfig: {"type": "raw", "env": ["K8S_AUTH_KUBECONFIG"], "vars": ["ansible_kubectl_kubeconfig", "ansible_kubectl_config"]}
  connection kubectl option kubectl_local_env_vars: {"type": "dict", "vars": ["ansible_kubectl_local_env_vars"]}
  connection kubectl option kubectl_namespace: {"type": "str", "env": ["K8S_AUTH_NAMESPACE"], "vars": ["ansible_kubectl_namespace"]}
  connection kubectl option kubectl_no_proxy: {"type": "str", "vars": ["ansible_kubectl_no_proxy"]}
  connection kubectl option kubectl_password: {"type": "str", "env": ["K8S_AUTH_PASSWORD"], "vars": ["ansible_kubectl_password"]}
  connection kubectl option kubectl_persist: {"type": "int", "default": 30, "vars": ["ansible_kubectl_persist"]}
  connection kubectl option kubectl_persist_config: {"type": "bool", "default": true, "vars": ["ansible_kubectl_persist_config"]}
  connection kubectl option kubectl_pod: {"type": "str", "env": ["K8S_AUTH_POD"], "vars": ["ansible_kubectl_pod"]}
  connection kubectl option kubectl_proxy: {"type": "str", "vars": ["ansible_kubectl_proxy"]}
  connection kubectl option kubectl_proxy_headers: {"type": "dict", "vars": ["ansible_kubectl_proxy_headers"]}
  connection kubectl option kubectl_socket_dir: {"type": "path", "env": ["FERRY_SOCKET_DIR"], "vars": ["ansible_kubectl_socket_dir"]}
  connection kubectl option kubectl_token: {"type": "str", "env": ["K8S_AUTH_TOKEN", "K8S_AUTH_API_KEY"], "vars": ["ansible_kubectl_token", "ansible_kubectl_api_key"]}
  connection kubectl option kubectl_username: {"type": "str", "env": ["K8S_AUTH_USERNAME"], "vars": ["ansible_kubectl_username", "ansible_kubectl_user"]}
  connection kubectl option pipelining: {"type": "bool", "default": true, "env": ["ANSIBLE_PIPELINING"], "ini": ["defaults.pipelining", "connection.pipelining"], "vars": ["ansible_pipelining"]}
  connection kubectl option validate_certs: {"type": "raw", "env": ["K8S_AUTH_VERIFY_SSL"], "vars": ["ansible_kubectl_verify_ssl", "ansible_kubectl_validate_certs"]}
  environment ANSIBLE_DEBUG_LOGS: {}
  environment FERRY_LOG_FILE: {}
  environment FERRY_LOG_LEVEL: {}
  environment ORIGINAL_STDOUT_CALLBACK: {}
  environment XDG_CACHE_HOME: {}
  group k8s has k8s_cp: {}
  group k8s has k8s_drain: {}
  group k8s has k8s_exec: {}
  group pod has k8s_cp: {}
  group pod has k8s_exec: {}
  inventory inventory: {}
  inventory inventory extends ansible.builtin.constructed: {}
  inventory inventory extends ansible.builtin.inventory_cache: {}
  inventory inventory option api_key: {"type": "str"}
  inventory inventory option ca_cert: {"type": "path", "aliases": ["ssl_ca_cert"]}
  inventory inventory option client_cert: {"type": "path", "aliases": ["cert_file"]}
  inventory inventory option client_key: {"type": "path", "aliases": ["key_file"]}
  inventory inventory option context: {"type": "str"}
  inventory inventory option host: {"type": "str"}
  inventory inventory option impersonate_groups: {"type": "list of str"}
  inventory inventory option impersonate_user: {"type": "str"}
  inventory inventory option kubeconfig: {"type": "raw"}
  inventory inventory option no_proxy: {"type": "str"}
  inventory inventory option nodes: {"type": "dict"}
  inventory inventory option nodes.label_selectors: {"type": "list of str"}
  inventory inventory option password: {"type": "str"}
  inventory inventory option persist_config: {"type": "bool"}
  inventory inventory option plugin: {"type": "str", "required": true, "choices": ["ferry.kube.inventory"]}
  inventory inventory option pods: {"type": "list of dict"}
  inventory inventory option pods.container: {"type": "str"}
  inventory inventory option pods.label_selectors: {"type": "list of str"}
  inventory inventory option pods.namespace: {"type": "str", "required": true}
  inventory inventory option pods.pod: {"type": "list of str"}
  inventory inventory option proxy: {"type": "str"}
  inventory inventory option proxy_headers: {"type": "dict"}
  inventory inventory option proxy_headers.basic_auth: {"type": "str"}
  inventory inventory option proxy_headers.proxy_basic_auth: {"type": "str"}
  inventory inventory option proxy_headers.user_agent: {"type": "str"}
  inventory inventory option username: {"type": "str"}
  inventory inventory option validate_certs: {"type": "bool", "aliases": ["verify_ssl"]}
  module k8s_cp: {}
  module k8s_cp option all_pods: {"type": "bool", "default": false}
  module k8s_cp option api_key: {"type": "str"}
  module k8s_cp option backup: {"type": "bool", "default": false}
  module k8s_cp option bandwidth_limit: {"type": "str"}
  module k8s_cp option ca_cert: {"type": "path", "aliases": ["ssl_ca_cert"]}
  module k8s_cp option client_cert: {"type": "path", "aliases": ["cert_file"]}
  module k8s_cp option client_key: {"type": "path", "aliases": ["key_file"]}
  module k8s_cp option compare: {"type": "str", "default": "checksum", "choices": ["checksum", "size_and_time"]}
  module k8s_cp option compress: {"type": "str", "default": "auto", "choices": ["auto", "always", "never"]}
  module k8s_cp option container: {"type": "str"}
  module k8s_cp option content: {"type": "str"}
  module k8s_cp option content_is_b64: {"type": "bool", "default": false}
  module k8s_cp option contents_only: {"type": "bool", "default": false}
  module k8s_cp option context: {"type": "str"}
  module k8s_cp option delete: {"type": "bool", "default": false}
  module k8s_cp option delete_before: {"type": "bool", "default": false}
  module k8s_cp option delta: {"type": "str", "default": "auto", "choices": ["auto", "always", "never"]}
  module k8s_cp option directory_mode: {"type": "raw"}
  module k8s_cp option exclude: {"type": "list of str"}
  module k8s_cp option follow: {"type": "bool", "default": false}
  module k8s_cp option force: {"type": "bool", "default": true}
  module k8s_cp option fsync: {"type": "bool", "default": false}
  module k8s_cp option group: {"type": "str"}
  module k8s_cp option helper_image: {"type": "str"}
  module k8s_cp option helper_pod: {"type": "dict"}
  module k8s_cp option host: {"type": "str"}
  module k8s_cp option impersonate_groups: {"type": "list of str"}
  module k8s_cp option impersonate_user: {"type": "str"}
  module k8s_cp option include: {"type": "list of str"}
  module k8s_cp option kubeconfig: {"type": "raw"}
  module k8s_cp option label_selectors: {"type": "list of str"}
  module k8s_cp option local_path: {"type": "path"}
  module k8s_cp option log_file: {"type": "path"}
  module k8s_cp option log_level: {"type": "str", "choices": ["error", "warn", "info", "debug", "trace"]}
  module k8s_cp option max_failures: {"type": "int"}
  module k8s_cp option mode: {"type": "raw"}
  module k8s_cp option namespace: {"type": "str", "required": true}
  module k8s_cp option no_preserve: {"type": "bool", "default": false}
  module k8s_cp option no_proxy: {"type": "str"}
  module k8s_cp option owner: {"type": "str"}
  module k8s_cp option parallel: {"type": "int", "default": 10}
  module k8s_cp option password: {"type": "str"}
  module k8s_cp option persist_config: {"type": "bool"}
  module k8s_cp option pod: {"type": "list of str"}
  module k8s_cp option preserve_times: {"type": "bool", "default": false}
  module k8s_cp option proxy: {"type": "str"}
  module k8s_cp option proxy_headers: {"type": "dict"}
  module k8s_cp option proxy_headers.basic_auth: {"type": "str"}
  module k8s_cp option proxy_headers.proxy_basic_auth: {"type": "str"}
  module k8s_cp option proxy_headers.user_agent: {"type": "str"}
  module k8s_cp option remote_path: {"type": "str", "required": true}
  module k8s_cp option source: {"type": "dict"}
  module k8s_cp option source.container: {"type": "str"}
  module k8s_cp option source.context: {"type": "str"}
  module k8s_cp option source.kubeconfig: {"type": "raw"}
  module k8s_cp option source.label_selectors: {"type": "list of str"}
  module k8s_cp option source.namespace: {"type": "str"}
  module k8s_cp option source.path: {"type": "str", "required": true}
  module k8s_cp option source.pod: {"type": "str"}
  module k8s_cp option sparse: {"type": "bool", "default": false}
  module k8s_cp option state: {"type": "str", "default": "to_pod", "choices": ["to_pod", "from_pod"]}
  module k8s_cp option username: {"type": "str"}
  module k8s_cp option validate: {"type": "str"}
  module k8s_cp option validate_certs: {"type": "bool", "aliases": ["verify_ssl"]}
  module k8s_cp option verify: {"type": "str", "default": "size", "choices": ["size", "checksum"]}
  module k8s_cp option wait: {"type": "bool", "default": false}
  module k8s_cp option wait_timeout: {"type": "int", "default": 120}
  module k8s_cp result backup_file: {"type": "str"}
  module k8s_cp result backup_files: {"type": "list of str"}
  module k8s_cp result bytes: {"type": "int"}
  module k8s_cp result bytes_reused: {"type": "int"}
  module k8s_cp result bytes_transferred: {"type": "int"}
  module k8s_cp result changed_files: {"type": "list of str"}
  module k8s_cp result changed_files_omitted: {"type": "int"}
  module k8s_cp result changed_pods: {"type": "list of str"}
  module k8s_cp result checksum: {"type": "str"}
  module k8s_cp result container: {"type": "str"}
  module k8s_cp result deleted: {"type": "list of str"}
  module k8s_cp result dest: {"type": "str"}
  module k8s_cp result exit_status: {"type": "int"}
  module k8s_cp result files: {"type": "int"}
  module k8s_cp result log: {"type": "list of dict"}
  module k8s_cp result mode: {"type": "str"}
  module k8s_cp result pod: {"type": "str"}
  module k8s_cp result pods: {"type": "list of dict"}
  module k8s_cp result rc: {"type": "int"}
  module k8s_cp result reason: {"type": "str"}
  module k8s_cp result result: {"type": "str"}
  module k8s_cp result size: {"type": "int"}
  module k8s_cp result source_pod: {"type": "str"}
  module k8s_cp result status: {"type": "int"}
  module k8s_cp result stderr: {"type": "str"}
  module k8s_cp result stdout: {"type": "str"}
  module k8s_drain: {}
  module k8s_drain option allow_all_nodes: {"type": "bool", "default": false}
  module k8s_drain option api_key: {"type": "str"}
  module k8s_drain option ca_cert: {"type": "path", "aliases": ["ssl_ca_cert"]}
  module k8s_drain option client_cert: {"type": "path", "aliases": ["cert_file"]}
  module k8s_drain option client_key: {"type": "path", "aliases": ["key_file"]}
  module k8s_drain option context: {"type": "str"}
  module k8s_drain option cordon_owner: {"type": "str"}
  module k8s_drain option delete_options: {"type": "dict"}
  module k8s_drain option delete_options.critical_last: {"type": "bool", "default": false}
  module k8s_drain option delete_options.delete_after: {"type": "int", "default": 0}
  module k8s_drain option delete_options.delete_emptydir_data: {"type": "bool", "default": false}
  module k8s_drain option delete_options.disable_eviction: {"type": "bool", "default": false}
  module k8s_drain option delete_options.force: {"type": "bool", "default": false}
  module k8s_drain option delete_options.ignore_daemonsets: {"type": "bool", "default": false}
  module k8s_drain option delete_options.skip_wait_for_delete_timeout: {"type": "int", "default": 0}
  module k8s_drain option delete_options.surge: {"type": "bool", "default": false}
  module k8s_drain option delete_options.terminate_grace_period: {"type": "int"}
  module k8s_drain option delete_options.wait: {"type": "bool", "default": true}
  module k8s_drain option delete_options.wait_for_jobs: {"type": "int", "default": 0}
  module k8s_drain option delete_options.wait_for_replacements: {"type": "bool", "default": false}
  module k8s_drain option delete_options.wait_for_volume_detach: {"type": "bool", "default": false}
  module k8s_drain option delete_options.wait_sleep: {"type": "int", "default": 5}
  module k8s_drain option delete_options.wait_timeout: {"type": "int", "default": 600}
  module k8s_drain option exclude_namespaces: {"type": "list of str"}
  module k8s_drain option exclude_selectors: {"type": "list of str"}
  module k8s_drain option host: {"type": "str"}
  module k8s_drain option impersonate_groups: {"type": "list of str"}
  module k8s_drain option impersonate_user: {"type": "str"}
  module k8s_drain option kubeconfig: {"type": "raw"}
  module k8s_drain option log_file: {"type": "path"}
  module k8s_drain option log_level: {"type": "str", "choices": ["error", "warn", "info", "debug", "trace"]}
  module k8s_drain option max_unavailable: {"type": "str"}
  module k8s_drain option max_unavailable_per: {"type": "str"}
  module k8s_drain option name: {"type": "list of str"}
  module k8s_drain option no_proxy: {"type": "str"}
  module k8s_drain option node_selectors: {"type": "list of str"}
  module k8s_drain option parallel: {"type": "int", "default": 1}
  module k8s_drain option password: {"type": "str"}
  module k8s_drain option persist_config: {"type": "bool"}
  module k8s_drain option pod_selectors: {"type": "list of str", "aliases": ["label_selectors"]}
  module k8s_drain option preflight: {"type": "bool", "default": false}
  module k8s_drain option proxy: {"type": "str"}
  module k8s_drain option proxy_headers: {"type": "dict"}
  module k8s_drain option proxy_headers.basic_auth: {"type": "str"}
  module k8s_drain option proxy_headers.proxy_basic_auth: {"type": "str"}
  module k8s_drain option proxy_headers.user_agent: {"type": "str"}
  module k8s_drain option state: {"type": "str", "default": "drain", "choices": ["cordon", "drain", "uncordon"]}
  module k8s_drain option uncordon_on_failure: {"type": "bool", "default": false}
  module k8s_drain option username: {"type": "str"}
  module k8s_drain option validate_certs: {"type": "bool", "aliases": ["verify_ssl"]}
  module k8s_drain option wait_ready: {"type": "bool", "default": false}
  module k8s_drain option wait_ready_timeout: {"type": "int", "default": 600}
  module k8s_drain result blockers: {"type": "list of dict"}
  module k8s_drain result blockers.cause: {"type": "str"}
  module k8s_drain result blockers.name: {"type": "str"}
  module k8s_drain result blockers.namespace: {"type": "str"}
  module k8s_drain result blockers.node: {"type": "str"}
  module k8s_drain result blockers.reason: {"type": "str"}
  module k8s_drain result evicted: {"type": "list of dict"}
  module k8s_drain result evicted.name: {"type": "str"}
  module k8s_drain result evicted.namespace: {"type": "str"}
  module k8s_drain result evicted.node: {"type": "str"}
  module k8s_drain result evicted.reason: {"type": "str"}
  module k8s_drain result ignored: {"type": "list of dict"}
  module k8s_drain result ignored.name: {"type": "str"}
  module k8s_drain result ignored.namespace: {"type": "str"}
  module k8s_drain result ignored.node: {"type": "str"}
  module k8s_drain result ignored.reason: {"type": "str"}
  module k8s_drain result log: {"type": "list of dict"}
  module k8s_drain result nodes: {"type": "list of dict"}
  module k8s_drain result nodes.changed: {"type": "bool"}
  module k8s_drain result nodes.drained: {"type": "bool"}
  module k8s_drain result nodes.failed: {"type": "bool"}
  module k8s_drain result nodes.msg: {"type": "str"}
  module k8s_drain result nodes.name: {"type": "str"}
  module k8s_drain result nodes.result: {"type": "str"}
  module k8s_drain result nodes.was_cordoned: {"type": "bool"}
  module k8s_drain result remaining: {"type": "list of dict"}
  module k8s_drain result remaining.name: {"type": "str"}
  module k8s_drain result remaining.namespace: {"type": "str"}
  module k8s_drain result remaining.node: {"type": "str"}
  module k8s_drain result remaining.reason: {"type": "str"}
  module k8s_drain result result: {"type": "str"}
  module k8s_drain result returned: {"type": "list of dict"}
  module k8s_drain result returned.name: {"type": "str"}
  module k8s_drain result returned.namespace: {"type": "str"}
  module k8s_drain result returned.node: {"type": "str"}
  module k8s_drain result returned.reason: {"type": "str"}
  module k8s_drain result status: {"type": "int"}
  module k8s_drain result was_cordoned: {"type": "bool"}
  module k8s_exec: {}
  module k8s_exec option all_pods: {"type": "bool", "default": false}
  module k8s_exec option api_key: {"type": "str"}
  module k8s_exec option argv: {"type": "list of str"}
  module k8s_exec option ca_cert: {"type": "path", "aliases": ["ssl_ca_cert"]}
  module k8s_exec option chdir: {"type": "str"}
  module k8s_exec option client_cert: {"type": "path", "aliases": ["cert_file"]}
  module k8s_exec option client_key: {"type": "path", "aliases": ["key_file"]}
  module k8s_exec option command: {"type": "str"}
  module k8s_exec option container: {"type": "str"}
  module k8s_exec option context: {"type": "str"}
  module k8s_exec option creates: {"type": "str"}
  module k8s_exec option env: {"type": "dict"}
  module k8s_exec option helper_image: {"type": "str"}
  module k8s_exec option helper_pod: {"type": "dict"}
  module k8s_exec option host: {"type": "str"}
  module k8s_exec option impersonate_groups: {"type": "list of str"}
  module k8s_exec option impersonate_user: {"type": "str"}
  module k8s_exec option kubeconfig: {"type": "raw"}
  module k8s_exec option label_selectors: {"type": "list of str"}
  module k8s_exec option live_output: {"type": "bool", "default": false}
  module k8s_exec option log_file: {"type": "path"}
  module k8s_exec option log_level: {"type": "str", "choices": ["error", "warn", "info", "debug", "trace"]}
  module k8s_exec option max_failures: {"type": "int"}
  module k8s_exec option namespace: {"type": "str", "required": true}
  module k8s_exec option no_proxy: {"type": "str"}
  module k8s_exec option output_log: {"type": "path"}
  module k8s_exec option parallel: {"type": "int", "default": 10}
  module k8s_exec option password: {"type": "str"}
  module k8s_exec option persist_config: {"type": "bool"}
  module k8s_exec option pod: {"type": "list of str"}
  module k8s_exec option proxy: {"type": "str"}
  module k8s_exec option proxy_headers: {"type": "dict"}
  module k8s_exec option proxy_headers.basic_auth: {"type": "str"}
  module k8s_exec option proxy_headers.proxy_basic_auth: {"type": "str"}
  module k8s_exec option proxy_headers.user_agent: {"type": "str"}
  module k8s_exec option removes: {"type": "str"}
  module k8s_exec option shell: {"type": "str"}
  module k8s_exec option stdin: {"type": "str"}
  module k8s_exec option stdin_add_newline: {"type": "bool", "default": true}
  module k8s_exec option stdin_file: {"type": "path"}
  module k8s_exec option stdout_file: {"type": "path"}
  module k8s_exec option strip_empty_ends: {"type": "bool", "default": false}
  module k8s_exec option timeout: {"type": "int"}
  module k8s_exec option username: {"type": "str"}
  module k8s_exec option validate_certs: {"type": "bool", "aliases": ["verify_ssl"]}
  module k8s_exec option wait: {"type": "bool", "default": false}
  module k8s_exec option wait_timeout: {"type": "int", "default": 120}
  module k8s_exec result changed_pods: {"type": "list of str"}
  module k8s_exec result cmd: {"type": "list of str"}
  module k8s_exec result container: {"type": "str"}
  module k8s_exec result delta: {"type": "str"}
  module k8s_exec result end: {"type": "str"}
  module k8s_exec result log: {"type": "list of dict"}
  module k8s_exec result pod: {"type": "str"}
  module k8s_exec result pods: {"type": "list of dict"}
  module k8s_exec result rc: {"type": "int"}
  module k8s_exec result return_code: {"type": "int"}
  module k8s_exec result start: {"type": "str"}
  module k8s_exec result stderr: {"type": "str"}
  module k8s_exec result stdout: {"type": "str"}
  module k8s_exec result timedout: {"type": "dict"}
  variable inventory_hostname: {}
  variable omit: {}
examples:
  - {"ferry.kube.k8s_cp": {"delete": true, "exclude": [".git", "*.log"], "local_path": "site/", "mode": "u=rwX,go=rX", "namespace": "shop", "owner": "www-data", "pod": "web-0", "remote_path": "/srv/www"}, "name": "Make the web root like files/site, but keep its logs"}
  - {"ferry.kube.k8s_cp": {"all_pods": true, "content": "port=8080\n", "namespace": "shop", "no_preserve": true, "pod": "deploy/web", "remote_path": "/etc/shop/port.conf"}, "name": "Write a setting to every replica, as the container's user"}
  - {"ferry.kube.k8s_cp": {"all_pods": true, "backup": true, "local_path": "nginx.conf", "namespace": "shop", "pod": "deploy/web", "remote_path": "/etc/nginx/nginx.conf", "validate": "nginx -t -c %s"}, "name": "Check a configuration in every replica before it replaces the old one, and keep that", "register": "shipped"}
  - {"ferry.kube.k8s_cp": {"bandwidth_limit": "5MiB", "compare": "size_and_time", "fsync": true, "include": ["*.dump"], "local_path": "backups/db", "namespace": "shop", "pod": "db-0", "remote_path": "/backups/", "state": "from_pod"}, "name": "Update a nightly backup, reading and sending only what has changed"}
  - {"ferry.kube.k8s_cp": {"helper_image": "busybox", "local_path": "logs/web-0", "namespace": "shop", "pod": "web-0", "remote_path": "/var/log/shop/", "state": "from_pod"}, "name": "Fetch the logs from an image without a shell"}
  - {"ferry.kube.k8s_cp": {"context": "staging", "namespace": "shop", "pod": "deploy/restore", "remote_path": "/import", "source": {"context": "production", "namespace": "shop", "path": "/backups/", "pod": "sts/db"}}, "name": "Copy last night's backups from production into a pod in staging"}
  - {"ferry.kube.k8s_cp": {"helper_image": "busybox", "local_path": "backup/", "namespace": "shop", "pod": "pvc/data-db-0", "remote_path": "/", "state": "from_pod"}, "name": "Back up a claim whose workload is scaled to zero"}
  - {"ferry.kube.k8s_drain": {"delete_options": {"delete_emptydir_data": true, "ignore_daemonsets": true, "wait_timeout": 300}, "name": "worker-1"}, "name": "Drain a node for maintenance"}
  - {"ferry.kube.k8s_drain": {"delete_options": {"ignore_daemonsets": true, "surge": true, "wait_for_replacements": true, "wait_for_volume_detach": true}, "name": "worker-1", "uncordon_on_failure": true}, "name": "Drain it, and return only when the next node can go"}
  - {"ferry.kube.k8s_drain": {"name": "worker-1", "state": "uncordon", "wait_ready": true}, "name": "Return it to service after a reboot"}
  - {"ferry.kube.k8s_drain": {"delete_options": {"ignore_daemonsets": true, "wait_for_jobs": 300}, "node_selectors": ["pool=old"], "parallel": 2, "preflight": true}, "name": "Retire a node pool, two nodes at a time, unless that could not finish"}
  - {"ferry.kube.k8s_drain": {"cordon_owner": "upgrade", "delete_options": {"ignore_daemonsets": true}, "max_unavailable": 1, "max_unavailable_per": "topology.kubernetes.io/zone", "name": "worker-1"}, "name": "Drain a node when no other of its zone is out of service"}
  - {"ferry.kube.k8s_drain": {"cordon_owner": "upgrade", "name": "worker-1", "state": "uncordon"}, "name": "Lift that cordon, but no other"}
  - {"ferry.kube.k8s_exec": {"argv": ["./manage.py", "migrate", "--noinput"], "chdir": "/srv/shop", "env": {"DATABASE_PASSWORD": "{{ database_password }}"}, "live_output": true, "namespace": "shop", "output_log": "migration.log", "pod": "deploy/web", "timeout": 3600, "wait": true}, "name": "Migrate the database"}
  - {"ferry.kube.k8s_exec": {"command": "pg_dump --format custom shop", "namespace": "shop", "pod": "sts/db", "removes": "/data/PG_VERSION", "stdout_file": "shop.dump"}, "name": "Dump a database, unless it is still to be set up"}
  - {"ferry.kube.k8s_exec": {"all_pods": true, "command": "nginx -s reload", "label_selectors": ["app=web"], "max_failures": 0, "namespace": "shop", "parallel": 1}, "name": "Reload every replica, one at a time, and stop at the first failure"}
  - {"changed_when": false, "ferry.kube.k8s_exec": {"helper_image": "busybox", "namespace": "shop", "pod": "api", "shell": "wget -qO- localhost:8080/healthz \u0026\u0026 ls \"$TARGET_ROOT/data\""}, "name": "Ask a distroless container for its health, and list its data"}
  - {"changed_when": false, "failed_when": "gzip.rc | default(2) \u003e 1", "ferry.kube.k8s_exec": {"command": "grep -q gzip /etc/nginx/nginx.conf", "container": "nginx", "namespace": "shop", "pod": "web-0"}, "name": "Look for a setting", "register": "gzip"}
