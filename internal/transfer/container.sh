#!/bin/sh
# The container's side of a copy. It is the argument of sh -c, with a nonce as $0, and serves requests from
# stdin until told to quit. Comments and indentation are stripped before it is sent.
#
#   request   NONCE must|may COUNT, then COUNT words, one a line, escaped for printf %b
#             NONCE must|may COUNT SIZE, then that many bytes: words that need no escapes, and the nonce
#   reply     the output, a boundary, the exit status and error text, a boundary
#
# The words are a program or one of the functions below, and its arguments. They are never parsed as code.
# shellcheck disable=SC2329 # the functions are called by requests

# Names are bytes, and the client reads times and some error texts.
export LC_ALL=C TZ=UTC0
unset CDPATH TAR_OPTIONS GZIP
set +f
nonce=$0 stages='' mask=$(umask) format='%f %s %u %g %d %i %Y %z|%n//' exact='' entered=.
umask 077

next() {
  IFS= read -r word || return
  case $word in *\\*)
    word=$(printf %bx "$word")
    word=${word%x} ;;
  esac
}

reply() { printf '\036%s%s %s\036%s' "$nonce" "$1" "$2" "$nonce"; }

# With a trap, a shell that is told to stop first reaps its child. The container's PID 1 might never do so.
reaping() { trap 'exit 143' TERM HUP; }

# piped FILTER COMMAND... is a pipeline that fails if either side does.
piped() {
  filter=$1 && shift
  { first=$(reaping && { { reaping; "$@"; echo $? >&4; } | { reaping && "$filter"; } >&5; } 4>&1); } 5>&1 &&
    return "${first:-143}"
}

describe() { stat -c "$format" "$@"; }

# find would die without reaping stat, so only the cat behind it is stopped.
descend() { piped cat shielded find "$@" -exec stat -c "$format" {} +; }

shielded() { trap '' TERM && "$@"; }

# children DIR... stands in for find. It globs from inside, as some shells misread a prefix with a backslash.
# The client accepts complaints of missing files, so none of those may end the listing early.
children() {
  top=$PWD failed=0
  for dir; do
    if ! { cd "$dir" && [ -r . ]; } 2>/dev/null; then
      back
      [ -d "$dir" ] || { describe "$dir" >/dev/null || failed=$?; continue; }
      printf '%s: Permission denied\n' "$dir" >&2 && return 1
    fi
    set --
    for name in * .[!.]* ..?*; do
      [ $# != 0 ] || back
      # A pattern without a match stands for itself. Of any other name, stat tells why it cannot be seen.
      case $name in '*' | '.[!.]*' | '..?*') [ -e "$dir/$name" ] || [ -L "$dir/$name" ] || continue ;; esac
      set -- "$@" "$dir/$name"
      [ $# -lt 200 ] || { emit "$@"; set --; }
    done
    emit "$@"
  done
  return "$failed"
}

back() { cd "$top" 2>/dev/null || { echo it moved while it was listed >&2; exit 1; }; }

emit() { [ $# = 0 ] || describe "$@" || failed=$?; }

staged() {
  for dir; do
    for name in "$dir"/.ferry-*; do [ ! -e "$name" ] || describe "$name"; done
  done
}

# take SIZE copies that much of stdin. head reads ahead, so where it must serve the client sends nothing
# more until it has the reply. If stdin ends early, no request to commit can follow. A block is what a pipe
# holds; while dd wrote a larger one, the stream would stand still.
take() {
  if [ ! "$exact" ]; then
    head -c "$1"
  else
    { [ "$1" -lt 65536 ] || chunks 65536 $(($1 / 65536)); } &&
      { [ $(($1 % 65536)) = 0 ] || chunks $(($1 % 65536)) 1; }
  fi
}

chunks() { dd iflag=fullblock bs="$1" count="$2"; }

# get PATH OFFSET SIZE
get() { { [ "$2" = 0 ] || dd bs=1 skip="$2" count=0; } && take "$3"; } <"$1"

# steady PATH SECONDS is cat for a file that is replaced again and again. It fails unless the inode that it has
# opened stays as it is. To lose its last link changes only the ctime.
steady() {
  before=$(stat -L -c '%s %y|%z' /proc/self/fd/0) && { sleep "$2" || sleep 1; } || before=unknown
  cat || return
  case $(stat -L -c '%h %s %y|%z' /proc/self/fd/0) in *" $before" | "0 ${before%|*}|"*) ;; *) false ;; esac
} <"$1"

put() { take "$1" >>"$2"; }

# feed SIZE FILTER [PATH] gives that much of stdin to one of the next three.
feed() { to=$3 && piped "$2" take "$1"; }

# tar stops at the archive's end mark, and cat takes what may follow it.
untar() { umask 0 && tar -xmof - && cat >/dev/null; }

unzip() { gzip -d >>"$to"; }

unzip_untar() { piped untar gzip -d; }

zip() { gzip -1; }

force() { mv -f "$@"; }

# add replaces nothing. Only some versions of mv fail for a name that they skip.
add() {
  mv -n "$@" || return
  while [ $# -gt 1 ]; do
    [ ! -e "$1" ] && [ ! -L "$1" ] && shift || return
  done
}

# rename force|add FROM TO. mv moves into a directory that has appeared at its target; then put the file back and fail.
rename() {
  [ ! -d "$3" ] && "$@" || return
  [ ! -e "$3/${2##*/}" ] || ! mv "$3/${2##*/}" "$2"
}

# relink FROM TO is for a link at TO that busybox's mv refuses, as it cannot follow it.
relink() { [ ! -L "$2" ] || [ -e "$2" ] || { [ ! -e "$1" ] && [ ! -L "$1" ]; } || { rm -f "$2" && mv -f "$1" "$2"; }; }

# here fails if the path that was entered leads elsewhere now.
# shellcheck disable=SC3013 # busybox, dash and bash all have -ef
here() { [ . -ef "$entered" ] || [ "$entered" = . ]; }

# enter OPTION DIR. Where here fails at once, as beneath a directory that cannot be searched, it tells nothing.
enter() {
  case $2 in /*) entered=$2 ;; *) entered=$PWD/$2 ;; esac
  cd "$1" "$2" || return
  here 2>/dev/null || entered=.
}

physical() { cd -P "$1" && pwd -P; }

# open finds out whether a file can be written, and creates it if it is missing.
open() { true >>"$1"; }

overwrite() { shielded cat "$1" >"$2"; }

# discard LIST removes the stages in an escaped list, one a line.
discard() {
  [ ! "$1" ] || printf '%s\n' "$1" | {
    reaping
    while next; do [ ! -e "$word" ] || rm -rf "$word" || exit; done
  }
}

# having FILE TEXT PIDS prints those processes, of a glob, that have the text in that file of theirs.
having() {
  for proc in /proc/$3; do
    case $(cat "$proc/$1") in *"$2"*) echo "${proc#/proc/}" ;; esac
  done
}

# signal NAME NONCE PIDS signals an earlier script and its children, and fails once that script is gone.
signal() {
  for pid in $(having cmdline "$2" "$3"); do
    kill "-$1" "-$pid" || kill "-$1" "$pid"
    return
  done
  false
}

reaping
trap : PIPE
printf '%s %s' $$ "$mask"
for tool in tar find gzip sha256sum cat chmod chown head ln mkdir mv readlink rm stat; do
  command -v $tool >/dev/null && printf ' %s' $tool
done
chunks 1 0 </dev/null 2>/dev/null && exact=1 && printf ' exact'
reply 0 ''

while read -r id need count size; do
  [ "$id" = "$nonce" ] || exit 1
  set --
  if [ "$size" ]; then
    # Only the nonce proves that the last word is whole, and not the name of its parent.
    block=$(reaping && chunks "$size" 1 2>/dev/null)
    case $block in *"$nonce") ;; *) break ;; esac
    set -f && IFS='
'
    # shellcheck disable=SC2086 # a list
    set -- ${block%"$nonce"}
    set +f && unset IFS
  fi
  while [ $# -lt "$count" ]; do
    next || break 2
    set -- "$@" "$word"
  done
  error=''
  case $1 in
  quit) exit 0 ;;
  claim) stages=$2 ;;
  enter) error=$(cd "$2" "$3" 2>&1) && { "$@" || exit; } ;;
  *) { error=$(reaping && "$@" 2>&1 >&3); } 3>&1 ;;
  esac
  status=$?
  reply $status "$error"
  # What follows a failure may be half a file, not requests. Exiting while the client writes could lose the reply.
  [ $status = 0 ] || [ "$need" = may ] || cat >/dev/null
done

# The client is gone. If it comes back, it stops this script and takes the stages over.
if [ "$stages" ]; then
  trap 'kill $!; wait; exit 143' TERM
  sleep 120 &
  wait
  discard "$stages"
fi
exit 1
