#!/usr/bin/env bash
# Reads all the audio of a data directory once, and adds utt2dur, vad.scp, utt2voiced (the count of voiced frames), and
# audio.sha256 (a checksum of the keys and the energy of every frame).
# Usage: analyze_audio.sh <data-dir> [option of compute-features]...
source "$(dirname "$0")/../common.sh"
dir=$1 energy=$1/.energy.ark

compute-features --type=mfcc --num-ceps=1 "--num-threads=$TIMBRE_NJ" "--write-utt2dur=ark,t:$dir/utt2dur" "${@:2}" \
  "$(segments_flag "$dir")" "scp:$dir/wav.scp" "ark:$energy" ||
  fail "in a recipe's config, \"skip-bad = true\" skips bad training audio"
compute-vad --verbose=-1 --vad-energy-threshold=5.5 --vad-frames-context=2 --vad-proportion-threshold=0.12 \
  "ark:$energy" "ark,scp:$dir/vad.ark,$dir/vad.scp"
save "$dir/audio.sha256" sha256sum <"$energy"
rm "$energy"
make_absolute "$dir/vad.scp"

count_voiced() { copy-vector --verbose=-1 "ark:$dir/vad.ark" ark,t:- | awk '{ key = $1; print key, gsub(/ 1/, "") }'; }
save "$dir/utt2voiced" count_voiced
