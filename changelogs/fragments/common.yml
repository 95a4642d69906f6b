---
minor_changes:
  - The collection includes ``examples/execution-environment.yml``, which builds an image for AWX and
    ansible-navigator.
  - On ansible-core 2.19 and later, the plugins no longer use ``unsafe_proxy`` or a result's ``_task``, ``_host`` and
    ``_result``, which ansible-core plans to deprecate.
  - k8s_cp, k8s_drain, k8s_exec - a request that started nothing is retried for up to 30 seconds after a transient
    error, such as a 429, a 503 or a refused connection. The retry honors ``Retry-After``. A task can therefore take
    that long to fail if the API server is down.
  - k8s_cp, k8s_drain, k8s_exec - large lists are read from the API server in pages.
  - k8s_cp, k8s_drain, k8s_exec - a 401 names the credential and the server, and says when a token expired.
  - k8s_cp, k8s_drain, k8s_exec - the message for a misspelt or misplaced option suggests the one that is meant.
  - k8s_cp, k8s_drain, k8s_exec - a progress line that has not changed is repeated every 30 seconds instead of every 4.
  - k8s_cp, k8s_drain, k8s_exec - a task warns if its host is a container with another connection than
    ``ferry.kube.kubectl``, as the module then runs there and leaves its executable.
security_fixes:
  - k8s_cp, k8s_drain, k8s_exec - error messages no longer quote the query string of a URL, which can contain a command.
bugfixes:
  - k8s_cp, k8s_drain, k8s_exec - a dict option that is given as the text of a Python dict, as a template can make it,
    keeps the backslashes, line breaks and control characters of its values. ``None`` is no longer read as a word.
  - k8s_cp, k8s_drain, k8s_exec - a value that is not valid UTF-8 is also refused if it contains the text ``\ufffd``.
  - k8s_cp, k8s_exec - a quiet stream is pinged after 5 seconds, so that a load balancer with an idle limit of 10
    seconds no longer closes it.
  - k8s_cp, k8s_exec - behind a proxy that passes only WebSockets, a role without ``get`` on ``pods/exec`` is named as
    the cause. The message was ``Upgrade request required``.
  - k8s_cp, k8s_drain, k8s_exec - a proxy's own 200 or 404 response is no longer mistaken for the API server's.
  - k8s_cp, k8s_drain, k8s_exec - a task continues when the client certificate from a credential plugin expires.
  - k8s_cp, k8s_drain, k8s_exec - a failure to print a progress line never fails a task.
