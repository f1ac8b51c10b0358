#!/usr/bin/env bash
# Averages the models of the last epochs.
# Usage: average.sh <exp-dir> <count> <model-out>
source "$(dirname "$0")/../common.sh"

mapfile -t models < <(find "$1" -maxdepth 1 -name 'epoch-*.mdl' | sort -V | tail -n "$2")
((${#models[@]} > 0)) || fail "$1 has no epoch-N.mdl to average. Set average-epochs = 1, or train again with --force"
say "averaging ${models[*]##*/}"
nnet-average "${models[@]}" "$3"
