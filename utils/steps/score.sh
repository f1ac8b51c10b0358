#!/usr/bin/env bash
# Scores trial lists by cosine, after subtracting the mean of other embeddings, and writes <exp-dir>/RESULTS.
# Usage: score.sh <title> <model> <embeddings-ark> <mean-ark|none> <exp-dir> <trials>...
source "$(dirname "$0")/../common.sh"
title=$1 model=$2 embeddings=$3 mean_of=$4 dir=$5
lists=("${@:6}")

mkdir -p "$dir/scores"
mean=()
if [[ $mean_of != none ]]; then
  mean-vector --verbose=-1 "ark:$mean_of" "$dir/scores/mean.vec"
  mean=("--mean=$dir/scores/mean.vec")
fi

results() {
  local trials metrics
  echo "# $title"
  for trials in "${lists[@]}"; do
    score-cosine "${mean[@]}" "$trials" "ark:$embeddings" "ark:$embeddings" "$dir/scores/${trials##*/}"
    metrics=$(compute-metrics "$trials" "$dir/scores/${trials##*/}")
    echo "$model  ${trials##*/}  cosine  $metrics"
  done
}
save "$dir/RESULTS" results
