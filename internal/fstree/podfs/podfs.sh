#!/bin/sh
# The file operations of podfs, as functions for a shell.Session. They use next, reaping, piped and take from its
# loop.sh. Comments and indentation are stripped before they are sent.
# shellcheck disable=SC2034,SC2154 # loop.sh reads error and sets word, and bootstrap.sh sets _exact
# shellcheck disable=SC2329 # the functions are called by requests

# The client reads times.
export TZ=UTC0
unset CDPATH TAR_OPTIONS GZIP
stages='' fields='%f %s %u %g %d %i|%y|%z|' entered=. names_from_shell=''
format=$fields%n//
umask 077

# Listing

# describe [-L] PATH...
describe() {
  if [ "$names_from_shell" ]; then describe_each "$@"; else stat -c "$format" "$@"; fi
}

# describe_each is for a stat that changes names. It costs a process for each path that is not plain ASCII.
describe_each() {
  follow='' missed=0
  [ "$1" != -L ] || { follow=-L && shift; }
  for path; do
    shift
    case $path in
    *[!\ -~]*)
      record=$(reaping && stat $follow -c "$fields" "$path") && printf '%s%s//\n' "$record" "$path" || missed=$? ;;
    *) set -- "$@" "$path" ;;
    esac
  done
  [ $# = 0 ] || stat $follow -c "$format" "$@" || missed=$?
  return "$missed"
}

with_names_from_shell() { names_from_shell=true && "$@"; }

# find would die without reaping stat, so only the cat behind it is stopped.
find_entries() { piped cat ignoring_term find "$@" -exec stat -c "$format" {} +; }

ignoring_term() { trap '' TERM && "$@"; }

# glob_entries DIR... stands in for find. It globs from inside, as some shells misread a prefix with a backslash.
# The client accepts errors about missing files, so none of those may end the listing early.
glob_entries() {
  start=$PWD failed=0
  for dir; do
    if ! { cd "$dir" && [ -r . ]; } 2>/dev/null; then
      return_to_start
      [ -d "$dir" ] || { describe "$dir" >/dev/null || failed=$?; continue; }
      printf '%s: Permission denied\n' "$dir" >&2 && return 1
    fi
    set --
    for name in * .[!.]* ..?*; do
      [ $# != 0 ] || return_to_start
      # A pattern without a match stands for itself. Of any other name, stat tells why it cannot be seen.
      case $name in '*' | '.[!.]*' | '..?*') [ -e "$dir/$name" ] || [ -L "$dir/$name" ] || continue ;; esac
      set -- "$@" "$dir/$name"
      [ $# -lt 200 ] || { describe_batch "$@"; set --; }
    done
    describe_batch "$@"
  done
  return "$failed"
}

return_to_start() { cd "$start" 2>/dev/null || { echo it moved while it was listed >&2; exit 1; }; }

describe_batch() { [ $# = 0 ] || describe "$@" || failed=$?; }

list_stages() {
  for dir; do
    for name in "$dir"/.ferry-*; do [ ! -e "$name" ] || describe "$name"; done
  done
}

real_path() { cd -P "$1" && pwd -P; }

# The working directory

# change_dir OPTION DIR runs in the main shell. It tries the directory in a subshell first, to capture the error text.
# If check_dir fails at once, as beneath a directory that cannot be searched, that check is turned off.
change_dir() {
  error=$(cd "$1" "$2" 2>&1) || return
  case $2 in /*) entered=$2 ;; *) entered=$PWD/$2 ;; esac
  cd "$1" "$2" || exit
  check_dir 2>/dev/null || entered=.
}

# check_dir fails if the path that was entered leads elsewhere now.
# shellcheck disable=SC3013 # busybox, dash and bash all have -ef
check_dir() { [ . -ef "$entered" ] || [ "$entered" = . ]; }

# Reading

read_file() { cat <"$1"; }

# read_range PATH OFFSET SIZE. If tail fails, the file seems short, and is read again from its start.
read_range() {
  if [ "$2" = 0 ] || [ "$_exact" ]; then
    { [ "$2" = 0 ] || dd bs=1 skip="$2" count=0; } && take "$3"
  else
    tail -c "+$(($2 + 1))" | { reaping && take "$3"; }
  fi
} <"$1"

# read_if_unchanged PATH SECONDS is cat for a file that is replaced again and again. It fails unless the inode that it
# has opened stays as it is. To lose its last link changes only the ctime.
read_if_unchanged() {
  before=$(stat -L -c '%s %y|%z' /proc/self/fd/0) && { sleep "$2" || sleep 1; } || before=unknown
  cat || return
  case $(stat -L -c '%h %s %y|%z' /proc/self/fd/0) in *" $before" | "0 ${before%|*}|"*) ;; *) false ;; esac
} <"$1"

# digests_in_parallel PATH... gives each half of the files to a sha256sum of its own, to use a second core. The first
# half's lines wait in the pipe, so that they cannot mix with the others.
digests_in_parallel() {
  [ $# -gt 1 ] || { sha256sum "$1"; return; }
  # eval gets only the numbers of the parameters, and no path.
  first_half='' number=0
  while [ $((number += 1)) -le $(($# / 2)) ]; do first_half="$first_half \"\${$number}\""; done
  eval "exec sha256sum $first_half" | { reaping && shift $(($# / 2)) && sha256sum "$@"; cat; }
}

digests_one_by_one() { for path; do sha256sum "$path"; done; }

# block_sums PATH PROGRAM "SKIP SIZE"... prints a line for each block. SKIP counts from the end of the block before.
# A block of up to 1 MiB saves the subshell of take.
block_sums() {
  program=$2 && shift 2
  for item; do
    skip=${item% *} length=${item#* }
    [ "$skip" = 0 ] || dd bs=1 skip="$skip" count=0
    if [ "$length" -le 1048576 ]; then
      dd bs="$length" count=1 iflag=fullblock | "$program"
    else
      { reaping && take "$length"; } | "$program"
    fi
  done 2>/dev/null
} <"$1"

compress() { gzip -1; }

# Staging

# append SIZE PATH
append() { take "$1" >>"$2"; }

# append_range FROM OFFSET SIZE PATH
append_range() { read_range "$1" "$2" "$3" >>"$4"; }

# append_hole END PATH makes a file that long. dd truncates its output where it has sought to.
append_hole() { dd bs=1 seek="$1" count=0 of="$2" </dev/null; }

discard() { take "$1" >/dev/null; }

# filter_input SIZE FILTER ARGUMENT gives that much of stdin to one of the next three.
filter_input() { argument=$3 && piped "$2" take "$1"; }

# The argument has tar's options. tar stops at the archive's end mark, and cat takes what may follow it.
untar() { umask 0 && tar "$argument" - && cat >/dev/null; }

gunzip_append() { gzip -d >>"$argument"; }

gunzip_untar() { piped untar gzip -d; }

# try_open finds out whether a file can be written, and creates it if it is missing.
try_open() { true >>"$1"; }

# write_to PATH COMMAND...
write_to() { target=$1 && shift && "$@" >"$target"; }

# Committing

move_over() { mv -f "$@"; }

# move_new replaces nothing. Only some versions of mv fail for a name that they skip.
move_new() {
  mv -n "$@" || return
  while [ $# -gt 1 ]; do
    [ ! -e "$1" ] && [ ! -L "$1" ] && shift || return
  done
}

# rename move_over|move_new FROM TO. mv moves into a directory that has appeared at its target. Then this puts the
# file back, and fails.
rename() {
  [ ! -d "$3" ] && "$@" || return
  [ ! -e "$3/${2##*/}" ] || ! mv "$3/${2##*/}" "$2"
}

# replace_link FROM TO is for a link at TO that busybox's mv refuses, as it cannot follow it.
replace_link() {
  [ ! -L "$2" ] || [ -e "$2" ] || { [ ! -e "$1" ] && [ ! -L "$1" ]; } || { rm -f "$2" && mv -f "$1" "$2"; }
}

# set_mode MODE PATH... uutils' chmod stops at a missing file, so the others get a second try.
set_mode() {
  chmod "$@" && return
  failed=$? mode=$1 && shift
  for path; do
    shift
    [ ! -e "$path" ] || set -- "$@" "$path"
  done
  [ $# = 0 ] || chmod "$mode" "$@" 2>/dev/null
  return "$failed"
}

# set_times "SECONDS.FRACTION PATH"... busybox's touch refuses a fraction.
set_times() {
  failed=0
  for item; do
    touch -c -d "@${item%% *}" "${item#* }" 2>/dev/null || touch -c -d "@${item%%.*}" "${item#* }" || failed=$?
  done
  return "$failed"
}

# Cleaning up

# set_stages LIST runs in the main shell, and notes the stages that on_disconnect removes.
set_stages() { stages=$1; }

# remove_stages LIST takes escaped paths, one a line.
remove_stages() {
  [ ! "$1" ] || printf '%s\n' "$1" | {
    reaping
    while next; do [ ! -e "$word" ] || rm -rf "$word" || exit; done
  }
}

# The client is gone. If it comes back, it stops this script and takes the stages over. The subshell goes on if the
# runtime kills the script.
on_disconnect() {
  [ ! "$stages" ] || (
    reaping
    sleep 120
    remove_stages "$stages"
  )
}
