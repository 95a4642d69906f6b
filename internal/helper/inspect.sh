#!/bin/sh
# Finds the container's first process: the one with the lowest PID that has the text $1 in its mount table. It prints
# that PID, its own status, that of the process, and the process's working directory. It also writes to the file $2.
command -v cat >/dev/null && command -v readlink >/dev/null || exit
echo used >"$2"

first=''
for proc in /proc/[0-9]*; do
  pid=${proc#/proc/}
  [ ! "$first" ] || [ "$pid" -lt "$first" ] || continue
  case $(cat "$proc/mountinfo") in *"$1"*) first=$pid ;; esac
done

printf '\0%s\0' "$first"
cat /proc/self/status
printf '\0'
cat "/proc/$first/status"
printf '\0'
readlink "/proc/$first/cwd"
printf '\0'
