#!/bin/sh
# Stores stdin as the file $1, if it has $2 bytes. A stream that is cut only looks like the end of the input, so the
# size is the proof that the file is whole. $3 is the name under which it is written first.
file=$1

fail() { printf '%s\n' "$1" >&2 && exit 1; }

[ ! -h "$file" ] || file=$(readlink -f "$file") || fail "$1 is a link that leads nowhere"
[ ! -e "$file" ] || [ -f "$file" ] || fail "$1 is not a regular file"
directory=${file%/*}/
[ -d "$directory" ] || fail "the directory $directory does not exist"

temporary=$directory$3
trap '[ ! -e "$temporary" ] || rm -f "$temporary"' EXIT
trap 'exit 143' HUP INT PIPE TERM
# A file that is replaced keeps its mode and its owner, and only cp passes those on in every image.
[ ! -e "$file" ] || cp -p "$file" "$temporary" || exit
cat >"$temporary" || exit
size=$(wc -c <"$temporary") || exit
[ "$size" -eq "$2" ] || fail "$size bytes have arrived, and the file had $2"
mv -f "$temporary" "$file"
