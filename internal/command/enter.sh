#!/bin/sh
# What the runtime starts for a parent shell: the argument of sh -c, with a nonce as $0, the script's loader as $1 and
# the command of wrapper.sh after it. It hands all that to a new shell in variables, so that "pgrep -f" and "pkill -f"
# find neither the command's words nor a script in the command's own parent.
#
# The new shell's own messages, such as "Terminated", are not the command's output. So it moves stderr to descriptor 3.
export _ferry="exec 3>&2 2>/dev/null;$1" _leader=$$ _count=0 _dropped=''
shift
for _word; do
  _count=$((_count + 1))
  export "_word$_count=$_word"
done

# The runtime makes its process a session leader. On WebSocket v5 that is the stream's own shell around this one.
[ $PPID = 0 ] || case $(cat /proc/$PPID/cmdline) in *"$0"*) _leader=$PPID ;; esac
printf '\036%sleader %s\n' "$0" "$_leader" >&2

# dash has dropped names like discovery.type, but the kernel still has them. 036 stands in for a newline.
set -f
IFS='
'
for _pair in $(tr '\n\0' '\036\n' <"/proc/$_leader/environ"); do
  case ${_pair%%=*} in
  "$_pair") ;;
  [0-9]* | *[!A-Za-z0-9_]*) _dropped=$_dropped$_pair$IFS ;;
  esac
done
exec sh -c 'eval "$_ferry"' "$0"
