#!/bin/sh
# The container's side of a copy. It is the argument of sh -c, with a nonce as $0, and serves requests from
# stdin until told to quit. Comments and indentation are stripped before it is sent.
#
#   request   NONCE must|may COUNT, then COUNT words, one a line, escaped for printf %b
#   reply     the output, a boundary, the exit status and error text, a boundary
#
# The words are a program or one of the functions below, and its arguments. They are never parsed as code.
# shellcheck disable=SC2329 # the functions are called by requests

# Names are bytes, and the client reads some error texts.
export LC_ALL=C
unset CDPATH TAR_OPTIONS
set +f
nonce=$0 stages='' mask=$(umask) format='%f %s %u %g %i %n//' exact=''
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
reaping() { trap 'exit 1' TERM HUP; }

describe() { stat -c "$format" "$@"; }

descend() { find "$@" -exec stat -c "$format" {} +; }

# children DIR... stands in for find. It globs from inside, as some shells misread a prefix with a backslash.
children() {
  top=$PWD
  for dir; do
    cd "$top/$dir" || return
    [ -r . ] || { printf '%s: Permission denied\n' "$dir" >&2 && return 1; }
    set --
    for name in * .[!.]* ..?*; do
      [ -e "$name" ] || [ -L "$name" ] || continue
      set -- "$@" "$dir/$name"
      [ $# -lt 200 ] || { cd "$top" && describe "$@" && cd "$dir" && set --; } || return
    done
    [ $# = 0 ] || { cd "$top" && describe "$@"; } || return
  done
}

parents() { umask "$mask" && mkdir -p "$1"; }

# take SIZE copies that much of stdin. head reads ahead, so where it must serve the client sends nothing
# more until it has the reply. If stdin ends early, no request to commit can follow.
take() {
  if [ ! "$exact" ]; then
    head -c "$1"
  else
    { [ "$1" -lt 1048576 ] || chunks 1048576 $(($1 / 1048576)); } &&
      { [ $(($1 % 1048576)) = 0 ] || chunks $(($1 % 1048576)) 1; }
  fi
}

chunks() { dd iflag=fullblock bs="$1" count="$2"; }

put() { take "$1" >"$2"; }

# tar stops at the archive's end mark, and cat takes what may follow it.
unpack() { umask 0 && { reaping && take "$1"; } | { reaping && tar -xmof - && cat >/dev/null; }; }

# mv moves into a directory that has appeared at its target; then put the file back and fail.
replace() {
  [ ! -d "$2" ] && mv -f "$1" "$2" || return
  [ ! -e "$2/${1##*/}" ] || ! mv "$2/${1##*/}" "$1"
}

# open finds out whether a file can be written, and creates it if it is missing.
open() { true >>"$1"; }

overwrite() { cat "$1" >"$2"; }

# discard LIST removes the stages in an escaped list, one a line.
discard() {
  [ ! "$1" ] || printf '%s\n' "$1" | {
    reaping
    while next; do [ ! -e "$word" ] || rm -rf "$word" || exit; done
  }
}

# signal NAME PID NONCE signals an earlier script and its children, and fails once that script is gone.
signal() {
  case $(cat "/proc/$2/cmdline") in
  *"$3"*) kill "-$1" "-$2" || kill "-$1" "$2" ;;
  *) false ;;
  esac
}

trap 'discard "$stages"' EXIT
reaping
printf '%s %s' $$ "$mask"
for tool in tar find; do command -v $tool >/dev/null && printf ' %s' $tool; done
chunks 1 0 </dev/null 2>/dev/null && exact=1 && printf ' exact'
reply 0 ''

while read -r id need count && [ "$id" = "$nonce" ]; do
  set --
  while [ $# -lt "$count" ]; do
    next || exit
    set -- "$@" "$word"
  done
  error=''
  case $1 in
  quit) stages='' && exit ;;
  claim) stages=$2 ;;
  enter) error=$(cd -P "$2" 2>&1) && { cd -P "$2" || exit; } ;;
  *) { error=$(reaping && "$@" 2>&1 >&3); } 3>&1 ;;
  esac
  status=$?
  reply $status "$error"
  if [ $status != 0 ] && [ "$need" = must ]; then
    # What follows may be half a file, not requests. Exiting while the client writes could lose the reply.
    discard "$stages"
    cat >/dev/null
    break
  fi
done
exit 1
