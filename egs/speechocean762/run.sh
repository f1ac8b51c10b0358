#!/usr/bin/env bash
# Trains a small ResNet on speechocean762, an open corpus of read English, and scores all pairs of test utterances.
recipe=$(cd "$(dirname "$(realpath "$0")")" && pwd)
source "$recipe/path.sh"
source "$TIMBRE_ROOT/utils/recipe.sh"
read_options "$@"
[[ -n $corpus ]] || wrong_usage "give --corpus DIR; $recipe/README.md says where to get the corpus"
title="speechocean762 in $corpus"
start_recipe "$recipe/conf/resnet-small.conf"

begin_stage 0
prepare_corpus

begin_stage 1
analyze_audio

begin_stage 2
make_egs

begin_stage 3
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
