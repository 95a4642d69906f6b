"""What the action plugins share: all that an executable cannot do for itself."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleFileNotFound
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ansible_collections.ferry.kube.plugins.plugin_utils import compat, executable, logfile, pod_host, progress
from ansible_collections.ferry.kube.plugins.plugin_utils.cache import MAY_CREATE, UnavailableError

# A kubeconfig's text where paths belong. The module reports that without quoting it, as a failed search would.
FILE_TEXT = re.compile(r"\n.|^\s*\{|[^/:]{256}|^[\w+/=]{512}")


def drop_omitted(omit: object, values: dict[str, Any]) -> dict[str, Any]:
    """Drop, at any depth, the placeholder string that stands for `omit` before Ansible 2.19."""
    return {
        name: drop_omitted(omit, value) if isinstance(value, dict) else value
        for name, value in values.items()
        if not (isinstance(omit, str) and value == omit)
    }


def log_variables(local: bool) -> dict[str, str]:
    """Return the controller's settings for the log, which ssh and become would drop."""
    variables = {name: os.environ.get(name, "").strip() for name in ("ANSIBLE_DEBUG_LOGS", "FERRY_LOG_LEVEL")}
    if local:
        variables["FERRY_LOG_FILE"] = logfile.resolve(os.environ.get("FERRY_LOG_FILE"))
    return {name: value for name, value in variables.items() if value}


def add_lines(entries: list[dict[str, Any]]) -> None:
    """Give each pod's result stdout_lines and stderr_lines, which Ansible adds only at the top of a result."""
    for entry in entries:
        for output in entry.keys() & {"stdout", "stderr"}:
            entry[f"{output}_lines"] = entry[output].splitlines()


class KubeAction(ActionBase):  # type: ignore[misc]  # ansible-core ships no type information
    """Runs the launcher named by `module` with the executable for the task's host."""

    module: str
    works_in_pod = True

    _connection: Any
    _play_context: Any
    _supports_check_mode = True
    _supports_async = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        task_vars = task_vars or {}
        # Ansible 2.16 cannot write vault strings or dates into an args file.
        args = compat.plain_values(self._upstream_defaults(task_vars) | self._task.args)
        kubeconfig = args.get("kubeconfig")
        if kubeconfig is not None and not isinstance(kubeconfig, (str, dict)):
            raise AnsibleActionFail(
                "Error while reading kubeconfig parameter - "
                f"a string or dict expected, but got {type(kubeconfig)} instead"
            )

        if self._connection.transport == pod_host.TRANSPORT:
            return result | self._run_for_pod_host(args, task_vars)
        if pod_host.is_container(self._connection.transport):
            Display().warning(
                f"ferry.kube.{self.module} runs inside the container that is this task's host, and leaves its "
                "executable there. Add delegate_to: localhost to the task, or use the connection ferry.kube.kubectl."
            )
        return result | self._run_module(args, task_vars)

    def _run_for_pod_host(self, args: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        """Run the module on the controller, in the host's cluster unless the task names both a cluster and a target."""
        if self._task.async_val:  # Ansible would look for the job in the pod.
            raise AnsibleActionFail(
                f"ferry.kube.{self.module} runs on the controller, so async needs delegate_to: localhost, and the "
                "options that name the cluster and the target."
            )
        connection, play_context, environment = self._connection, self._play_context, self._task.environment
        variables: dict[str, Any] = {}
        self._compute_environment_string(variables)
        names_target = not self.works_in_pod or pod_host.names_pods(args)
        host_options = None
        try:
            if not (names_target and pod_host.names_cluster(args, variables)):
                host_options = pod_host.take_connection(connection, args)
                self._task.environment = []  # It is meant for the pod.
                if self.works_in_pod:
                    pod_host.fill_in_pod(connection, args)
            self._connection, self._play_context = compat.local_connection(play_context)
            return self._run_module(args, task_vars, host_options)
        finally:
            self._connection, self._play_context, self._task.environment = connection, play_context, environment

    def _run_module(
        self, args: dict[str, Any], task_vars: dict[str, Any], host_options: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        wrap_async = self._task.async_val and not self._connection.has_native_async
        environment = self._task.environment
        try:
            local = self._connection.transport == "local"
            if local:
                self.find_local_files(args)
            # Ansible templates the environment, and this path contains text from the host.
            launcher_variables = compat.never_templated({"FERRY_KUBE_EXECUTABLE": self._executable(local)})
            log_settings = compat.never_templated(log_variables(local))
            self._task.environment = [log_settings, *(environment or []), launcher_variables]
            host = str(task_vars.get("inventory_hostname", ""))
            with self._progress(host, local) as progress_file:
                args["_ansible_ferry_kube"] = self._task_info(host) | {
                    "progress_file": progress_file,
                    "host_options": host_options,
                }
                result: dict[str, Any] = self._execute_module(
                    f"ferry.kube.{self.module}", module_args=args, task_vars=task_vars, wrap_async=wrap_async
                )
            # ansible-core 2.22 deprecates "skipped" in a module's own result.
            if result.pop("ferry_kube_skipped", False):
                result["skipped"] = True
            add_lines(result.get("pods", []))
            return result
        except AnsibleFileNotFound as error:  # Ansible 2.16 would end a whole loop on it
            raise AnsibleActionFail(f"Failed to find the kubeconfig: {error}") from error
        finally:
            self._task.environment = environment
            # An async job has taken its directory over by now.
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def _executable(self, local: bool) -> str:
        try:
            if getattr(self._connection._shell, "_IS_WINDOWS", False):
                raise UnavailableError("there is none for Windows. Add delegate_to: localhost to the task.")
            # Another user may be unable to reach the collection.
            if local and not compat.becomes_unprivileged(self):
                path = executable.on_controller(self.module)
                if path:
                    return path
            remote_tmp = self.get_shell_option("remote_tmp", default="~/.ansible/tmp")
            # Made by another user, a folder outside the home would be closed to the one who logs in.
            if remote_tmp.startswith("~") or not self._connection.become:
                remote_tmp = MAY_CREATE + remote_tmp
            return executable.on_host(self.module, self._run_script, remote_tmp, self._upload)
        except (UnavailableError, OSError) as error:
            raise AnsibleActionFail(
                f"Could not get the executable of ferry.kube.{self.module} ready: {error}"
            ) from None

    def _task_info(self, host: str) -> dict[str, Any]:
        """Return what the module's log needs to know of the task."""
        task = self._task
        name = task.get_name().encode(errors="replace").decode()  # the module refuses what is not UTF-8
        return {"task": name, "task_id": compat.task_id(task), "host": host, "no_log": bool(task.no_log)}

    def _progress(self, host: str, local: bool) -> AbstractContextManager[str | None]:
        if not local or self._task.async_val or self._task.no_log or not progress.is_enabled():
            return nullcontext()
        directory = self._connection._shell.tmpdir or self._make_tmp_path()
        return progress.following(os.path.join(directory, "progress"), host, shared=compat.becomes_unprivileged(self))

    def _upstream_defaults(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        """Return what module_defaults would have given kubernetes.core's module.

        Without it, a task whose collection name was changed would go to the default cluster.
        """
        by_target: dict[str, Any] = {}
        for level in self._task.module_defaults or []:
            by_target.update(level)
        defaults: dict[str, Any] = {}
        for target in ("group/ansible.builtin.k8s", "group/kubernetes.core.k8s", f"kubernetes.core.{self.module}"):
            values = by_target.get(target) or {}
            if isinstance(values, dict):  # one that the task overrides may refer to an undefined variable
                values = {name: value for name, value in values.items() if name not in self._task.args}
            defaults.update(self._templar.template(values))
        return drop_omitted(task_vars.get("omit"), defaults)

    def find_local_files(self, args: dict[str, Any]) -> None:
        """Resolve paths against the role and playbook, for a module that runs on the controller."""
        self.find_kubeconfig(args, "kubeconfig")

    def find_kubeconfig(self, options: dict[str, Any], copy_name: str) -> None:
        """Resolve the kubeconfig among some options. A file that must be decrypted is named after copy_name."""
        paths = options.get("kubeconfig")
        if isinstance(paths, str) and not FILE_TEXT.search(paths):
            found = (self._find_needle("files", path) for path in paths.strip("\r\n").split(os.pathsep) if path)
            plain = (self._decrypt(path, f"{copy_name}-{index}") for index, path in enumerate(found))
            options["kubeconfig"] = os.pathsep.join(plain)

    def find_source(self, path: str) -> str:
        """Take a path as given if it exists, and else look under files/."""
        if os.path.exists(path):
            # The module runs in the playbook's directory, which need not be ours.
            beside_playbook = os.path.exists(os.path.join(self._loader.get_basedir(), path))
            return path if beside_playbook else os.path.join(os.getcwd(), path)
        try:
            found: str = self._find_needle("files", path)
        except AnsibleFileNotFound:
            return path  # the module expands variables in it, and has the message that playbooks expect
        # The search strips the endings that ask for a directory's contents.
        return os.path.join(found, "") if os.path.basename(path) in ("", ".", "..") else found

    def _decrypt(self, path: str, copy_name: str) -> str:
        plain: str = self._loader.get_real_file(path, decrypt=True)
        if os.path.samefile(plain, path):
            return path
        try:
            # The task's directory lasts as long as the module does, also under async.
            return self._upload(plain, copy_name)
        finally:
            self._loader.cleanup_tmp_file(plain)

    def _upload(self, source: str, name: str) -> str:
        shell = self._connection._shell
        directory = shell.tmpdir or self._make_tmp_path()
        path: str = shell.join_path(directory, name)
        self._transfer_file(source, path)
        self._fixup_perms2([directory, path])
        return path

    def _run_script(self, script: str) -> tuple[int, str, str]:
        # The rest of the task's environment may hold secrets, and is not needed.
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        if cache_home := environment.get("XDG_CACHE_HOME"):
            script = f"XDG_CACHE_HOME={shlex.quote(str(cache_home))}; {script}"
        outcome = self._low_level_execute_command(script, sudoable=True)
        return outcome["rc"], outcome["stdout"], outcome["stderr"]
