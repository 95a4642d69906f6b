#!/bin/sh
# The only part of a script that travels in the exec URL. It prints the ready line, reads the script's body from
# stdin, and calls the body's _main. $0 is the nonce. The client puts a line in front that sets _fd, the descriptor
# for the ready line, and sets the arguments to the programs to look for.
#
#   ready line   the byte 036, the nonce, "ready", the PID, the umask, the programs found, and "exact" if dd is so
#   body         a line with its size in bytes, then the text, whose last line is # and the nonce
#
# Its names begin with _, as those of a container's own variables rarely do.
# shellcheck disable=SC2154 # the client sets _fd

_programs='' _exact='' _body=''
for _name; do
  command -v "$_name" >/dev/null && _programs="$_programs $_name"
done
# dd is exact if it can read a given number of bytes from a pipe, and no more. Some of uutils' versions read ahead.
# It is used only if it was asked for.
case "$_programs " in *' dd '*)
  echo ab | { dd bs=1 count=1 iflag=fullblock && read -r _line && [ "$_line" = b ]; } >/dev/null 2>&1 &&
    _exact=exact ;;
esac
printf '\036%sready %s %s%s %s\n' "$0" $$ "$(umask)" "$_programs" "$_exact" >&"$_fd"

# The wait for the client is in a builtin, so a shell whose ready line was lost has no child that could outlive it.
read -r _size || exit 1
if [ "$_exact" ]; then
  # With a trap, a shell that is told to stop first reaps its child. The container's PID 1 might never do so.
  trap 'exit 143' TERM HUP
  _body=$(trap 'exit 143' TERM HUP && dd bs="$_size" count=1 iflag=fullblock 2>/dev/null) || exit 1
  trap - TERM HUP
else
  # read makes a system call for each byte, but head would take a part of what follows the body.
  while IFS= read -r _line; do
    _body="$_body
$_line"
    [ "$_line" != "#$0" ] || break
  done
fi

# Only the nonce proves that the body is whole.
case $_body in *"#$0") ;; *) exit 1 ;; esac
eval "$_body"
# Inside eval, dash and busybox would put "eval:" into each of their error messages.
_main
