#!/bin/sh
# The parent of a command that needs input, a directory, variables or a time limit. It follows parent.sh. This text
# comes on stdin. The settings follow it there, which keeps them out of the audit log, as one word a line. Markers for
# the client go to stderr, and the last one to stdout.
#
# It never becomes the command: containerd cuts stdin as soon as stdout or stderr is closed, as by "cat >file".
# shellcheck disable=SC2154 # enter.sh sets _leader, _count and _dropped

# _fail REASON tells the client why the command was not started.
_fail() { _mark "failed $1" && exit 127; }

# _exec_command runs in a subshell, and becomes the command. Variables that a shell cannot hold are set by env.
_exec_command() {
  set -f
  # Appending copies the whole variable, so the list grows by a part at a time.
  _list='' _part='' _n=0
  while [ $((_n += 1)) -le "$_count" ]; do
    _part="$_part \"\$_word$_n\""
    [ $((_n % 99)) != 0 ] || _list=$_list$_part _part=''
  done
  eval "set -- $_list$_part"
  while [ $((_n -= 1)) -gt 0 ]; do unset "_word$_n"; done

  _find_program env
  _program=$1 _n=$# _env=$_found IFS='
'
  case $1 in *=*) _env='' ;; esac
  while _read_word && [ "$_word" ]; do set -- "$_word" "$@"; done
  [ ! "$_env" ] || for _pair in $_dropped; do _restore_pair && set -- "$_pair" "$@"; done
  unset _ferry _leader _count _dropped

  while _read_word && [ "$_word" ]; do command export "${_word?}" || _fail env; done
  _read_word || exit # only the last word proves that the settings are whole
  [ ! "$_word" ] || cd -P "$_word" || { [ -d "$_word" ] && _fail denied; } || _fail directory
  # The kernel has no path for a directory that a helper has entered through /proc, and shells then go by PWD.
  # shellcheck disable=SC3013 # busybox, dash and bash all have -ef
  [ ! "$_word" ] || [ . -ef "$PWD" ] || export PWD="$_word"
  case $_program in
  */*) [ -e "$_program" ] || _fail program && [ -f "$_program" ] && [ -x "$_program" ] || _fail permission ;;
  *) _find_program "$_program" || _fail program ;;
  esac
  [ $# = "$_n" ] || { [ "$_env" ] && set -- "$_env" -- "$@"; } || _fail env
  [ "$_input" ] || exec </dev/null
  exec "$@" 2>&3 3>&-
}

_main() {
  _helpers=''
  _read_word && _input=$_word && _read_word && _seconds=$_word && _read_word || exit

  # If the client is gone, this keeps its deadline, with stop.sh. The last marker must not block on a full
  # stdout then. containerd 2 has killed this shell by that time, but not the command.
  if [ "$_seconds" ]; then
    trap 'exec >/dev/null' USR1
    {
      _pause "$_seconds" || exit
      trap '' TERM
      read -r _pid _name _state _parent _rest </proc/self/stat
      [ "$_parent" != $$ ] || kill -USR1 $$
      exec sh -c "$_word" "$0" $$ "$_leader" "$0"
    } >/dev/null 3>&- &
    _helpers=$!
  fi
  # A runtime that is blocked by unread input answers no ping, but still sends output.
  if [ "$_input" ] && _has sleep; then
    while kill -0 $$; do _pause 5; _mark heartbeat; done >/dev/null &
    _helpers="$_helpers $!"
  fi

  # A command that signals its whole group must still give its own exit status.
  trap : HUP INT TERM
  (_exec_command)
  _status=$?
  # shellcheck disable=SC2086 # a list
  [ ! "$_helpers" ] || { kill $_helpers; wait; }

  # With input left unread, containerd loses the status or waits for ever. The marker makes the client end it.
  # It also waits for a background process that holds an output. Then the two markers prove that the command's
  # own output has arrived.
  _mark "ended $_status"
  trap '' PIPE
  _mark flushed 3>&1
  [ ! "$_input" ] || cat >/dev/null || while read -r _word; do :; done
  exit $_status
}
