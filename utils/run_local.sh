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
# run-step ends the jobs if it is killed.
[[ ${1-} == --guarded ]] || exec "$(find_run_step)" - -- "$utils/run_local.sh" --guarded "$@"
read_array "${@:2}"
((${#other_options[@]} == 0)) || wrong_usage "unknown option \"${other_options[0]%%=*}\""
fitting=$((option[gpu] > 0 ? 1 : $(nproc) / (option[num-threads] * option[num-ranks])))
prepare_array
trap 'wait; exit 143' TERM
for ((number = first; number <= last; number++)); do
  while (($(jobs -pr | wc -l) >= ${option[max-jobs-run]:-$((fitting > 0 ? fitting : 1))})); do wait -n || true; done
  "${job[@]}" "$number" &
done
wait
judge_array "was killed"
