#!/bin/sh
# The parent of a command that needs input, a directory, variables or a time limit. It is the argument of sh -c,
# with a nonce as $0 and the command as "$@". Settings come on stdin, which keeps them out of the audit log, as
# one word a line, escaped for printf %b. Notes for the client go to stderr, and the client sieves them out.
#
# It never becomes the command: containerd cuts stdin as soon as stdout or stderr is closed, as by "cat >file".
# Its names begin with _, so that they change no variable of the container's.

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

# _start runs in a subshell, and becomes the command. Variables that a shell cannot hold are set by env.
_start() {
  _program=$1 _count=$# _env=$(command -v env)
  case $1 in *=*) _env='' ;; esac
  while _next && [ "$_word" ]; do set -- "$_word" "$@"; done

  # dash has dropped names like discovery.type, but the kernel still has them.
  set -f
  IFS='
'
  [ ! "$_env" ] || for _pair in $(tr '\n\0' '\036\n' <"/proc/$_leader/environ"); do
    case ${_pair%%=*} in
    "$_pair") ;;
    [0-9]* | *[!A-Za-z0-9_]*) _pair=$(printf %sx "$_pair" | tr '\036' '\n') && set -- "${_pair%x}" "$@" ;;
    esac
  done

  while _next && [ "$_word" ]; do command export "${_word?}" || _refuse env; done
  _next || exit # only the last word proves that the settings are whole
  [ ! "$_word" ] || cd -P "$_word" || { [ -d "$_word" ] && _refuse entry; } || _refuse directory
  case $_program in
  */*) [ -e "$_program" ] || _refuse file && [ -f "$_program" ] && [ -x "$_program" ] || _refuse permission ;;
  *) command -v -- "$_program" >/dev/null || _refuse program ;;
  esac
  [ $# = "$_count" ] || { [ "$_env" ] && set -- "$_env" -- "$@"; } || _refuse env
  [ "$_input" ] || exec </dev/null
  exec "$@" 2>&3 3>&-
}

# The runtime makes its process a session leader. On WebSocket v5 that is the stream's own shell around this one.
_leader=$$ _helpers=''
[ $PPID = 0 ] || case $(cat /proc/$PPID/cmdline) in *"$0"*) _leader=$PPID ;; esac
command -v sleep >/dev/null && _sleep=yes || _sleep=no
_note "ready $$ $_leader $_sleep"
_next && _input=$_word && _next && _seconds=$_word && _next || exit

# If the client is gone, this keeps its deadline, with stop.sh.
if [ "$_seconds" ]; then
  { _nap "$_seconds" && trap '' TERM && exec sh -c "$_word" "$0" $$ $_leader; } >/dev/null 3>&- &
  _helpers=$!
fi
# A runtime that is clogged with unread input answers no ping, but still sends output.
if [ "$_input" ] && [ "$_sleep" = yes ]; then
  while kill -0 $$; do _nap 5; _note alive; done >/dev/null &
  _helpers="$_helpers $!"
fi

# A command that signals its whole group must still give its own exit status.
trap : HUP INT TERM
(_start "$@")
_status=$?
# shellcheck disable=SC2086 # a list
[ ! "$_helpers" ] || { kill $_helpers; wait; }

# With input left unread, containerd loses the status or waits for ever. The note makes the client end it.
_note ended
[ ! "$_input" ] || cat >/dev/null || while read -r _word; do :; done
exit $_status
