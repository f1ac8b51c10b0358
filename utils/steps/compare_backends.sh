#!/usr/bin/env bash
# Fits back ends on the embeddings in <train-dir>, and scores each trial list with each, into <out-dir>/scores/LIST/.
# "unadapted" adds plain cosine, which has seen none of the data.
# Usage: compare_backends.sh <adapted|unadapted> <test-ark> <train-dir|none> <out-dir> <trials>...
source "$(dirname "$0")/../common.sh"
kind=$1 test=ark:$2 train=$3 dir=$4
lists=("${@:5}")
quiet=(--verbose=-1 "--num-threads=$TIMBRE_NJ")

# score METHOD TABLE TOOL [ARGUMENT]...
score() {
  local trials out metrics
  for trials in "${lists[@]}"; do
    out=$dir/scores/${trials##*/}/$1
    mkdir -p "${out%/*}"
    unless_too_few "$1" "${@:3}" "${quiet[@]}" "$trials" "$2" "$2" "$out" || return 0
    metrics=$(compute-metrics "$trials" "$out")
    echo "${dir%/*}  ${trials##*/}  $1  $metrics"
  done
}

results() {
  local vectors=ark:$train/xvector.ark speakers
  [[ $kind != unadapted ]] || score unadapted "$test" score-cosine
  if [[ $train == none ]]; then
    score cosine "$test" score-cosine
    echo "# no other back end: mean-utterances = 0 leaves no embeddings to fit one on"
    return
  fi
  mean-vector --verbose=-1 "$vectors" "$dir/mean.vec"
  score cosine "$test" score-cosine "--mean=$dir/mean.vec"
  # Extraction may have skipped some.
  spk2utt <(with_keys "$train/xvector.scp" "$train/data/utt2spk") >"$dir/spk2utt"
  speakers=$(wc -l <"$dir/spk2utt")
  score as-norm "$test" score-cosine "--mean=$dir/mean.vec" "--cohort=$vectors" "--cohort-spk2utt=$dir/spk2utt" \
    "--cohort-top=$((speakers < 100 ? 0 : speakers < 600 ? speakers / 2 : 300))"

  unless_too_few plda transform-vectors --verbose=-1 "--mean=$dir/mean.vec" --length=root-of-dim "$vectors" "ark:$dir/train.ark" || return 0
  transform-vectors --verbose=-1 "--mean=$dir/mean.vec" --length=root-of-dim "$test" "ark:$dir/test.ark"
  if unless_too_few plda train-plda "${quiet[@]}" "$dir/spk2utt" "ark:$dir/train.ark" "$dir/plda"; then
    score plda "ark:$dir/test.ark" score-plda "$dir/plda"
  fi
  rm "$dir"/{train,test}.ark
}

mkdir -p "$dir"
save "$dir/RESULTS" results
