"""An action for the tests. It calls the connection directly, as Ansible's own actions put only temporary files."""

import hashlib
from pathlib import Path

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        args = self._task.args
        if "put" in args:
            self._connection.put_file(args["put"], args["to"])
            return {}
        if "fetch" in args:
            self._connection.fetch_file(args["fetch"], args["to"])
            return {}
        rc, stdout, stderr = self._connection.exec_command(args["run"], Path(args["stdin"]).read_bytes())
        return {"rc": rc, "stdout": hashlib.sha256(stdout).hexdigest(), "stderr": hashlib.sha256(stderr).hexdigest()}
