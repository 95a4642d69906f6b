# shellcheck shell=sh
# A user's directory of executables. cache.py appends the call of look or keep.
# A login shell reads this text first, so it has no backslash (fish) and no word that starts with "!" (csh).
umask 077
uid=$(id -u)

# describe PATH sets mode and owner.
describe() {
  mode=$(LC_ALL=C ls -ldn "$1") || return
  read -r mode _ owner _ <<END
$mode
END
}

# guarded DIR sets real to its path without links. It fails if another user could put something else there.
guarded() {
  why="$1 cannot be entered"
  real=$(cd -P "$1" && pwd) && describe / || return
  # In a user namespace, root's files have another number.
  root=$owner at=$real
  while describe "$at"; do
    case $owner in "$uid" | 0 | "$root") ;; *) why="$at belongs to another user" && return 1 ;; esac
    case $mode in d????????[tT]*) ;; d????w* | d???????w*) why="others can write to $at" && return 1 ;; esac
    [ "$at" = / ] && return
    at=${at%/*} && at=${at:-/}
  done
  return 1
}

# usable BASE NAME makes the directory and sets dir to it, or else sets why.
usable() {
  why="the path is not absolute"
  case $1 in /*) ;; *) return 1 ;; esac
  why="it does not exist"
  [ -n "$create" ] || [ -d "$1" ] || return
  # Under become, HOME can be another user's, where nothing may be left.
  at=$1
  until [ -d "${at:-/}" ]; do at=${at%/*}; done
  guarded "${at:-/}" || return
  why="it cannot be created"
  mkdir -p "$1" || return
  if [ "$at" != "$1" ]; then guarded "$1" || return; fi
  dir=${real%/}/$2 why="$2 cannot be created there"
  mkdir -p "$dir" && describe "$dir" || return
  why="$dir is a link, or is open to another user"
  case $owner$mode in "$uid"d????-??-*) ;; *) return 1 ;; esac
  why="it is read-only or full"
  trial=$(mktemp "$dir/trial.XXXXXX") || return
  why="programs cannot run there (noexec)"
  chmod 700 "$trial" && "$trial" && why=
  rm -f "$trial"
  [ -z "$why" ] || { rmdir "$dir"; return 1; }
}

# look MODULE BASE... tries the user's cache, then each base; one with a "+" may be created.
# The tags set its answers apart from a login banner.
look() {
  module=$1 name=ferry.kube && shift
  echo "ferry-platform $(uname -sm)"
  echo "ferry-host $(uname -n)"
  for base in "+${XDG_CACHE_HOME:-$HOME/.cache}" "$@"; do
    case $base in +*) base=${base#+} create=yes ;; *) create= ;; esac
    case $base in [~] | [~]/*) base=$HOME${base#?} ;; esac
    if usable "$base" "$name" 2>/dev/null; then
      echo "ferry-directory $dir"
      cd "$dir" && for file in "$module"-*; do
        if [ -x "$file" ]; then echo "ferry-file $file $(wc -c <"$file")"; fi
      done
      return
    fi
    echo "ferry-refused $base: $why"
    name=ferry.kube-$uid
  done
}

# keep SOURCE PATH renames, so that a task that runs beside this one cannot start half a file.
keep() {
  # Other versions stay while they are in use, as another controller may have one.
  find "${2%/*}" -type f -name 'k8s_*' -atime +30 -mtime +30 -exec rm -f {} + 2>/dev/null
  part=$(mktemp "$2.XXXXXX") || return
  if cat "$1" >"$part" && chmod 700 "$part" && mv -f "$part" "$2"; then return; fi
  rm -f "$part"
  return 1
}
