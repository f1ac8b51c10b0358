#!/usr/bin/env bash
# Trains on VoxCeleb 2 and scores the O, E and H lists of VoxCeleb 1. README.md says how the corpus may be laid out.
# With no corpus given or remembered, it checks the pipeline on a small stand-in of synthetic voices.
recipe=$(cd "$(dirname "$(realpath "$0")")" && pwd)
source "$recipe/path.sh"
source "$TIMBRE_ROOT/utils/recipe.sh"
read_options "$@"

if [[ -n $corpus ]]; then
  title="VoxCeleb in $corpus"
  start_recipe "$recipe/conf/resnet34.conf"
  has_sounds musan || add_note "trained without MUSAN (--musan), unlike WeSpeaker's recipe"
  has_sounds rirs || add_note "trained without RIRS_NOISES (--rirs), unlike WeSpeaker's recipe"
else
  title="Stand-in corpus of synthetic voices: this checks the pipeline, and is no speech result"
  say "no --corpus. $title"
  start_recipe "$recipe/conf/stand-in.conf"
fi

begin_stage 0
if [[ -z $corpus ]]; then
  corpus=data/stand-in
  step stand-in --out "$corpus" -- make-stand-in-corpus "$corpus"
fi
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
