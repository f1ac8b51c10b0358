#!/usr/bin/env bash
# Scores trial lists by cosine, after subtracting the mean of other embeddings, and writes <exp-dir>/RESULTS.
# Usage: score.sh <title> <notes> <model> <embeddings-ark> <mean-ark|none> <exp-dir> <trials>...
source "$(dirname "$0")/../common.sh"
title=$1 notes=$2 model=$3 embeddings=$4 mean_of=$5 dir=$6
lists=("${@:7}")

mkdir -p "$dir/scores"
mean=()
if [[ $mean_of != none ]]; then
  mean-vector --verbose=-1 "ark:$mean_of" "$dir/scores/mean.vec"
  mean=("--mean=$dir/scores/mean.vec")
fi

results() {
  local trials metrics note
  echo "# $title"
  while IFS= read -r note; do [[ -z $note ]] || echo "# $dir: $note"; done <<<"$notes"
  for trials in "${lists[@]}"; do
    score-cosine "${mean[@]}" "$trials" "ark:$embeddings" "ark:$embeddings" "$dir/scores/${trials##*/}"
    metrics=$(compute-metrics "$trials" "$dir/scores/${trials##*/}")
    echo "$model  ${trials##*/}  cosine  $metrics"
  done
}
save "$dir/RESULTS" results
