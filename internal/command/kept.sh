#!/bin/sh
# The parent of one command after another, on a stream that is kept. It follows parent.sh, and serves requests from
# stdin. Any other line makes it quit.
#
#   request   NONCE TAG SIZE COUNT, then COUNT words, one a line, then SIZE bytes of input
#   markers   with the nonce: "started PID", "done" on both outputs, and "heartbeat"
#             with the tag: "cut" if the input was not passed on whole, and "ended STATUS" on both outputs
#
# A request without words runs nothing, and shows that the stream works.
#
# Each command writes to pipes of its own, which cat relays. "done" follows the end of both relays, so no child of a
# command can write into a later one's output. A heartbeat may land inside a marker that is being relayed. That is why
# those have the command's tag for their nonce: the client filters them out second.
# shellcheck disable=SC2154 # the client sets _beats, and enter.sh _dropped

_mark_with_tag() { printf '\036%s%s\n' "$_tag" "$1"; }

# head reads ahead, so the client sends nothing more until the request is done.
_pass_input() { [ "$_size" = 0 ] || "$_head" -c "$_size" || _mark_with_tag cut >&4; }

# _exec_command COMMAND... runs in a subshell, and becomes the command.
_exec_command() {
  export FERRY_KUBE_RUN="$_tag"
  if [ "$_pairs" ] && _find_program env; then
    set -f && IFS='
'
    for _pair in $_pairs; do _restore_pair && set -- "$_pair" "$@"; done
    set -- "$_found" -- "$@"
  fi
  # In a session of its own, a command that signals its whole group does not reach this script.
  exec $_setsid "$@" 2>&4 3>&- 4>&-
}

# _supervise COMMAND... has the relay of stderr on descriptor 4.
_supervise() {
  trap : HUP INT TERM
  _pid=''
  read -r _pid _word </proc/self/stat
  _mark "started $_pid"
  (_exec_command "$@")
  _status=$?
  [ "$_size" = 0 ] || "$_cat" >/dev/null
  _mark_with_tag "ended $_status"
  _mark_with_tag "ended $_status" >&4
}

_serve() { { { _pass_input | _supervise "$@"; } 4>&1 >&5 5>&- | "$_cat" >&3; } 5>&1 | "$_cat"; }

# A runtime that is blocked by unread input answers no ping, but still sends the heartbeat. After the last beat the
# script quits as soon as no command runs, in case the client is gone. It also quits if stop.sh ends the sleep.
_keep_time() {
  while _pause 5 && kill -0 $$; do
    trap - TERM # with a trap, TERM would not end a write to a full pipe
    _mark heartbeat
    [ $((_beats -= 1)) -gt 0 ] || kill $$
  done
  kill $$
}

_quit() {
  trap '' HUP INT TERM
  [ ! "$_timer" ] || kill "$_timer"
  wait
  exit 0
}

_main() {
  _pairs=$_dropped
  unset _ferry _leader _count _dropped
  # By this variable stop.sh finds the script's own programs, and tells them from the commands' processes.
  export FERRY_KUBE_RUN="$0"
  # Without a path, busybox may run a program inside a copy of the shell, where /proc does not show that variable.
  _find_program cat; _cat=${_found:-cat}
  _find_program head; _head=${_found:-head}
  _find_program sleep; _sleep=${_found:-sleep}
  unset IFS
  _timer='' _setsid=''
  trap _quit HUP INT TERM
  ! _has setsid || _setsid=setsid
  if _has sleep; then
    _keep_time >/dev/null &
    _timer=$!
  fi

  while read -r _nonce _tag _size _count && [ "$_nonce" = "$0" ]; do
    set --
    while [ $# -lt "$_count" ]; do
      _read_word || _quit
      set -- "$@" "$_word"
    done
    [ $# = 0 ] || _serve "$@" || _quit
    _mark 'done'
    _mark 'done' 3>&1
  done
  _quit
}
