#!/usr/bin/env bash
# Trains on your own recordings, or with --model fine-tunes on them, and tests on speakers that it holds out.
# --corpus is a folder of speaker folders, a CSV file or a data directory. README.md says more.
recipe=$(cd "$(dirname "$(realpath "$0")")" && pwd)
source "$recipe/path.sh"
source "$TIMBRE_ROOT/utils/recipe.sh"
read_options "$@"
[[ -n $corpus ]] || wrong_usage "give --corpus, a folder of speaker folders or a CSV file"
title="Recordings in $corpus"
if [[ -n $start_model ]]; then start_recipe "$recipe/conf/fine-tune.conf"; else start_recipe "$recipe/conf/scratch.conf"; fi

# A CSV file may name audio anywhere.
list_corpus() { "$recipe/local/prepare.sh" --describe "$corpus"; }

begin_stage 0
prepare_corpus "test-speakers=${conf[test-speakers]}"
[[ ! -s data/prepared/.caveat ]] || add_note "$(<data/prepared/.caveat)"

begin_stage 1
analyze_audio

begin_stage 2
make_egs

begin_stage 3
if [[ -z ${conf[train.chunks-per-utterance]-} ]]; then
  # One chunk for each four seconds, so that an epoch hears as much of long recordings as of short ones.
  chunks=$(awk '{ seconds += $2 } END { print int(seconds / NR / 4 + 0.5) }' data/train/utt2dur)
  if ((chunks > 1)); then
    flag=--chunks-per-utterance=$((chunks < 10000 ? chunks : 10000))
    train_flags+=("$flag") tuning_flags=("$flag" "${tuning_flags[@]}")
  fi
fi
train_network

begin_stage 4
extract_embeddings

begin_stage 5
score_trials

begin_stage 6
fit_backend

begin_stage 7
tune_with_large_margin

begin_stage 8
export_models
