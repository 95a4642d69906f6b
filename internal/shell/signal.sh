#!/bin/sh
# The one way to stop a script that an earlier stream has left. It starts no program, so it is quick among many
# processes, and works in a container that has nothing but sh.

# leads_script GROUP NONCE tells whether a script has that process group to itself. On WebSocket v5 the leader is the
# stream's own shell around the script. containerd 2 kills the leader when its stream breaks, and leaves the rest.
leads_script() { [ "$1" -gt 1 ] && { [ ! -e "/proc/$1" ] || has_argument "$1" "$2"; }; }

# signal NAME NONCE signals the script that has the nonce among its arguments, with its children. It fails once that
# script and its subshells are gone.
signal() {
  read -r shell_name </proc/$$/comm
  for proc in /proc/[0-9]*; do
    pid=${proc#/proc/}
    # This shell may have the nonce for an argument too, and so may its parent on WebSocket v5.
    case $pid in "$$" | "$PPID") continue ;; esac
    # The name comes first, as the arguments of another program can take long to read.
    read -r name <"$proc/comm" && [ "$name" = "$shell_name" ] || continue
    if has_argument "$pid" "$2" && read -r line <"$proc/stat"; then
      # shellcheck disable=SC2086 # state, parent, group
      set -- "$1" "$2" ${line##*) }
      # If that process has just ended, the next call looks for others.
      if leads_script "$5" "$2"; then kill "-$1" "-$5"; else kill "-$1" "$pid"; fi
      return 0
    fi
  done
  false
}
