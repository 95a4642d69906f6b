#!/bin/sh
# What wrapper.sh and kept.sh share. enter.sh starts their loader, with a nonce as $0 and stderr on descriptor 3.
# Their names begin with _, as those of a container's own variables rarely do.
# shellcheck disable=SC2154 # the loader sets _programs

_sleep='sleep'

# _mark TEXT sends a marker, which the client filters out of the output.
_mark() { printf '\036%s%s\n' "$0" "$1" >&3; }

# _read_word reads one line, escaped for printf %b, into $_word.
_read_word() {
  IFS= read -r _word || return
  case $_word in *\\*) _word=$(printf %bx "$_word") && _word=${_word%x} ;; esac
}

# A sleep that is not reaped here would stay as a zombie under most containers' PID 1. bash can return from the
# first wait too early, after a command that signals its whole group.
_pause() {
  _earlier=$!
  trap '[ "$!" = "$_earlier" ] || kill -KILL $!; wait || wait; exit' TERM
  "$_sleep" "$1" 3>&- &
  wait $!
}

# _restore_pair puts the newlines back into $_pair, which is one of the variables in enter.sh's $_dropped.
_restore_pair() { _pair=$(printf %sx "$_pair" | tr '\036' '\n') && _pair=${_pair%x}; }

_has() { case "$_programs " in *" $1 "*) ;; *) false ;; esac; }

# _find_program NAME sets $_found, and changes IFS. command -v would also find the shell's builtins.
_find_program() {
  _found='' IFS=:
  for _dir in $PATH; do
    [ -f "${_dir:-.}/$1" ] && [ -x "${_dir:-.}/$1" ] && _found=${_dir:-.}/$1 && return
  done
  false
}
