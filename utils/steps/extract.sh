#!/usr/bin/env bash
# Extracts the embeddings of all of a list's utterances, or of <count> of them, to <out-dir>/xvector.{ark,scp}.
# Usage: extract.sh <model> <wav-scp> <count|all> <out-dir> [option of nnet-extract-xvector]...
source "$(dirname "$0")/../common.sh"
model=$1 list=$2 count=$3 dir=$4

mkdir -p "$dir"
if [[ $count != all ]]; then
  save "$dir/wav.scp" evenly "$count" "$list"
  list=$dir/wav.scp
fi
nnet-extract-xvector "--num-threads=$TIMBRE_NJ" "${@:5}" "$model" "scp:$list" "ark,scp:$dir/xvector.ark,$dir/xvector.scp"
make_absolute "$dir/xvector.scp"
