#!/usr/bin/env bash
# Copy a recipe into a directory of your own, to run and edit there. It goes on using this Timbre's tools and utils/.
#
# Usage: copy-recipe <recipe> <new-dir>
#  e.g.: copy-recipe custom my-speakers
self=$(realpath "$0")
source "${self%/*}/common.sh"
source "${self%/*}/path.sh"
names=$(cd "$TIMBRE_ROOT/egs" && dirname -- */run.sh | paste -sd ' ')

usage() {
  header_of "$self"
  printf '\nRecipes: %s\n' "$names"
}

for word in "$@"; do
  case $word in
    -h | --help) usage && exit ;;
    --version) exec copy-feats --version ;;
    -*) wrong_usage "unknown option \"$word\"" ;;
  esac
done
(($# == 2)) || { usage >&2 && wrong_usage "expected 2 arguments, but got $#"; }
from=$TIMBRE_ROOT/egs/$1 to=$(realpath -m -- "$2")
[[ $1 != */* && -f $from/run.sh ]] || fail "there is no recipe \"$1\". The recipes are: $names"
[[ ! -e $to || -z $(ls -A "$to") ]] || fail "$2 exists and is not empty. Name a new directory"

mkdir -p "${to%/*}/"
draft=$(mktemp -d "${to%/*}/.${to##*/}.XXXXXX")
trap 'rm -rf "$draft"' EXIT
mkdir "$draft/recipe"
cp -R "$from"/{*.sh,conf,local} "$draft/recipe"
chmod -R u+w "$draft/recipe"
text=$(<"$from/README.md") link=${TIMBRE_ROOT// /%20}
text=${text//'](../../'/"]($link/"}
printf '%s\n' "${text//'](../'/"]($link/egs/"}" >"$draft/recipe/README.md"
printf '# Source this to put the tools on PATH. If Timbre moves, correct its place here.\nsource %q\nrecipe_name=%q\n' \
  "$TIMBRE_ROOT/utils/path.sh" "$1" >"$draft/recipe/path.sh"
# An empty directory may be the one that the user stands in, so it is filled and not replaced.
if [[ -d $to ]]; then mv "$draft"/recipe/* "$to"; else mv -T "$draft/recipe" "$to"; fi
say "$2/run.sh --help lists its options"
