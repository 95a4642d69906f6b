---
minor_changes:
  - The collection includes ``examples/execution-environment.yml``, which builds an image for AWX and
    ansible-navigator.
  - On ansible-core 2.19 and later, the plugins no longer use ``unsafe_proxy`` or a result's ``_task``, ``_host`` and
    ``_result``, which ansible-core plans to deprecate. A failure to print a progress line never fails a task.
