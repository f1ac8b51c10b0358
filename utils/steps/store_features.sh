#!/usr/bin/env bash
# Stores compressed features of the utterances that analyze_audio.sh could read, with the record of their front end.
# Usage: store_features.sh <data-dir> <out-dir> [option of compute-features]...
source "$(dirname "$0")/../common.sh"
data=$1 dir=$2

mkdir -p "$dir"
with_keys "$data/utt2dur" <(clean_list "$data/wav.scp") |
  compute-features --compress=true "--num-threads=$TIMBRE_NJ" "--write-config=$dir/feats.conf" "${@:3}" \
    scp:- "ark,scp:$dir/feats.ark,$dir/feats.scp"
make_absolute "$dir/feats.scp"
