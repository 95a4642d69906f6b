#!/bin/sh
# Stops what a parent shell has started. $0 is that shell's nonce, $1 its PID and $2 that of its session's leader.
# Those two are spared, so that they reap the command and end its stream. Either may be "none". $3 is the tag that the
# processes have in their environment.
#
# It exits with 0 if all was stopped, and with 3 if nothing ran. Otherwise it prints why not.
exec 2>/dev/null
wrapper=$1 leader=$2 tag=$3 spared=" $$ $1 $2 "
[ -r /proc/$$/stat ] || { echo the container has no /proc && exit 1; }

# pid_reused PID tells whether the number has gone to another process. One that has just ended has no arguments either.
pid_reused() { ! has_argument "$1" "$0" && [ -e "/proc/$1" ]; }

# find_running lists in $running the processes of the session, those that have the tag in their environment, as a
# daemon does that has left the session, and the descendants of both. $targets remembers those of earlier calls.
find_running() {
  tagged=$(grep -l "=$tag" /proc/[0-9]*/environ) table=''
  for stat in /proc/[0-9]*/stat; do
    read -r line <"$stat" || continue
    pid=${line%% *}
    # shellcheck disable=SC2086 # state, parent, group, session
    set -- ${line##*) }
    case $spared in *" $pid "*) continue ;; esac
    [ "$1" != Z ] || continue
    table="$table $pid:$2"
    case "$tagged session$4." in *"/$pid/"* | *"session$leader.") add_target "$pid" ;; esac
  done
  known=''
  until [ "$known" = "$targets" ]; do
    known=$targets running=''
    for row in $table; do
      case $targets in *" ${row%:*} "* | *" ${row#*:} "*)
        add_target "${row%:*}"
        running="$running ${row%:*}" ;;
      esac
    done
  done
  [ "$running" ]
}

add_target() { case $targets in *" $1 "*) ;; *) targets="$targets$1 " ;; esac; }

# All are frozen first, so that none takes another's death for the end of its input, or goes on to a next step.
signal() {
  # shellcheck disable=SC2086 # a list
  for name in STOP "$1" CONT; do kill -s "$name" $running; done
}

# exit_when_gone SECONDS... exits as soon as nothing runs.
exit_when_gone() {
  for pause; do
    sleep "$pause" || sleep 1
    find_running || exit 0
  done
}

! pid_reused "$wrapper" || wrapper=none
! pid_reused "$leader" || leader=none
targets=" $wrapper "
find_running || exit 3
signal TERM
exit_when_gone 0.05 0.15 0.3 0.5 1 1 1 1
for pause in 0.05 0.25 1; do
  signal KILL
  exit_when_gone $pause
done
printf 'these processes outlast KILL, or belong to another user:%.200s' "$running"
exit 1
