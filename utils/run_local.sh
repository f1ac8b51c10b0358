#!/usr/bin/env bash
# Runs an array of jobs on this machine. It fails if any job does, and stops the jobs if it is stopped.
#
# Usage: run_local.sh [options] [JOB=1:N] <log> <command>...
#  e.g.: run_local.sh JOB=1:4 log/vad.JOB.log compute-vad scp:split/JOB/feats.scp ark:vad.JOB.ark
#   --num-threads N    cores that a job uses (default 1)
#   --num-ranks N      processes in a job, each with that many cores (default 1)
#   --max-jobs-run N   jobs at a time (default: as many as the cores hold, or one with --gpu)
#   --mem SIZE, --gpu N   as for run_slurm.sh; nothing is reserved here
source "$(dirname "$(realpath "$0")")/job_array.sh"
source "$utils/guarded.sh"

# Under the guard, in a process group that holds all the jobs: <at a time> <first> <last> <job command>...
if [[ ${1-} == --guarded ]]; then
  trap 'wait; exit 143' TERM
  for ((number = $3; number <= $4; number++)); do
    while (($(jobs -pr | wc -l) >= $2)); do wait -n || true; done
    "${@:5}" "$number" &
  done
  wait
  exit
fi

read_array "$@"
((${#other_options[@]} == 0)) || wrong_usage "unknown option \"${other_options[0]%%=*}\""
fitting=$((option[gpu] > 0 ? 1 : $(nproc) / (option[num-threads] * option[num-ranks])))
prepare_array
run_guarded "$utils/run_local.sh" --guarded "${option[max-jobs-run]:-$((fitting > 0 ? fitting : 1))}" "$first" "$last" "${job[@]}"
judge_array "was killed"
