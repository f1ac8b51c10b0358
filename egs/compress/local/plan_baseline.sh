#!/usr/bin/env bash
# Writes <out-dir>/fresh.mdl, the student's network with untrained weights, and baseline-epochs, the epochs on speaker
# labels that take here as long as the student's training did.
# Usage: plan_baseline.sh --num-threads=N --egs=DIR <student-exp-dir> <out-dir> --seed=N [option of nnet-train]...
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
threads=$1 egs=${2#*=}
shift 2
student=$1 dir=$2

nnet-prune --verbose=-1 --keep=1 --fresh-weights=true "$3" "$student/final.mdl" "$dir/fresh.mdl"
estimate=$(nnet-train --verbose=-1 --join-ranks=false --dry-run=true "$threads" "${@:3}" \
  "$dir/fresh.mdl" "$egs/train" "$dir/dry-run")
seconds=$(awk -F, 'END { print $10 }' "$student/log/train.csv")
# shellcheck disable=SC2016  # awk expands these.
save "$dir/baseline-epochs" awk -v "seconds=$seconds" \
  '$1 == "seconds_per_epoch:" { print int(seconds / ($2 > 0 ? $2 : 0.01)) + 1 }' <<<"$estimate"
