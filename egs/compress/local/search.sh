#!/usr/bin/env bash
# Searches a space for a student. Trials learn from the teacher with the recipe's settings, unless the space has its own.
# A space that names no network prunes the teacher.
# Usage: search.sh <space> <teacher> <dir> [option of nnet-search]... -- [KEY=VALUE]...
source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
space=$1 teacher=$2 dir=$3 flags=()
shift 3
for (( ; ; )); do
  [[ $1 != -- ]] || { shift && break; }
  flags+=("$1")
  shift
done

# Of several keys with one name, the last counts.
defaults() {
  local unused='^$' lines
  lines=$(clean_lines "$space")
  if grep -qiE '^(arch|net\.include)[[:space:]]*=' <<<"$lines"; then unused='^(from|prune\.)'; fi
  printf '%s\n' "from=$teacher" "train.teacher=$teacher" "$@" | grep -vE "$unused" | tac | awk -F= '!seen[$1]++'
}
mkdir -p "$dir"
save "$dir/defaults.conf" defaults "$@"
save "$dir/space.conf" printf 'include = %s\n' defaults.conf "$(realpath -- "$space")"

egs=data/egs
[[ ! -d $egs/shards ]] || egs+=/shards
exec nnet-search "--cmd=$TIMBRE_TRAIN_CMD" "--valid-data=$egs/valid" "${flags[@]}" "$dir/space.conf" "$egs/train" "$dir"
