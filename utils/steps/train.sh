#!/usr/bin/env bash
# Writes a network config and a fresh model, and trains it, going on from a checkpoint if there is one.
# Usage: train.sh <egs-dir> <exp-dir> --seed=N --arch=NAME [--set=KEY=VALUE]... [option of nnet-train]...
source "$(dirname "$0")/../common.sh"
egs=$1 dir=$2 seed=$3

network=() training=()
for flag in "${@:4}"; do
  if [[ $flag == --arch=* || $flag == --set=* ]]; then network+=("$flag"); else training+=("$flag"); fi
done
[[ ! -d $egs/valid ]] || training+=("--valid-data=$egs/valid")

mkdir -p "$dir"
write-nnet-config "${network[@]}" "--num-targets=$(wc -l <"$egs/train/spk2utt")" "$dir/nnet.config"
nnet-init "$seed" "$dir/nnet.config" "$dir/init.mdl"
nnet-train "$seed" "--num-threads=$TIMBRE_NJ" "${training[@]}" "$dir/init.mdl" "$egs/train" "$dir"
