#!/bin/sh
# Ends a wrapper.sh whose greeting was lost, and with it its PID. $0 is its nonce. It has started nothing.
# On WebSocket v5 this script has a parent, with the same arguments.
for proc in /proc/[0-9]*; do
  case ${proc#/proc/} in "$$" | "$PPID") continue ;; esac
  while IFS= read -r line || [ "$line" ]; do
    case $line in *"$0"*) kill "${proc#/proc/}" ;; esac
  done <"$proc/cmdline"
done
echo "done"
