#!/usr/bin/env bash
# The share of analyze_audio.sh that is job TIMBRE_JOB's: from the list <parts-dir>/N.list to N.ark and N.utt2dur.
# Usage: energy_job.sh <data-dir> <parts-dir> [option of compute-features]...
source "$(dirname "$0")/../common.sh"
part=$2/$TIMBRE_JOB

input=("scp:$part.list")
[[ ! -f $1/segments ]] || input=("--segments=$part.list" "scp:$1/wav.scp")
compute-features --num-threads=1 "--write-utt2dur=ark,t:$part.utt2dur" "${@:3}" "${input[@]}" "ark:$part.ark"
