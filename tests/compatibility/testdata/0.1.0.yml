---
# "go run ./tests/compatibility" wrote this file. Do not edit it.
interface:
  callback full_log: {}
  callback full_log option log_file: {"type": "str", "env": ["FERRY_LOG_FILE"]}
  environment ANSIBLE_DEBUG_LOGS: {}
  environment FERRY_LOG_FILE: {}
  environment FERRY_LOG_LEVEL: {}
  environment ORIGINAL_STDOUT_CALLBACK: {}
  environment XDG_CACHE_HOME: {}
  group k8s has k8s_cp: {}
  group k8s has k8s_drain: {}
  group k8s has k8s_exec: {}
  module k8s_cp: {}
  module k8s_cp option all_pods: {"type": "bool", "default": false}
  module k8s_cp option api_key: {"type": "str"}
  module k8s_cp option ca_cert: {"type": "path", "aliases": ["ssl_ca_cert"]}
  module k8s_cp option client_cert: {"type": "path", "aliases": ["cert_file"]}
  module k8s_cp option client_key: {"type": "path", "aliases": ["key_file"]}
  module k8s_cp option compress: {"type": "str", "default": "auto", "choices": ["auto", "always", "never"]}
  module k8s_cp option container: {"type": "str"}
  module k8s_cp option content: {"type": "str"}
  module k8s_cp option content_is_b64: {"type": "bool", "default": false}
  module k8s_cp option contents_only: {"type": "bool", "default": false}
  module k8s_cp option context: {"type": "str"}
  module k8s_cp option delete: {"type": "bool", "default": false}
  module k8s_cp option directory_mode: {"type": "raw"}
  module k8s_cp option exclude: {"type": "list of str"}
  module k8s_cp option follow: {"type": "bool", "default": false}
  module k8s_cp option force: {"type": "bool", "default": true}
  module k8s_cp option group: {"type": "str"}
  module k8s_cp option helper_image: {"type": "str"}
  module k8s_cp option host: {"type": "str"}
  module k8s_cp option impersonate_groups: {"type": "list of str"}
  module k8s_cp option impersonate_user: {"type": "str"}
  module k8s_cp option kubeconfig: {"type": "raw"}
  module k8s_cp option label_selectors: {"type": "list of str"}
  module k8s_cp option local_path: {"type": "path"}
  module k8s_cp option log_file: {"type": "path"}
  module k8s_cp option log_level: {"type": "str", "choices": ["error", "warn", "info", "debug", "trace"]}
  module k8s_cp option mode: {"type": "raw"}
  module k8s_cp option namespace: {"type": "str", "required": true}
  module k8s_cp option no_preserve: {"type": "bool", "default": false}
  module k8s_cp option no_proxy: {"type": "str"}
  module k8s_cp option owner: {"type": "str"}
  module k8s_cp option parallel: {"type": "int", "default": 10}
  module k8s_cp option password: {"type": "str"}
  module k8s_cp option persist_config: {"type": "bool"}
  module k8s_cp option pod: {"type": "str"}
  module k8s_cp option proxy: {"type": "str"}
  module k8s_cp option proxy_headers: {"type": "dict"}
  module k8s_cp option proxy_headers.basic_auth: {"type": "str"}
  module k8s_cp option proxy_headers.proxy_basic_auth: {"type": "str"}
  module k8s_cp option proxy_headers.user_agent: {"type": "str"}
  module k8s_cp option remote_path: {"type": "str", "required": true}
  module k8s_cp option state: {"type": "str", "default": "to_pod", "choices": ["to_pod", "from_pod"]}
  module k8s_cp option username: {"type": "str"}
  module k8s_cp option validate_certs: {"type": "bool", "aliases": ["verify_ssl"]}
  module k8s_cp option verify: {"type": "str", "default": "size", "choices": ["size", "checksum"]}
  module k8s_cp option wait: {"type": "bool", "default": false}
  module k8s_cp option wait_timeout: {"type": "int", "default": 120}
  module k8s_cp result bytes: {"type": "int"}
  module k8s_cp result checksum: {"type": "str"}
  module k8s_cp result container: {"type": "str"}
  module k8s_cp result deleted: {"type": "list of str"}
  module k8s_cp result dest: {"type": "str"}
  module k8s_cp result files: {"type": "int"}
  module k8s_cp result log: {"type": "list of dict"}
  module k8s_cp result mode: {"type": "str"}
  module k8s_cp result pod: {"type": "str"}
  module k8s_cp result pods: {"type": "list of dict"}
  module k8s_cp result reason: {"type": "str"}
  module k8s_cp result result: {"type": "str"}
  module k8s_cp result size: {"type": "int"}
  module k8s_cp result status: {"type": "int"}
  module k8s_drain: {}
  module k8s_drain option api_key: {"type": "str"}
  module k8s_drain option ca_cert: {"type": "path", "aliases": ["ssl_ca_cert"]}
  module k8s_drain option client_cert: {"type": "path", "aliases": ["cert_file"]}
  module k8s_drain option client_key: {"type": "path", "aliases": ["key_file"]}
  module k8s_drain option context: {"type": "str"}
  module k8s_drain option delete_options: {"type": "dict"}
  module k8s_drain option delete_options.critical_last: {"type": "bool", "default": false}
  module k8s_drain option delete_options.delete_emptydir_data: {"type": "bool", "default": false}
  module k8s_drain option delete_options.disable_eviction: {"type": "bool", "default": false}
  module k8s_drain option delete_options.force: {"type": "bool", "default": false}
  module k8s_drain option delete_options.ignore_daemonsets: {"type": "bool", "default": false}
  module k8s_drain option delete_options.skip_wait_for_delete_timeout: {"type": "int", "default": 0}
  module k8s_drain option delete_options.surge: {"type": "bool", "default": false}
  module k8s_drain option delete_options.terminate_grace_period: {"type": "int"}
  module k8s_drain option delete_options.wait: {"type": "bool", "default": true}
  module k8s_drain option delete_options.wait_for_replacements: {"type": "bool", "default": false}
  module k8s_drain option delete_options.wait_for_volume_detach: {"type": "bool", "default": false}
  module k8s_drain option delete_options.wait_sleep: {"type": "int", "default": 5}
  module k8s_drain option delete_options.wait_timeout: {"type": "int", "default": 600}
  module k8s_drain option host: {"type": "str"}
  module k8s_drain option impersonate_groups: {"type": "list of str"}
  module k8s_drain option impersonate_user: {"type": "str"}
  module k8s_drain option kubeconfig: {"type": "raw"}
  module k8s_drain option log_file: {"type": "path"}
  module k8s_drain option log_level: {"type": "str", "choices": ["error", "warn", "info", "debug", "trace"]}
  module k8s_drain option name: {"type": "str", "required": true}
  module k8s_drain option no_proxy: {"type": "str"}
  module k8s_drain option password: {"type": "str"}
  module k8s_drain option persist_config: {"type": "bool"}
  module k8s_drain option pod_selectors: {"type": "list of str", "aliases": ["label_selectors"]}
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
  module k8s_drain result evicted: {"type": "list of dict"}
  module k8s_drain result evicted.name: {"type": "str"}
  module k8s_drain result evicted.namespace: {"type": "str"}
  module k8s_drain result evicted.reason: {"type": "str"}
  module k8s_drain result ignored: {"type": "list of dict"}
  module k8s_drain result ignored.name: {"type": "str"}
  module k8s_drain result ignored.namespace: {"type": "str"}
  module k8s_drain result ignored.reason: {"type": "str"}
  module k8s_drain result log: {"type": "list of dict"}
  module k8s_drain result remaining: {"type": "list of dict"}
  module k8s_drain result remaining.name: {"type": "str"}
  module k8s_drain result remaining.namespace: {"type": "str"}
  module k8s_drain result remaining.reason: {"type": "str"}
  module k8s_drain result result: {"type": "str"}
  module k8s_drain result returned: {"type": "list of dict"}
  module k8s_drain result returned.name: {"type": "str"}
  module k8s_drain result returned.namespace: {"type": "str"}
  module k8s_drain result returned.reason: {"type": "str"}
  module k8s_drain result status: {"type": "int"}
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
  module k8s_exec option host: {"type": "str"}
  module k8s_exec option impersonate_groups: {"type": "list of str"}
  module k8s_exec option impersonate_user: {"type": "str"}
  module k8s_exec option kubeconfig: {"type": "raw"}
  module k8s_exec option label_selectors: {"type": "list of str"}
  module k8s_exec option log_file: {"type": "path"}
  module k8s_exec option log_level: {"type": "str", "choices": ["error", "warn", "info", "debug", "trace"]}
  module k8s_exec option namespace: {"type": "str", "required": true}
  module k8s_exec option no_proxy: {"type": "str"}
  module k8s_exec option parallel: {"type": "int", "default": 10}
  module k8s_exec option password: {"type": "str"}
  module k8s_exec option persist_config: {"type": "bool"}
  module k8s_exec option pod: {"type": "str"}
  module k8s_exec option proxy: {"type": "str"}
  module k8s_exec option proxy_headers: {"type": "dict"}
  module k8s_exec option proxy_headers.basic_auth: {"type": "str"}
  module k8s_exec option proxy_headers.proxy_basic_auth: {"type": "str"}
  module k8s_exec option proxy_headers.user_agent: {"type": "str"}
  module k8s_exec option removes: {"type": "str"}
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
  - {"ferry.kube.k8s_cp": {"all_pods": true, "content": "port=8080\n", "namespace": "shop", "no_preserve": true, "pod": "deploy/web", "remote_path": "/etc/shop/port.conf"}, "name": "Write a setting in every replica, as the container's user"}
  - {"ferry.kube.k8s_cp": {"helper_image": "busybox", "local_path": "logs/web-0", "namespace": "shop", "pod": "web-0", "remote_path": "/var/log/shop/", "state": "from_pod"}, "name": "Fetch the logs from an image without a shell"}
  - {"ferry.kube.k8s_drain": {"delete_options": {"delete_emptydir_data": true, "ignore_daemonsets": true, "wait_timeout": 300}, "name": "worker-1"}, "name": "Drain a node for maintenance"}
  - {"ferry.kube.k8s_drain": {"delete_options": {"ignore_daemonsets": true, "surge": true, "wait_for_replacements": true, "wait_for_volume_detach": true}, "name": "worker-1", "uncordon_on_failure": true}, "name": "Drain it, and return only when the next node can go"}
  - {"ferry.kube.k8s_drain": {"name": "worker-1", "state": "uncordon", "wait_ready": true}, "name": "Return it to service after a reboot"}
  - {"ferry.kube.k8s_exec": {"argv": ["./manage.py", "migrate", "--noinput"], "chdir": "/srv/shop", "env": {"DATABASE_PASSWORD": "{{ database_password }}"}, "namespace": "shop", "pod": "deploy/web", "timeout": 600, "wait": true}, "name": "Migrate the database"}
  - {"ferry.kube.k8s_exec": {"command": "pg_dump --format custom shop", "namespace": "shop", "pod": "sts/db", "removes": "/data/PG_VERSION", "stdout_file": "shop.dump"}, "name": "Dump a database, unless it is still to be set up"}
  - {"ferry.kube.k8s_exec": {"all_pods": true, "command": "nginx -s reload", "label_selectors": ["app=web"], "namespace": "shop", "parallel": 2}, "name": "Reload every replica, two at a time"}
  - {"changed_when": false, "failed_when": "gzip.rc \u003e 1", "ferry.kube.k8s_exec": {"command": "grep -q gzip /etc/nginx/nginx.conf", "container": "nginx", "namespace": "shop", "pod": "web-0"}, "name": "Look for a setting", "register": "gzip"}
