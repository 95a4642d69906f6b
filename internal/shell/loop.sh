#!/bin/sh
# The container's side of a Session. It serves requests from stdin until it is told to quit. bootstrap.sh loads it,
# followed by the caller's functions. $0 is the nonce.
#
#   request   NONCE must|may sub|main COUNT, then COUNT words, one a line, escaped for printf %b
#             NONCE must|may sub|main COUNT SIZE, then that many bytes: words that need no escapes, and the nonce
#   reply     the output, a boundary, the exit status and error text, a boundary
#
# The words are a program or a function, and its arguments. They are never parsed as code. After a "must" request
# has failed, no other is served. A "sub" request runs in a subshell, and a "main" request in this shell.
# shellcheck disable=SC2329 # the functions are called by requests
# shellcheck disable=SC2154 # bootstrap.sh sets _exact

# Words are bytes, and the client reads some error texts.
export LC_ALL=C
set +f
nonce=$0

# next reads one escaped word into $word.
next() {
  IFS= read -r word || return
  case $word in *\\*)
    word=$(printf %bx "$word")
    word=${word%x} ;;
  esac
}

# reply STATUS ERROR ends the output of a request.
reply() { printf '\036%s%s %s\036%s' "$nonce" "$1" "$2" "$nonce"; }

# With a trap, a shell that is told to stop first reaps its child. The container's PID 1 might never do so.
reaping() { trap 'exit 143' TERM HUP; }

# piped FILTER COMMAND... is a pipeline that fails if either side does.
piped() {
  filter=$1 && shift
  { first=$(reaping && { { reaping; "$@"; echo $? >&4; } | { reaping && "$filter"; } >&5; } 4>&1); } 5>&1 &&
    return "${first:-143}"
}

# take SIZE copies that much of stdin. head reads ahead, so where it must serve the client sends nothing
# more until it has the reply. If stdin ends early, no request that relies on the data can follow. A block is what a
# pipe holds; while dd wrote a larger one, the stream would stand still.
take() {
  if [ ! "$_exact" ]; then
    head -c "$1"
  else
    { [ "$1" -lt 65536 ] || chunks 65536 $(($1 / 65536)); } &&
      { [ $(($1 % 65536)) = 0 ] || chunks $(($1 % 65536)) 1; }
  fi
}

# chunks SIZE COUNT copies that many blocks of stdin.
chunks() { dd iflag=fullblock bs="$1" count="$2"; }

quit() { exit 0; }

# on_disconnect runs when stdin has ended without a request to quit. The caller's script may define its own.
on_disconnect() { :; }

_main() {
  reaping
  trap : PIPE
  while read -r id need where count size; do
    [ "$id" = "$nonce" ] || exit 1
    set --
    if [ "$size" ]; then
      # Only the nonce proves that the last word is whole, and not the name of its parent directory.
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
    if [ "$where" = main ]; then
      # Only a subshell could capture stderr, so such a function sets $error itself.
      "$@"
    else
      { error=$(reaping && "$@" 2>&1 >&3); } 3>&1
    fi
    status=$?
    reply $status "$error"
    # What follows a failure may be half a file, not requests. Exiting while the client writes could lose the reply.
    [ $status = 0 ] || [ "$need" = may ] || cat >/dev/null
  done
  on_disconnect
  exit 1
}
