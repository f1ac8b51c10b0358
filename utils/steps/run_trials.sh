#!/usr/bin/env bash
# For nnet-search: runs train.sh in each of some folders of <exp-dir>, as the jobs of a launcher. A job leaves its
# exit status in the folder's .status, and succeeds even if training fails, since that fails only the trial.
# Usage: run_trials.sh <exp-dir> <launcher> <threads> <folder>...
self=$(realpath "$0")
export TIMBRE_ROOT=${self%/utils/steps/*}
source "$TIMBRE_ROOT/utils/common.sh"
source "$TIMBRE_ROOT/utils/fan_out.sh"
source "$TIMBRE_ROOT/utils/guarded.sh"

case $1 in
  --job)
    dir=${*:TIMBRE_JOB+1:1} status=0
    trap : TERM
    bash "$dir/train.sh" >>"$dir/log/train.log" 2>&1 || status=$?
    save "$dir/.status" echo "$status"
    ;;
  --guarded)
    cd -- "$2"
    fan_out "$3" trials $(($# - 4)) 1 "$4" "$self" --job "${@:5}"
    ;;
  *) run_guarded "$self" --guarded "$@" ;;
esac
