# shellcheck shell=sh
# A user's directory of executables. cache.py appends the call of probe or store.
# A login shell reads this text first, so it has no backslash (fish) and no word that starts with "!" (csh).
umask 077
uid=$(id -u)

# stat_path PATH sets mode and owner.
stat_path() {
  mode=$(LC_ALL=C ls -ldn "$1") || return
  read -r mode _ owner _ <<END
$mode
END
}

# resolve_trusted DIR sets resolved to its path without links. It fails if another user could replace it.
resolve_trusted() {
  reason="$1 cannot be entered"
  resolved=$(cd -P "$1" && pwd) && stat_path / || return
  # In a user namespace, root's files have another number.
  root=$owner
  ancestor=$resolved
  while stat_path "$ancestor"; do
    case $owner in
    "$uid" | 0 | "$root") ;;
    *)
      reason="$ancestor belongs to another user"
      return 1
      ;;
    esac
    case $mode in
    d????????[tT]*) ;;
    d????w* | d???????w*)
      reason="others can write to $ancestor"
      return 1
      ;;
    esac
    [ "$ancestor" = / ] && return
    ancestor=${ancestor%/*}
    ancestor=${ancestor:-/}
  done
  return 1
}

# prepare_dir BASE NAME makes the directory and sets dir to it, or else sets reason.
prepare_dir() {
  reason="the path is not absolute"
  case $1 in /*) ;; *) return 1 ;; esac
  reason="it does not exist"
  [ -n "$create" ] || [ -d "$1" ] || return
  # Under become, HOME can be another user's, where nothing may be left.
  ancestor=$1
  until [ -d "${ancestor:-/}" ]; do ancestor=${ancestor%/*}; done
  resolve_trusted "${ancestor:-/}" || return
  reason="it cannot be created"
  mkdir -p "$1" || return
  if [ "$ancestor" != "$1" ]; then resolve_trusted "$1" || return; fi
  dir=${resolved%/}/$2
  reason="$2 cannot be created there"
  mkdir -p "$dir" && stat_path "$dir" || return
  reason="$dir is a link, or is open to another user"
  case $owner$mode in "$uid"d????-??-*) ;; *) return 1 ;; esac
  reason="it is read-only or full"
  trial=$(mktemp "$dir/trial.XXXXXX") || return
  reason="programs cannot run there (noexec)"
  chmod 700 "$trial" && "$trial" && reason=
  rm -f "$trial"
  [ -z "$reason" ] || { rmdir "$dir"; return 1; }
}

# probe MODULE BASE... tries the user's cache, then each base; one with a "+" may be created.
# The tags set its answers apart from a login banner.
probe() {
  module=$1
  shift
  name=ferry.kube
  echo "ferry-platform $(uname -sm)"
  echo "ferry-host $(uname -n)"
  for base in "+${XDG_CACHE_HOME:-$HOME/.cache}" "$@"; do
    case $base in +*) base=${base#+} create=yes ;; *) create= ;; esac
    case $base in [~] | [~]/*) base=$HOME${base#?} ;; esac
    if prepare_dir "$base" "$name" 2>/dev/null; then
      echo "ferry-directory $dir"
      cd "$dir" && for file in "$module"-*; do
        if [ -x "$file" ]; then echo "ferry-file $file $(wc -c <"$file")"; fi
      done
      return
    fi
    echo "ferry-refused $base: $reason"
    name=ferry.kube-$uid
  done
}

# store SOURCE PATH renames, so that a task that runs beside this one cannot start half a file.
store() {
  # Other versions stay while they are in use, as another controller may have one.
  find "${2%/*}" -type f -name 'k8s_*' -atime +30 -mtime +30 -exec rm -f {} + 2>/dev/null
  part=$(mktemp "$2.XXXXXX") || return
  if cat "$1" >"$part" && chmod 700 "$part" && mv -f "$part" "$2"; then return; fi
  rm -f "$part"
  return 1
}
