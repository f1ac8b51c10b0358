#!/usr/bin/env bash
# Stores compressed features of the utterances that analyze_audio.sh could read, with the record of their front end.
# Usage: store_features.sh <data-dir> <out-dir> [option of compute-features]...
source "$(dirname "$0")/../common.sh"
data=$1 dir=$2

mkdir -p "$dir"
if [[ -f $data/segments ]]; then segments=- audio=$data/wav.scp; else segments='' audio=-; fi
with_keys "$data/utt2dur" <(clean_list "$(utterance_list "$data")") |
  compute-features --compress=true "--num-threads=$TIMBRE_NJ" "--write-config=$dir/feats.conf" "--segments=$segments" "${@:3}" \
    "scp:$audio" "ark,scp:$dir/feats.ark,$dir/feats.scp"
make_absolute "$dir/feats.scp"
