#!/bin/sh
# The scripts that stop processes share this function. A nonce among its arguments identifies a shell, as a PID cannot.

# has_argument PID TEXT
has_argument() {
  # If the process ends meanwhile, bash's read fails and leaves the variable as it was.
  while line='' && IFS= read -r line || [ "$line" ]; do
    case $line in *"$2"*) return 0 ;; esac
  done <"/proc/$1/cmdline"
  false
}
