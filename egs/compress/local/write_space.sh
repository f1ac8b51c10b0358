#!/usr/bin/env bash
# Writes <dir>/space.conf for nnet-search. Trials learn from the teacher with the recipe's keys, unless the space has its own.
# A space that names no network prunes the teacher.
# Usage: write_space.sh <space> <teacher> <dir> [KEY=VALUE]...
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
space=$1 teacher=$2 dir=$3
shift 3

# Of several keys with one name, the last counts.
defaults() {
  local unused='^$' lines
  lines=$(clean_lines "$space")
  if grep -qiE '^(arch|net\.include)[[:space:]]*=' <<<"$lines"; then unused='^(from|prune\.)'; fi
  printf '%s\n' "from=$teacher" "train.teacher=$teacher" "$@" | grep -vE "$unused" | tac | awk -F= '!seen[$1]++'
}
save "$dir/defaults.conf" defaults "$@"
save "$dir/space.conf" printf 'include = %s\n' defaults.conf "$(realpath -- "$space")"
