#!/usr/bin/env bash
# For nnet-search: runs train.sh in each of some folders of <exp-dir>, as the jobs of a launcher. A job leaves its
# exit status in the folder's .status, and succeeds even if training fails, since that fails only the trial.
# Usage: run_trials.sh <exp-dir> <launcher> <threads> <folder>...
self=$(realpath "$0")
source "${self%/*}/../common.sh"
[[ $1 == --job ]] || { cd -- "$1" && exec "$(find_run_step)" - -- "${self%/*}/../run_jobs.sh" "$2" trials $(($# - 3)) 1 "$3" "$self" --job "${@:4}"; }
dir=${*:TIMBRE_JOB+1:1} status=0
trap : TERM
bash "$dir/train.sh" >>"$dir/log/train.log" 2>&1 || status=$?
save "$dir/.status" echo "$status"
