#!/usr/bin/env bash
# Runs a command in a user's home folder. Of the tests' surroundings it keeps only Ansible and the cluster.
#
#   as_user.sh HOME CMD...
#
# The PATH is HOME/bin and the system's programs, less any Go.
# Once installed, the collections are read-only, also for root.
set -euo pipefail
if [[ ! ${UNSHARED:-} ]]; then UNSHARED=yes exec unshare --mount "$0" "$@"; fi
home=$(realpath -m "$1")
mkdir -p "$home/bin" && cd "$home"
ln -sf "$(dirname "$(command -v ansible)")"/ansible* bin/
for go in /usr/bin/go /bin/go; do [[ ! -e $go ]] || mount --bind /dev/null "$go"; done
if [[ -d .ansible/collections ]]; then
  mount --bind .ansible/collections .ansible/collections
  mount -o remount,bind,ro .ansible/collections
fi
exec env -i HOME="$home" PATH="$home/bin:/usr/bin:/bin" LANG=C.UTF-8 KUBECONFIG="$FERRY_TEST_KUBECONFIG" \
  ANSIBLE_REMOTE_TMP="$home/.tmp" ANSIBLE_NOCOLOR=1 "${@:2}"
