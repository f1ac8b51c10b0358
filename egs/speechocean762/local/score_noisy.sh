#!/usr/bin/env bash
# Scores a finished experiment's model on a corrupted copy of the test audio, which is the same for every model.
# Usage: score_noisy.sh <work-dir> <model> <option of augment-wav>...
#  e.g.: score_noisy.sh work work/exp/default/final.mdl --rirs=simulated
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
(($# > 2)) || fail "give a work directory, a model in it, and options of augment-wav"
data=$1/data model=$2
embeddings=$(mktemp)
trap 'rm -f "$embeddings"' EXIT

augment-wav --verbose=-1 --seed=762 --augment-probability=1 "${@:3}" "scp:$data/test/wav.scp" ark:- |
  nnet-extract-xvector --verbose=-1 "$model" ark:- "ark:$embeddings"
score-cosine --verbose=-1 "--mean=$(dirname "$model")/scores/mean.vec" "$data/trials/test" "ark:$embeddings" "ark:$embeddings" - |
  compute-metrics "$data/trials/test" -
