#!/usr/bin/env bash
# Runs an array of jobs through Slurm, and waits. It fails if any job does, and cancels the jobs if it is stopped or killed.
# A job that Slurm pre-empts is run again. The nodes must see this directory.
#
# Usage: run_slurm.sh [options] [JOB=1:N] <log> <command>...
#  e.g.: run_slurm.sh --mem 4G --partition short JOB=1:40 log/vad.JOB.log compute-vad scp:split/JOB/feats.scp ark:vad.JOB.ark
#   --mem SIZE         memory of a job on each of its nodes, as in 4G
#   --num-ranks N      tasks in a job (default 1)
#   --num-threads N    cores of a task (default 1)
#   --gpu N            GPUs of a task (default 0)
#   --max-jobs-run N   jobs at a time
# Any other --name value goes to sbatch.
source "$(dirname "$(realpath "$0")")/job_array.sh"

# Waits while Slurm has a job of the array. A controller that does not answer may yet come back.
await_array() {
  local listed pause=1
  until listed=$(squeue --all --noheader "--user=$UID" --format=%F) && ! grep -qxF "$1" <<<"$listed"; do
    sleep "$pause" &
    wait $!
    pause=$((SECONDS > 60 ? 10 : 1))
  done
}

# In a session of its own, this outlives a launcher that is killed, which it learns from the end of its input.
if [[ ${1-} == --cancel-at-end ]]; then
  IFS=';' read -r id _ || exit 0
  read -r _ || { scancel "$id" && await_array "$id"; }
  exit
fi

# A task that is run again skips the jobs that it has done.
batch_script() {
  cat <<END
#!/usr/bin/env bash
trap 'exit 143' TERM
status=0
for ((number = $first + SLURM_ARRAY_TASK_ID; number <= $last; number += $tasks)); do
  grep -qsx 0 ${statuses@Q}/\$number || ${job[*]@Q} \$number || status=\$?
done
exit \$status
END
}

stop() {
  trap - TERM INT
  say "cancelling Slurm's job $id"
  scancel "$id"
  await_array "$id"
  kill "-$1" $$
}

read_array "$@"
command -v sbatch >/dev/null || fail "there is no sbatch on PATH. On one machine, use run_local.sh"
prepare_array
name=${log##*/}
# Inside an allocation these describe that job, and would make srun fail in ours.
for inherited in "${!SLURM_@}"; do [[ $inherited == SLURM_@(CONF|CONF_SERVER|CLUSTERS|JWT) ]] || unset "$inherited"; done
# If the cluster allows fewer tasks than there are jobs, each task runs several.
tasks=$(scontrol show config | awk -v jobs=$((last - first + 1)) '$1 == "MaxArraySize" && $3 > 0 && $3 < jobs { jobs = $3 } END { print jobs }')
request=(--parsable --requeue --export=ALL --open-mode=append "--job-name=${name%.log}" "--output=${statuses//%/%%}/%a.out"
  "--array=0-$((tasks - 1))${option[max-jobs-run]:+%${option[max-jobs-run]}}" "--ntasks=${option[num-ranks]}"
  "--cpus-per-task=${option[num-threads]}" ${option[mem]:+"--mem=${option[mem]}"})
if ((option[gpu] > 0 && option[num-ranks] > 1)); then
  # Unbound, so that the ranks of a node see one another's GPUs, as NCCL wants.
  request+=("--gpus-per-task=${option[gpu]}" --gpu-bind=none)
elif ((option[gpu] > 0)); then
  request+=("--gres=gpu:${option[gpu]}")
fi

exec {lifeline}> >(exec setsid "$utils/run_slurm.sh" --cancel-at-end)
# Also in a session of its own, so that the array's number gets there even if this script ends first.
# shellcheck disable=SC2016  # The inner shell expands them.
id=$(batch_script |
  setsid --wait bash -ec 'id=$(sbatch "$@"); echo "$id" >&"$0"; echo "${id%%;*}"' "$lifeline" "${request[@]}" "${other_options[@]}") ||
  fail "sbatch refused the jobs. Correct the options above"
trap 'stop TERM' TERM
trap 'stop INT' INT
await_array "$id"
echo ended >&"$lifeline"

# A network file system may show the last files late.
for _ in {1..10}; do
  (($(find "$statuses" -name '[0-9]*' ! -name '*.out' | wc -l) <= last - first)) || break
  sleep 1
done
# Slurm's own words, such as on a limit of time or memory.
find "$statuses" -name '*.out' -exec cat {} + | tail -n 5 >&2
judge_array "was ended by Slurm (see sacct -j $id)"
