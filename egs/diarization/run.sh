#!/usr/bin/env bash
# Finds who spoke when with a trained model, and scores that against the reference. --corpus is a folder of recordings
# with RTTM files, or a speaker corpus to build conversations from. README.md says more.
# shellcheck disable=SC2154  # read_settings sets variables.
recipe=$(cd "$(dirname "$(realpath "$0")")" && pwd)
source "$recipe/path.sh"
source "$TIMBRE_ROOT/utils/recipe.sh"
read_settings --keys=conf/keys --defaults=conf/default.conf -- "$@"
[[ -n $corpus ]] || wrong_usage "give --corpus, a folder of recordings with RTTM files, or a speaker corpus"
[[ -n $start_model ]] || wrong_usage "give --model, such as the final.mdl of another recipe"
[[ $musan$rirs$num_ranks == 1 ]] || fail "--musan, --rirs and --num-ranks are for training, which this recipe does not do"
title="Diarization of $corpus" data=data/recordings
start_recipe

if stage 0 "Recordings and their reference"; then
  TIMBRE_ALLOW_PIPES=$corpus_pipes step corpus "--in=$corpus" "--in=$recipe/local" --out=data/prepared/ -- \
    "$recipe/local/prepare.sh" "$corpus" data/prepared/recordings "$channel" "${conversations_options[@]}"
  install_lists data/prepared data
  [[ ! -f $data/uem ]] || der_options+=("--uem=$data/uem")
  # Built conversations have only the channel that was chosen.
  [[ -f $data/speech.segments ]] || diarize_options+=("$channel")
fi

if stage 4 "Diarize the reference's speech, and detected speech"; then
  step "$exp/given" --as=job "--out=$exp/given.rttm" -- \
    diarize "$threads" "${diarize_options[@]}" "--speech-rttm=$data/ref.rttm" "$start_model" "scp:$data/wav.scp" "$exp/given.rttm"
  step "$exp/detected" --as=job "--out=$exp/detected.rttm" -- \
    diarize "$threads" "${diarize_options[@]}" "$start_model" "scp:$data/wav.scp" "$exp/detected.rttm"
fi

if stage 5 "Error rates"; then
  for speech in given detected; do
    step "$exp/der-$speech" "--stdout=$exp/$speech.der" -- compute-der "${der_options[@]}" "$data/ref.rttm" "$exp/$speech.rttm"
  done
  step "$exp/score" "--in=$data" "--in=$exp/"{given,detected}.{rttm,der} "--stdout=$exp/RESULTS" -- \
    printf '%s\n' "# $title" "# $exp: compute-der ${der_options[*]}" \
    "$exp  given speech  $(cat "$exp/given.der" 2>/dev/null)" "$exp  detected speech  $(cat "$exp/detected.der" 2>/dev/null)"
  show_results
fi

if stage 6 "Timelines"; then
  for speech in given detected; do
    step "$exp/report-$speech" "--out=$exp/report/$speech.html" "--stdout=$exp/report/$speech.txt" -- \
      compute-der "${der_options[@]}" "--title=$title, with $speech speech" "--report=$exp/report/$speech.html" "$data/ref.rttm" "$exp/$speech.rttm"
  done
  say "the timelines are in $work/$exp/report/given.html and detected.html"
fi
