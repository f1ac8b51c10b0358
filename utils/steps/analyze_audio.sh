#!/usr/bin/env bash
# Reads all the audio of a data directory once, and adds utt2dur, vad.scp, utt2voiced (the count of voiced frames), and
# audio.sha256 (a checksum of the keys and the energy of every frame).
# Usage: analyze_audio.sh <data-dir> [option of compute-features]...
source "$(dirname "$0")/../common.sh"
source "$(dirname "$0")/../fan_out.sh"
dir=$1 energy=$1/.energy.ark parts=$1/.parts flags=(--type=mfcc --num-ceps=1 "${@:2}")

# Each job takes a run of the list, so that together they give the bytes of a single tool.
compute_in_jobs() {
  local lines count
  rm -rf "$parts"
  mkdir "$parts"
  clean_list "$(utterance_list "$dir")" >"$parts/all"
  lines=$(wc -l <"$parts/all")
  count=$((TIMBRE_JOBS < lines ? TIMBRE_JOBS : lines))
  (cd "$parts" && awk -v count="$count" -v lines="$lines" '
    { file = int((NR - 1) * count / lines) + 1 ".list" } file != last { close(last); last = file } { print >file }' all)
  fan_out "$TIMBRE_CMD" "vad-${dir##*/}" "$count" 1 1 "$(dirname "$0")/energy_job.sh" "$dir" "$parts" "${flags[@]}"
  (cd "$parts" && seq -f %.0f.ark "$count" | xargs cat) >"$energy"
  (cd "$parts" && seq -f %.0f.utt2dur "$count" | xargs cat) >"$parts/utt2dur"
  mv "$parts/utt2dur" "$dir"
  rm -r "$parts"
}

if [[ -n ${TIMBRE_CMD-} ]]; then
  compute_in_jobs
else
  compute-features "--num-threads=$TIMBRE_NJ" "--write-utt2dur=ark,t:$dir/utt2dur" "${flags[@]}" \
    "$(segments_flag "$dir")" "scp:$dir/wav.scp" "ark:$energy" ||
    fail "in a recipe's config, \"skip-bad = true\" skips bad training audio"
fi
compute-vad --verbose=-1 --vad-energy-threshold=5.5 --vad-frames-context=2 --vad-proportion-threshold=0.12 \
  "ark:$energy" "ark,scp:$dir/vad.ark,$dir/vad.scp"
save "$dir/audio.sha256" sha256sum <"$energy"
rm "$energy"
make_absolute "$dir/vad.scp"

count_voiced() { copy-vector --verbose=-1 "ark:$dir/vad.ark" ark,t:- | awk '{ key = $1; print key, gsub(/ 1/, "") }'; }
save "$dir/utt2voiced" count_voiced
