#!/bin/sh
# WANT_JSON
# GNU General Public License v3.0 or later; see LICENSE.
# The action plugin chooses the executable for this host. The documentation is in k8s_exec.yml.
exec "${FERRY_KUBE_EXECUTABLE:?is set by the action plugin of ferry.kube.k8s_exec}" "$1"
