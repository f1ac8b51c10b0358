#!/usr/bin/env bash
# Writes <exp-dir>/RESULTS: size, speed and EER of each row. The first row of each precision is the teacher's.
# Usage: tabulate.sh <title> <notes> <exp-dir> <trials>... -- (<label> <precision> <model> <xvectors-dir>)...
source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
title=$1 notes=$2 dir=$3 lists=()
shift 3
while [[ $1 != -- ]]; do lists+=("$1") && shift; done
rows=("${@:2}")
scores=$dir/.scores

# eer TRIALS ENROLMENT_DIR TEST_DIR: with its interval. The mean that is subtracted is the enrolment side's.
eer() {
  local mean=()
  if [[ -f $2/train/xvector.ark ]]; then
    mean-vector --verbose=-1 "ark:$2/train/xvector.ark" "$scores.mean"
    mean=("--mean=$scores.mean")
  fi
  score-cosine --verbose=-1 --allow-other-network "${mean[@]}" "$1" "ark:$2/test/xvector.ark" "ark:$3/test/xvector.ark" "$scores"
  compute-metrics --verbose=-1 --bootstrap=200 --utt2spk=data/test/utt2spk "$1" "$scores" |
    awk '$1 == "EER" { printf "%.2f", $2 } /^95%/ { printf " (%.2f to %.2f)", $7, $9 }'
}

row() { printf '%-8s %-9s %10s %14s %10s %8s %8s  %-22s %s\n' "$@"; }

# table TRIALS PRECISION
table() {
  local i models=() places=() times network total teacher_ms='' info own against
  for ((i = 0; i < ${#rows[@]}; i += 4)); do
    [[ ${rows[i + 1]} != "$2" ]] || models+=("${rows[i + 2]}") places+=("$i")
  done
  ((${#models[@]} > 0)) || return 0
  times=$(nnet-time --verbose=-1 "--precision=$2" "${models[@]}")
  for i in "${places[@]}"; do
    read -r network total _
    : "${teacher_ms:=$network}"
    info=$(nnet-info "${rows[i + 2]}")
    own=$(eer "$1" "${rows[i + 3]}" "${rows[i + 3]}") against=-
    if [[ ${rows[i]} == student && $(grep ^embedding_dim <<<"$info") == "$(nnet-info "${rows[2]}" | grep ^embedding_dim)" ]]; then
      against=$(eer "$1" "${rows[3]}" "${rows[i + 3]}")
    fi
    row "${rows[i]}" "$2" "$(sed -n 's/^num_parameters: //p' <<<"$info")" "$(sed -n 's/^multiply_adds_per_second: //p' <<<"$info")" \
      "$network" "$total" "$(awk "BEGIN { printf \"%.2f\", $teacher_ms / $network }")" "$own" "$against"
  done <<<"$times"
}

results() {
  local trials note
  echo "# $title"
  while IFS= read -r note; do [[ -z $note ]] || echo "# $dir: $note"; done <<<"$notes"
  for trials in "${lists[@]}"; do
    echo "# $dir on ${trials##*/}: milliseconds for 4 s on one core; EER in percent, with its 95% interval"
    row model precision parameters multiply_adds network_ms total_ms speed-up EER enrolled_by_teacher
    table "$trials" fp32
    table "$trials" int8
  done
}
save "$dir/RESULTS" results
rm -f "$scores" "$scores.mean"
