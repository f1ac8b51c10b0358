#!/usr/bin/env bash
# Finds who spoke when with a trained model, and scores that against the reference. --corpus is a folder of recordings
# with RTTM files, or a speaker corpus to build conversations from. It can fine-tune the segmentation network first.
# README.md says more.
# shellcheck disable=SC2154  # read_settings sets variables.
recipe=$(cd "$(dirname "$(realpath "$0")")" && pwd)
source "$recipe/path.sh"
source "$TIMBRE_ROOT/utils/recipe.sh"
read_settings --keys=conf/keys --defaults=conf/default.conf -- "$@"
[[ -n $corpus ]] || wrong_usage "give --corpus, a folder of recordings with RTTM files, or a speaker corpus"
[[ -n $start_model ]] || wrong_usage "give --model, such as the final.mdl of another recipe"
[[ $musan$rirs$num_ranks == 1 || ${conf[fine-tune]} == true ]] || fail "--musan, --rirs and --num-ranks are for training, which takes fine-tune = true"
title="Diarization of $corpus" data=data/recordings found_options=()
start_recipe

if stage 0 "Recordings and their reference"; then
  TIMBRE_ALLOW_PIPES=$corpus_pipes step corpus "--in=$corpus" "--in=$recipe/local" --out=data/prepared/ -- \
    "$recipe/local/prepare.sh" "$corpus" data/prepared/recordings "$channel" "${conversations_options[@]}"
  install_lists data/prepared data
  # Built conversations have only the channel that was chosen.
  [[ -f $data/speech.segments ]] || diarize_options+=("$channel")
fi

if [[ ${conf[fine-tune]} == true ]] && stage 2 "Hold recordings out"; then
  step "$exp/split" "--in=$data" "--out=$exp/data/" -- "$recipe/local/split.sh" "$data" "${conf[held-out-every]}" "$exp/data"
  data=$exp/data/held-out
fi
[[ ! -f $data/uem ]] || der_options+=("--uem=$data/uem")

if [[ ${conf[fine-tune]} == true ]] && stage 3 "Fine-tune the segmentation network, and keep the better one"; then
  step "$exp/init" "--out=$exp/init.mdl" -- nnet-import "${conf[diarize.segmentation]:-segmentation-3.0}" "$exp/init.mdl"
  run_options=(--saved-settings=false ${threads_per_rank:+"--num-threads=$threads_per_rank"})
  [[ -f data/recordings/speech.segments ]] || run_options+=("$channel")
  # The recipe may itself be one of a launcher's tasks.
  [[ $num_ranks$hostfile != 1 ]] || run_options+=(--join-ranks=false)
  step "$exp/tune" --as=training "--resume=$exp/tuned" --resume-check=--check-resume --ignore=--join-ranks= "--in=$exp/init.mdl" "--out=$exp/tuned/final.mdl" -- \
    nnet-train --frame-weight=1 "${run_options[@]}" "${tune_options[@]}" "$exp/init.mdl" "$exp/data/tune" "$exp/tuned"
  for network in init tuned/final; do
    step "$exp/try-${network%/*}" --as=job "--out=$exp/$network.rttm" -- \
      diarize "$threads" "${diarize_options[@]}" "--segmentation=$exp/$network.mdl" "$start_model" "scp:$data/wav.scp" "$exp/$network.rttm"
    step "$exp/der-${network%/*}" "--stdout=$exp/$network.der" -- compute-der "${der_options[@]}" "$data/ref.rttm" "$exp/$network.rttm"
  done
  read -r before after network < <(cat "$exp"/{init,tuned/final}.der 2>/dev/null |
    awk '{ der[NR] = $2 + 0 } END { print der[1] + 0, der[2] + 0, (der[2] < der[1] ? "tuned/final" : "init") }')
  kept=${network/init/starting}
  title+=$'\n'"# On the held-out recordings, fine-tuning gives $after% DER against $before%, so the ${kept/tuned\/final/fine-tuned} network is kept"
  step "$exp/keep" "--out=$exp/segmentation.mdl" -- cp "$exp/$network.mdl" "$exp/segmentation.mdl"
  found_options=("--segmentation=$exp/segmentation.mdl")
fi

if stage 4 "Diarize the reference's speech, and detected speech"; then
  step "$exp/given" --as=job "--out=$exp/given.rttm" -- \
    diarize "$threads" "${diarize_options[@]}" --segmentation=energy "--speech-rttm=$data/ref.rttm" "$start_model" "scp:$data/wav.scp" "$exp/given.rttm"
  step "$exp/detected" --as=job "--out=$exp/detected.rttm" -- \
    diarize "$threads" "${diarize_options[@]}" "${found_options[@]}" "$start_model" "scp:$data/wav.scp" "$exp/detected.rttm"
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
      compute-der "${der_options[@]}" "--title=Diarization of $corpus, with $speech speech" "--report=$exp/report/$speech.html" "$data/ref.rttm" "$exp/$speech.rttm"
  done
  say "the timelines are in $work/$exp/report/given.html and detected.html"
fi
