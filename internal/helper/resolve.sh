#!/bin/sh
# Prints where the absolute path $2 leads if the directory $1 is taken as the root. The answer is empty for a loop of
# links. The path need not exist.
reached='' rest=$2 hops=0
while [ "$rest" ]; do
  name=${rest%%/*}
  case $rest in */*) rest=${rest#*/} ;; *) rest='' ;; esac
  if [ "$name" = .. ]; then
    reached=${reached%/*}
  elif [ ! "$name" ] || [ "$name" = . ]; then
    continue
  elif [ ! -L "$1$reached/$name" ]; then
    reached=$reached/$name
  else
    # Linux follows as many.
    [ $((hops += 1)) -le 40 ] || { printf '\0\0' && exit; }
    # The x keeps the line breaks at the end of a name.
    target=$(readlink "$1$reached/$name" && echo x) || exit
    case $target in /*) reached='' ;; esac
    rest=${target%?x}/$rest
  fi
done
printf '\0%s\0' "${reached:-/}"
