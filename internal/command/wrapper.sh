#!/bin/sh
# The parent of a command that needs input, a directory, variables or a time limit. enter.sh starts it, with a
# nonce as $0. Settings come on stdin, which keeps them out of the audit log, as one word a line, escaped for
# printf %b. Notes for the client go to stderr, the last to stdout, and the client sieves them out.
#
# It never becomes the command: containerd cuts stdin as soon as stdout or stderr is closed, as by "cat >file".
# Its names begin with _, so that they change no variable of the container's.
# shellcheck disable=SC2154 # enter.sh sets _leader, _count and _dropped

# The shell's own remarks, such as "Terminated", are not the command's output.
exec 3>&2 2>/dev/null

_note() { printf '\036%s%s\n' "$0" "$1" >&3; }

_refuse() { _note "refused $1" && exit 127; }

_next() { IFS= read -r _word && case $_word in *\\*) _word=$(printf %bx "$_word") && _word=${_word%x} ;; esac; }

# A sleep that is not reaped here would stay as a zombie under most containers' PID 1.
_nap() {
  _earlier=$!
  trap '[ "$!" = "$_earlier" ] || kill -KILL $!; wait; exit' TERM
  sleep "$1" 3>&- &
  wait $!
}

# command -v would also find the shell's builtins.
_find() {
  _found='' IFS=:
  for _dir in $PATH; do
    [ -f "${_dir:-.}/$1" ] && [ -x "${_dir:-.}/$1" ] && _found=${_dir:-.}/$1 && return
  done
  false
}

# _start runs in a subshell, and becomes the command. Variables that a shell cannot hold are set by env.
_start() {
  set -f
  # Appending copies the whole variable, so the list grows by a part at a time.
  _list='' _part='' _n=0
  while [ $((_n += 1)) -le "$_count" ]; do
    _part="$_part \"\$_word$_n\""
    [ $((_n % 99)) != 0 ] || _list=$_list$_part _part=''
  done
  eval "set -- $_list$_part"
  while [ $((_n -= 1)) -gt 0 ]; do unset "_word$_n"; done

  _find env
  _program=$1 _n=$# _env=$_found IFS='
'
  case $1 in *=*) _env='' ;; esac
  while _next && [ "$_word" ]; do set -- "$_word" "$@"; done
  [ ! "$_env" ] || for _pair in $_dropped; do
    _pair=$(printf %sx "$_pair" | tr '\036' '\n') && set -- "${_pair%x}" "$@"
  done
  unset _ferry _leader _count _dropped

  while _next && [ "$_word" ]; do command export "${_word?}" || _refuse env; done
  _next || exit # only the last word proves that the settings are whole
  [ ! "$_word" ] || cd -P "$_word" || { [ -d "$_word" ] && _refuse entry; } || _refuse directory
  case $_program in
  */*) [ -e "$_program" ] || _refuse file && [ -f "$_program" ] && [ -x "$_program" ] || _refuse permission ;;
  *) _find "$_program" || _refuse program ;;
  esac
  [ $# = "$_n" ] || { [ "$_env" ] && set -- "$_env" -- "$@"; } || _refuse env
  [ "$_input" ] || exec </dev/null
  exec "$@" 2>&3 3>&-
}

_helpers=''
command -v sleep >/dev/null && _sleep=yes || _sleep=no
_note "ready $$ $_leader $_sleep"
_next && _input=$_word && _next && _seconds=$_word && _next || exit

# If the client is gone, this keeps its deadline, with stop.sh. The last note must not block on a full stdout then.
if [ "$_seconds" ]; then
  trap 'exec >/dev/null' USR1
  { _nap "$_seconds" && trap '' TERM && kill -USR1 $$ && exec sh -c "$_word" "$0" $$ "$_leader"; } >/dev/null 3>&- &
  _helpers=$!
fi
# A runtime that is clogged with unread input answers no ping, but still sends output.
if [ "$_input" ] && [ "$_sleep" = yes ]; then
  while kill -0 $$; do _nap 5; _note alive; done >/dev/null &
  _helpers="$_helpers $!"
fi

# A command that signals its whole group must still give its own exit status.
trap : HUP INT TERM
(_start)
_status=$?
# shellcheck disable=SC2086 # a list
[ ! "$_helpers" ] || { kill $_helpers; wait; }

# With input left unread, containerd loses the status or waits for ever. The note makes the client end it.
# It also waits for a background process that holds an output. Then the two notes prove that the command's own has arrived.
_note "ended $_status"
trap '' PIPE
_note flushed 3>&1
[ ! "$_input" ] || cat >/dev/null || while read -r _word; do :; done
exit $_status
