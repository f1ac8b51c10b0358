#!/usr/bin/env bash
# Prints size, speed and EER of each row. The first row of each precision is the teacher's.
# Usage: tabulate.sh <title> <notes> <exp-dir> <mean-utterances> <trials>... -- (<label> <precision> <model> <xvectors-dir>)...
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
title=$1 notes=$2 dir=$3 mean_utterances=$4 lists=()
shift 4
while [[ $1 != -- ]]; do lists+=("$1") && shift; done
rows=("${@:2}")
scores=$dir/.scores

# eer TRIALS ENROLMENT_DIR TEST_DIR: with its interval. The mean that is subtracted is the enrolment side's.
eer() {
  local mean=() figures low high
  if ((mean_utterances > 0)); then
    mean-vector --verbose=-1 "ark:$2/train/xvector.ark" "$scores.mean"
    mean=("--mean=$scores.mean")
  fi
  score-cosine --verbose=-1 --allow-other-network "${mean[@]}" "$1" "ark:$2/test/xvector.ark" "ark:$3/test/xvector.ark" "$scores"
  figures=$(compute-metrics --verbose=-1 --json --bootstrap=200 --utt2spk=data/test/utt2spk "$1" "$scores")
  read -r low high < <(sed -E 's/.*"eer":\[([^],]*),([^]]*)\].*/\1 \2/' <<<"$figures")
  printf '%.2f (%.2f to %.2f)' "$(json_number eer <<<"$figures")" "$low" "$high"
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
    info=$(nnet-info --json "${rows[i + 2]}")
    own=$(eer "$1" "${rows[i + 3]}" "${rows[i + 3]}") against=-
    if [[ ${rows[i]} == student && $(json_number embedding_dim <<<"$info") == "$(nnet-info --json "${rows[2]}" | json_number embedding_dim)" ]]; then
      against=$(eer "$1" "${rows[3]}" "${rows[i + 3]}")
    fi
    row "${rows[i]}" "$2" "$(json_number num_parameters <<<"$info")" "$(json_number multiply_adds_per_second <<<"$info")" \
      "$network" "$total" "$(awk "BEGIN { printf \"%.2f\", $teacher_ms / $network }")" "$own" "$against"
  done <<<"$times"
}

results() {
  local trials note i
  echo "# $title"
  while IFS= read -r note; do [[ -z $note ]] || echo "# $dir: $note"; done <<<"$notes"
  for ((i = 0; i < ${#rows[@]}; i += 4)); do
    [[ ${rows[i]} == teacher || ${rows[i + 1]} == int8 ]] ||
      echo "# $dir: ${rows[i]} trained for $(awk -F, 'END { printf "%d epochs in %.0f s", $2, $10 }' "${rows[i + 2]%/*}/log/train.csv")"
  done
  for trials in "${lists[@]}"; do
    echo "# $dir on ${trials##*/}: milliseconds for 4 s on one core; EER in percent, with its 95% interval"
    row model precision parameters multiply_adds network_ms total_ms speed-up EER enrolled_by_teacher
    table "$trials" fp32
    table "$trials" int8
  done
}
results
rm -f "$scores" "$scores.mean"
