"""The names of ansible-core that are private, or that differ between its versions.

The methods that ActionBase gives its subclasses, such as _execute_module, are not here: no action plugin works
without them.
"""

from __future__ import annotations

import inspect
import json
from typing import TYPE_CHECKING, Any

from ansible import constants
from ansible.module_utils.common.text.converters import to_text
from ansible.module_utils.common.yaml import yaml_load
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import connection_loader
from ansible.release import __version__
from ansible.template import Templar
from ansible.utils.display import Display

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ansible.executor.task_result import TaskResult
    from ansible.inventory.host import Host
    from ansible.playbook.play_context import PlayContext
    from ansible.playbook.task import Task
    from ansible.plugins.action import ActionBase
    from ansible.plugins.connection import ConnectionBase

# Version 2.19 made a result's attributes public, and stopped treating every plain string as a template.
BEFORE_2_19 = tuple(int(number) for number in __version__.split(".")[:2]) < (2, 19)


def result_task(result: TaskResult) -> Task:
    return result._task if BEFORE_2_19 else result.task


def result_host(result: TaskResult) -> Host:
    return result._host if BEFORE_2_19 else result.host


def result_values(result: TaskResult) -> Mapping[str, Any]:
    values: Mapping[str, Any] = result._result if BEFORE_2_19 else result.result
    return values


def never_templated(variables: dict[str, Any]) -> dict[str, Any]:
    """Return the variables in a form that Ansible does not evaluate, even if a value contains "{{"."""
    if not BEFORE_2_19:
        return variables
    # Later versions will warn of this import, and then remove the module.
    from ansible.utils.unsafe_proxy import wrap_var

    wrapped: dict[str, Any] = wrap_var(variables)
    return wrapped


def plain_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy with text in place of vault strings and dates, which JSON cannot hold."""
    plain: dict[str, Any] = json.loads(json.dumps(values, default=to_text))
    return plain


def define_connection_options(module_name: str, documentation: str) -> None:
    """Give Ansible a connection's options, so that it does not parse the documentation itself.

    It would do that for every task, with a loader that notes the origin of each value and takes much longer.
    """
    options = yaml_load(documentation)["options"]
    constants.config.initialize_plugin_configuration_definitions("connection", module_name, options)


def connection_variables(connection: ConnectionBase, variables: dict[str, Any]) -> dict[str, Any]:
    """Return the variables that a connection's set_options was given, with their templates evaluated.

    Ansible has done that, and has added _extras, except for the reset_connection of versions before 2.18.
    """
    if not BEFORE_2_19 or "_extras" in variables:
        return variables
    templar = Templar(loader=DataLoader(), variables=variables)
    names = constants.config.get_plugin_vars("connection", connection._load_name)
    return {name: templar.template(variables[name]) for name in names if name in variables}


def local_connection(play_context: PlayContext) -> tuple[ConnectionBase, PlayContext]:
    """Return a connection to the controller, which has none of a host's settings, and its play context."""
    local_context = play_context.copy()
    local_context.executable = constants.DEFAULT_EXECUTABLE
    local_context.shell = "sh"
    connection = connection_loader.get("ansible.builtin.local", local_context)
    connection.set_options()
    connection._shell.set_options(direct={"remote_tmp": constants.DEFAULT_LOCAL_TMP})
    return connection, local_context


def task_id(task: Task) -> str:
    """Return an ID that is the same in the playbook's process and in a worker. No version has a public one."""
    return str(getattr(task, "_uuid", None) or task.get_path() or task.action)


def becomes_unprivileged(action: ActionBase) -> bool:
    """Report whether the module runs as a user who is neither an administrator nor the login user."""
    try:
        return bool(action._is_become_unprivileged())
    except (AttributeError, TypeError):
        # What is prepared for an unprivileged user also works for root.
        return bool(action._connection.become)


def display_on_stderr(line: str) -> None:
    """Have the playbook's process print a line, also when a worker calls this."""
    display = Display()
    send = getattr(getattr(display, "_final_q", None), "send_display", None)
    # The playbook's process evaluates the arguments, and a wrong one would end its thread that collects results.
    if send and list(inspect.signature(send).parameters) == ["method", "args", "kwargs"]:
        # display() would do the same, but ansible-runner's wrapper of it writes to the worker's own stderr.
        send("display", line, stderr=True)
    else:
        display.display(line, stderr=True)
