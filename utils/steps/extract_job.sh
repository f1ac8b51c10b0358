#!/usr/bin/env bash
# The share of extract_jobs.sh that is job TIMBRE_JOB's. What was finished without --skip-bad also holds with it.
# Usage: extract_job.sh <model> <model's checksum> <data-dir> <jobs-dir> [option of nnet-extract-xvector]...
source "$(dirname "$0")/../common.sh"
model=$1 data=$3 flags=("${@:5}") lists=("$4"/*.keys) earlier=''
part=${lists[TIMBRE_JOB - 1]%.keys}

subset-data-dir --verbose=-1 "--utt-list=$part.keys" "$data" "$part"
signature=$(printf '%s\n' "$2" "$(data_signature "$part")" "${flags[@]}")
[[ ! -f $part.done || ! -f $part.ark ]] || earlier=$(<"$part.done")
[[ $earlier != "$signature" && $earlier != "$(grep -vE '^--(skip.bad|max.bad.fraction)' <<<"$signature")" ]] || exit 0
rm -f "$part.done"
input=("$(segments_flag "$part")" "$model" "scp:$part/wav.scp")
[[ -f $part/wav.scp ]] || input=("$model" "scp:$part/feats.scp")
nnet-extract-xvector --num-threads=1 "${flags[@]}" "${input[@]}" "ark:$part.ark"
save "$part.done" echo "$signature"
