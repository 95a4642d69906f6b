---
minor_changes:
  - k8s_exec - ``shell`` takes a script for ``sh -c``.
  - k8s_exec - ``live_output`` shows the output while the command runs, and ``output_log`` appends it to a file whatever
    the outcome. A running command gets a progress line every 30 seconds.
  - k8s_exec - ``helper_image`` runs the command in an ephemeral container, for an image that lacks the program or a shell.
  - k8s_exec - the message about several pods that have failed has each exit code, and the last line of stderr.
  - k8s_exec - a large result needs a quarter of the memory.
  - k8s_exec - a command with thousands of arguments no longer takes seconds to start when the task has ``timeout``,
    ``chdir``, ``env`` or standard input.
  - k8s_exec - a task that the module skips no longer returns ``skipped`` in the way that ansible-core 2.22 deprecates.
security_fixes:
  - k8s_exec - messages and the log show a command's first word only up to its first ``=`` or space, so
    ``PGPASSWORD=x psql`` no longer leaks the password.
bugfixes:
  - k8s_exec - the task fails if ``stdin_file`` is truncated or rewritten while it is read.
  - k8s_exec - a background process that keeps stdout or stderr open no longer blocks a task that has ``timeout``,
    ``chdir``, ``env`` or standard input.
  - k8s_exec - if the connection breaks while a command starts, the task stops the shell that it started in the
    container, or warns that it cannot. ``creates`` with ``chdir`` no longer crashes in that case.
  - k8s_exec - when the node is down, the task no longer says that the command may have run. The message and the log no
    longer quote the command.
