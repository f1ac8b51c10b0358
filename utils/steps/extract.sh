#!/usr/bin/env bash
# Extracts the embeddings of all of a data directory's utterances, or of <count> of them, to <out-dir>/xvector.{ark,scp}.
# Usage: extract.sh <model> <data-dir> <count|all> <out-dir> [option of nnet-extract-xvector]...
source "$(dirname "$0")/../common.sh"
source "$(dirname "$0")/../fan_out.sh"
model=$1 data=$2 count=$3 dir=$4

mkdir -p "$dir"
if [[ $count != all ]]; then
  evenly "$count" "$data/utt2spk" | subset-data-dir --verbose=-1 --utt-list=- "$data" "$dir/data"
  data=$dir/data
fi
# Options that write a file of their own cannot be given to every job, so with them there is one.
if [[ -n ${TIMBRE_EXTRACT_CMD-} && " ${*:5}" != *\ --@(utt2spk|speaker-vectors|bad-list)=* ]]; then
  TIMBRE_JOBS_NAME=${dir#exp/} exec "$(dirname "$0")/extract_jobs.sh" "$model" "$data" "$PWD/$dir" "$TIMBRE_JOBS" "${@:5}"
fi
job=(nnet-extract-xvector "$(segments_flag "$data")" "${@:5}" "$model" "scp:$data/wav.scp" "ark,scp:$dir/xvector.ark,$dir/xvector.scp")
if [[ -n ${TIMBRE_EXTRACT_CMD-} ]]; then
  fan_out "$TIMBRE_EXTRACT_CMD" "${dir#exp/}" 1 1 "$TIMBRE_JOB_THREADS" "${job[@]}" "--num-threads=$TIMBRE_JOB_THREADS"
else
  "${job[0]}" "--num-threads=$TIMBRE_NJ" "${job[@]:1}"
fi
make_absolute "$dir/xvector.scp"
