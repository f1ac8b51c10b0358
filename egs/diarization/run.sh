#!/usr/bin/env bash
# Finds who spoke when with a trained model, and scores that against the reference. --corpus is a folder of recordings
# with RTTM files, or a speaker corpus to build conversations from. README.md says more.
recipe=$(cd "$(dirname "$(realpath "$0")")" && pwd)
source "$recipe/path.sh"
source "$TIMBRE_ROOT/utils/recipe.sh"
source "$recipe/local/frame.sh"
read_options "$@"
[[ -n $corpus ]] || wrong_usage "give --corpus, a folder of recordings with RTTM files, or a speaker corpus"
[[ -n $start_model ]] || wrong_usage "give --model, such as the final.mdl of another recipe"
title="Diarization of $corpus"
start_recipe "$recipe/conf/default.conf"
dir=exp/$exp

begin_stage 0
note_corpus_files
step corpus --in .state/corpus-files --out data/recordings -- \
  "$recipe/local/prepare.sh" "$corpus" data/recordings "${conversation_flags[@]}"
data=(--in .state/steps/corpus.begun --in data/recordings/wav.scp --in data/recordings/ref.rttm --in data/recordings/uem)

begin_stage 4
# Built conversations have only the channel that was chosen.
[[ -f data/recordings/speech.segments ]] || diarize_flags+=("$channel_flag")
threads=$TIMBRE_NJ
[[ -z $TIMBRE_CMD ]] || threads=$TIMBRE_JOB_THREADS
for speech in given detected; do
  flags=("${diarize_flags[@]}")
  [[ $speech == detected ]] || flags+=(--speech-rttm=data/recordings/ref.rttm)
  mkdir -p "$dir"
  step "$exp.$speech" --as job "${data[@]}" --in "$kept_start_model" "${option_files[@]}" --out "$dir/$speech.rttm" \
    --also "--num-threads=$threads" -- diarize "${flags[@]}" "$kept_start_model" scp:data/recordings/wav.scp "$dir/$speech.rttm"
done
found=(--in "$dir/given.rttm" --in "$dir/detected.rttm")

begin_stage 5
step "$exp.score" "${data[@]}" "${found[@]}" --out "$dir/RESULTS" -- \
  "$recipe/local/score.sh" results "$title" data/recordings "$dir" "${der_flags[@]}"
show_results

begin_stage 6
step "$exp.report" "${data[@]}" "${found[@]}" --out "$dir/report" -- \
  "$recipe/local/score.sh" report "$title" data/recordings "$dir" "${der_flags[@]}"
say "the timelines are in $work/$dir/report/given.html and detected.html"
