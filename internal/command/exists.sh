#!/bin/sh
# Prints whether the path $1 exists. An exit code would not do: CRI-O gives 1 for a shell that cannot start.
# test says no after any error too. To open the path tells which error it was.
LC_ALL=C
if [ -e "$1" ] || why=$( (true <"$1") 2>&1); then
  printf '\036exists'
else
  printf '\036%s' "$why"
fi
