#!/usr/bin/env bash
# Extracts a data directory's embeddings to <out-dir>/xvector.{ark,scp}, in jobs of about equal duration.
# It goes on with the jobs of an earlier run, as far as they still hold. With TIMBRE_JOBS_NAME, they go to the recipe's launcher.
# Usage: extract_jobs.sh <model> <data-dir> <absolute-out-dir> <num-jobs> [option of nnet-extract-xvector]...
source "$(dirname "$0")/../common.sh"
source "$(dirname "$0")/../fan_out.sh"
model=$1 data=$2 dir=$3 count=$4 flags=("${@:5}")
jobs=$dir/jobs

# Writes jobs/N.keys: runs of the sorted keys. They stay while the keys do, so that a corrected file moves no other.
plan_jobs() {
  local keys
  keys=$(clean_list "$data/utt2spk" | cut -d' ' -f1 | sort | sha256sum)
  [[ ! -f $jobs/plan || $(<"$jobs/plan") != "$keys" ]] || return 0
  rm -rf "$jobs" "$dir/log"
  mkdir -p "$jobs" "$dir/log"
  subset-data-dir --verbose=-1 "--utt-list=$data/utt2spk" "$data" "$jobs/all"
  # The jobs judge bad items.
  [[ -f $jobs/all/utt2dur ]] ||
    get-utt2dur --skip-bad=true --max-bad-fraction=1 "$jobs/all" 2>/dev/null || touch "$jobs/all/utt2dur"
  (cd "$jobs" && awk -v count="$count" '
    pass == 1 { seconds[$1] = $2; next }
    { own = $1 in seconds ? seconds[$1] : 0.01 }
    pass == 2 { total += own; next }
    { file = sprintf("%04d.keys", int((sum + own / 2) * count / total) + 1); sum += own }
    file != last { close(last); last = file }
    { print $1 >file }' pass=1 all/utt2dur pass=2 all/utt2spk pass=3 all/utt2spk)
  save "$jobs/plan" echo "$keys"
}

run_here() {
  local number=0 part log
  local -A process=()
  for part in "$jobs"/*.keys; do
    log=$dir/log/$(basename "$part" .keys).log number=$((number + 1))
    TIMBRE_JOB=$number "${job[@]}" 2>"$log" &
    process[$log]=$!
  done
  for log in "${!process[@]}"; do
    wait "${process[$log]}" || {
      tail -n 5 "$log" >&2
      fail "a job failed; its log is $log. Correct the cause and run again: finished work is kept"
    }
  done
  grep -h WARNING "$dir"/log/*.log >&2 || true
}

plan_jobs
job=("$(dirname "$0")/extract_job.sh" "$model" "$(sha256sum <"$model")" "$data" "$jobs" "${flags[@]}")
if [[ -n ${TIMBRE_JOBS_NAME-} ]]; then
  fan_out "$TIMBRE_EXTRACT_CMD" "$TIMBRE_JOBS_NAME" "$(find "$jobs" -maxdepth 1 -name '*.keys' | wc -l)" 1 1 "${job[@]}"
else
  run_here
fi

cd "$dir" || exit
cat jobs/*.ark | copy-vector --verbose=-1 ark:- ark,scp:xvector.ark,xvector.scp
# The archive starts as the first job's does, so that job's record of the network holds for it.
records=(jobs/*.ark.origin)
[[ ! -f ${records[0]} ]] || cp "${records[0]}" xvector.ark.origin
point_index_at "$dir/xvector.ark" xvector.scp
rm -rf jobs
