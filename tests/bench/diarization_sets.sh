#!/usr/bin/env bash
# Builds recordings to measure diarization on, each set as a folder with wav.scp and ref.rttm.
# Usage: diarization_sets.sh conversations <data-dir> <count> <set>   2 to 8 speakers, 15% overlap, a room and noise
#        diarization_sets.sh alone <data-dir> <count> <set>           one speaker's utterances in a row
set -euo pipefail
kind=$1 data=$2 count=$3 set=$4
if [[ $kind == alone ]]; then
  exec make-conversations --verbose=-1 "--num-conversations=$count" --seconds=30 --min-speakers=1 --max-speakers=1 \
    --gapless-fraction=0 "$data" "$set"
fi
make-conversations --verbose=-1 "--num-conversations=$count" --seconds=90 --min-speakers=2 --max-speakers=8 --overlap-fraction=0.15 "$data" "$set/dry"
augment-wav --verbose=-1 --rirs=simulated "scp:$set/dry/wav.scp" ark:- |
  augment-wav --verbose=-1 --noise=synthetic --noise-snr=10,25 ark:- "ark,scp:$set/wav.ark,$set/wav.scp"
cp "$set/dry/ref.rttm" "$set"
