#!/usr/bin/env bash
# Extracts the embeddings of all of a data directory's utterances, or of <count> of them, to <out-dir>/xvector.{ark,scp}.
# Usage: extract.sh <model> <data-dir> <count|all> <out-dir> [option of nnet-extract-xvector]...
source "$(dirname "$0")/../common.sh"
model=$1 data=$2 count=$3 dir=$4

mkdir -p "$dir"
if [[ $count != all ]]; then
  evenly "$count" "$data/utt2spk" | subset-data-dir --verbose=-1 --utt-list=- "$data" "$dir/data"
  data=$dir/data
fi
nnet-extract-xvector "--num-threads=$TIMBRE_NJ" "$(segments_flag "$data")" "${@:5}" "$model" "scp:$data/wav.scp" \
  "ark,scp:$dir/xvector.ark,$dir/xvector.scp"
make_absolute "$dir/xvector.scp"
