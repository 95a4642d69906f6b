#!/bin/sh
# The one way to stop a script that an earlier stream has left. It starts no program, so it is quick among many
# processes, and works in a container that has nothing but sh.

# has_argument PID TEXT
has_argument() {
  # If the process ends meanwhile, bash's read fails and leaves the variable as it was.
  while line='' && IFS= read -r line || [ "$line" ]; do
    case $line in *"$2"*) return 0 ;; esac
  done <"/proc/$1/cmdline"
  false
}

# signal NAME NONCE PIDS signals the script that has the nonce among its arguments, with its children. PIDS is a glob.
# It fails once that script is gone.
signal() {
  for proc in /proc/$3; do
    pid=${proc#/proc/}
    # This shell may have the nonce for an argument too, and so may its parent on WebSocket v5.
    case $pid in "$$" | "$PPID") continue ;; esac
    has_argument "$pid" "$2" && read -r line <"$proc/stat" || continue
    # On WebSocket v5, the stream's own shell around the script leads the group.
    # shellcheck disable=SC2086 # state, parent, group
    set -- "$1" "$2" ${line##*) }
    has_argument "$5" "$2" 2>/dev/null && kill "-$1" "-$5" || kill "-$1" "$pid"
    return
  done
  false
}
