# shellcheck shell=bash
# The stages that recipes share. run.sh sets `title`, which heads RESULTS.
# shellcheck disable=SC2154  # The files that utils/recipe.sh joins share their variables.

steps=$TIMBRE_ROOT/utils/steps
notes=''

# add_note TEXT: something that a reader of this experiment's results must know.
add_note() {
  say "NOTE: $1"
  notes+=${notes:+$'\n'}$1
}

list_corpus() {
  find -L "$corpus" -samefile "$work" ! -samefile "$corpus" -prune -o -type f -regextype posix-extended \
    -iregex '.*(\.(wav|m4a|flac|opus|txt)|/wav\.scp|/utt2spk)' -printf '%P %s %Ts\n' | sort
}

# Listing a million files takes minutes, so a run from a later stage takes the corpus to be unchanged.
note_corpus_files() {
  if [[ $memory == real ]] && [[ $first_stage == 0 || ! -f $state/corpus-files ]]; then
    [[ -e $corpus ]] || fail "the corpus was in $corpus, which is gone. Give --corpus"
    remember corpus-files "$(list_corpus | sha256sum || true)"
  fi
}

# prepare_corpus [ARGUMENT]...: makes data/train, data/test and data/trials/*, with the recipe's local/prepare.sh.
# shellcheck disable=SC2120  # Most recipes have no arguments to pass.
prepare_corpus() {
  note_corpus_files
  step corpus --in .state/corpus-files --out data/prepared -- "$recipe/local/prepare.sh" "$corpus" data/prepared "$@"
  install_lists data/prepared data
}

# Later steps know the audio by audio.sha256, which follows its content and not its place or its times.
analyze_audio() {
  local set skip_bad file outputs
  for set in train test; do
    skip_bad=${conf[skip-bad]} outputs=()
    [[ $set == train ]] || skip_bad=false
    for file in utt2dur utt2voiced vad.scp vad.ark audio.sha256; do outputs+=(--out "data/$set/$file"); done
    step "vad-$set" --in .state/corpus-files --in "data/$set/wav.scp" --in "data/$set/segments" "${outputs[@]}" -- \
      "$steps/analyze_audio.sh" "data/$set" "--skip-bad=$skip_bad" "$channel_flag"
  done
  [[ ${conf[egs]} != features ]] ||
    step features --as job --in data/train/audio.sha256 ${start_model:+--in "$kept_start_model"} --out data/features -- \
      "$steps/store_features.sh" data/train data/features "$channel_flag" "${front_end_flags[@]}"
}

# Whether this experiment was trained with no speakers held out for stage 6, or is new among experiments that all were.
# Holding some out would then make finished training, or the examples that they share, stale.
trains_on_all() {
  local file name answer=1
  [[ ! -f $state/$exp.calibrates ]] || return 1
  [[ ! -f $state/steps/$exp.train.begun ]] || return 0
  for file in "$state/$memory".*.musan; do
    name=${file#"$state/$memory."} name=${name%.musan}
    [[ ! -f $state/$name.calibrates ]] || return 1
    [[ ! -f $state/steps/$name.train.begun ]] || answer=0
  done
  return "$answer"
}

# How many speakers only stage 6 hears.
count_calibration_speakers() {
  local count=${conf[calibration-speakers]}
  if [[ $count == auto ]]; then
    count=$(($(spk2utt <(clean_list data/train/utt2spk) | wc -l) / 5))
    count=$((count < 15 || conf[valid-speakers] > 0 ? 0 : count > 100 ? 100 : count))
    if trains_on_all; then count=0; fi
  fi
  if ((count > 0)); then remember "$exp.calibrates" true; fi
  echo "$count"
}

make_egs() {
  local inputs=() name settings=() held_out
  for name in data/train/{audio.sha256,wav.scp,segments,utt2voiced} $(label_lists data/train) data/test/utt2spk; do
    inputs+=(--in "$name")
  done
  [[ ${conf[egs]} != features ]] || inputs+=(--in data/features/feats.conf)
  for name in egs min-voiced-frames valid-utterances valid-speakers; do settings+=("$name=${conf[$name]}"); done
  held_out=$(count_calibration_speakers)
  ((held_out == 0)) || settings+=("calibration-speakers=$held_out")
  step egs --as job "${inputs[@]}" --out data/egs -- "$steps/make_egs.sh" data "${settings[@]}" "$channel_flag"
}

# has_sounds musan|rirs: whether training uses such a folder. A config may give one, or turn it off.
has_sounds() {
  local own=${conf[train.$1]-}
  [[ $own != none && ! ${conf[train.augment-probability]-1} =~ ^0*\.?0*$ ]] &&
    [[ ${sounds[$1]} != none || ${own:-simulated} != simulated ]]
}

# train_step NAME FROM FLAG...: trains exp/NAME, from the model FROM if that is not empty.
train_step() {
  local dir=exp/$1 inputs=(${2:+--in "$2"}) name
  for name in train/audio.sha256 egs/{train,valid}/utt2spk; do inputs+=(--in "data/$name"); done
  if [[ ${*:3} =~ --(heads|adversarial-heads|ctc-weight)= ]]; then
    for name in $(label_lists data/egs/train); do inputs+=(--in "$name"); done
  fi
  for name in "${@:3}"; do [[ $name != --teacher=* ]] || inputs+=(--in "${name#*=}"); done
  for name in musan rirs; do
    [[ ${sounds[$name]} == none || " ${*:3} " == *" --$name=none "* ]] ||
      inputs+=(--setting "$name=${sounds[$name]%% *}" --also "--$name=${sounds[$name]#* }")
  done
  # --musan wins over a config's synthetic noise, as --rirs does over its simulated rooms.
  [[ ${inputs[*]} != *" --musan="* || " ${*:3} " != *" --noise=synthetic "* ]] || inputs+=(--also --noise=)
  step "$1.train" "${inputs[@]}" --setting "egs=${conf[egs]}" --model-dir "$dir" --out "$dir/final.mdl" -- \
    "$steps/train.sh" data/egs "$dir" "--seed=${conf[seed]}" "$channel_flag" "${@:3}"
}

# Sets `model` to the one that later stages use.
train_network() {
  local dir=exp/$exp choice=--last=${conf[average-last]}
  train_step "$exp" "${start_model:+$kept_start_model}" "${net_flags[@]}" "${train_flags[@]}"
  model=$dir/${conf[model]/auto/final}.mdl
  ((conf[average-best] == 0)) || choice=--best=${conf[average-best]}
  if [[ ${conf[model]} == auto && $choice != --last=[01] ]]; then
    model=$dir/average.mdl
    step "$exp.average" --in "$dir/final.mdl" --out "$model" -- nnet-average "$choice" "$dir" "$model"
  fi
}

# extract_set NAME MODEL SET DATA_DIR COUNT INPUT...
extract_set() {
  local dir=exp/$1/xvectors/$3
  step "$1.extract-$3" --in "$2" "${@:6}" --out "$dir" -- "$steps/extract.sh" "$2" "$4" "$5" "$dir" "${extract_flags[@]}"
}

# extract_with NAME MODEL
extract_with() {
  local audio=(--in data/train/audio.sha256)
  if [[ ${conf[score-on]} == test ]]; then
    extract_set "$@" test data/test all --in data/test/audio.sha256
  else
    extract_set "$@" valid data/egs/held-out all "${audio[@]}" --in data/egs/held-out/utt2spk
  fi
  ((conf[mean-utterances] == 0)) ||
    extract_set "$@" train data/egs/train "${conf[mean-utterances]}" "${audio[@]}" --in data/egs/train/utt2spk
}

extract_embeddings() {
  [[ -z $start_model ]] || extract_with "$exp.start" "$kept_start_model"
  extract_with "$exp" "$model"
}

trial_lists() {
  local file lists=(data/trials/*)
  [[ ${conf[score-on]} == test ]] || lists=(data/egs/held-out/valid-speakers)
  for file in "${lists[@]}"; do [[ $file == *.old-* || $file == *~ ]] || echo "$file"; done
}

# score_with NAME MODEL NOTES [INPUT]...
score_with() {
  local dir=exp/$1 lists=() file mean=none
  local embeddings=$dir/xvectors/${conf[score-on]}/xvector.ark
  local inputs=(--in "$embeddings" --in data/train/audio.sha256 --in data/test/audio.sha256 "${@:4}")
  mapfile -t lists < <(trial_lists)
  ((conf[mean-utterances] == 0)) || mean=$dir/xvectors/train/xvector.ark
  for file in "$mean" "${lists[@]}"; do inputs+=(--in "$file"); done
  step "$1.score" "${inputs[@]}" --out "$dir/scores" --out "$dir/RESULTS" -- \
    "$steps/score.sh" "$title" "$3" "$2" "$embeddings" "$mean" "$dir" "${lists[@]}"
}

# A speaker whom the starting model was trained on is no stranger to it.
known_speakers() { with_keys <(nnet-info --labels "$kept_start_model") <(spk2utt <(clean_list "$1/utt2spk")); }

note_known_speakers() {
  local known
  known=$(known_speakers data/test)
  [[ -z $known ]] ||
    add_note "optimistic, if these are the same people: --model was trained on $(wc -l <<<"$known") of the test speakers' names, first ${known%% *}"
}

score_trials() {
  if [[ -n $start_model ]]; then
    note_known_speakers
    score_with "$exp.start" "$kept_start_model" "the starting model, before fine-tuning"
  fi
  score_with "$exp" "$model" "$notes"
  show_results
}

tune_with_large_margin() {
  local name=$exp.large-margin
  if ((first_stage > 7)) && [[ ! -d exp/$name ]]; then
    say "leaving out stage 7, which export does not need. --stage 7 --stop-stage 8 runs it"
    return
  fi
  train_step "$name" "$model" "--from=$model" "${tuning_flags[@]}"
  extract_with "$name" "exp/$name/final.mdl"
  score_with "$name" "exp/$name/final.mdl" "$notes" --in "$model"
  decide_with "$name" "exp/$name/final.mdl"
  show_results
}

# export_model NAME MODEL
export_model() {
  step "$1.export" --in "$2" --out "exp/$1/model.onnx" -- \
    nnet-export-onnx "--position=${conf[extract.position]-}" "$2" "exp/$1/model.onnx"
}

export_models() {
  export_model "$exp" "$model"
  [[ ! -d exp/$exp.large-margin ]] || export_model "$exp.large-margin" "exp/$exp.large-margin/final.mdl"
}

# The experiments that were scored on the present data, with this one last.
list_results() {
  local name own=("$exp"{.start,,.large-margin})
  echo "# $title"
  for name in $(basename -s .score.made "$state"/steps/*.score.made | grep -vxF "${own[@]/#/-e}") "${own[@]}"; do
    if [[ -f $state/steps/$name.score.made && -f exp/$name/RESULTS ]] && inputs_are_current "$name.score"; then
      tail -n +2 "exp/$name/RESULTS"
    fi
  done
}

show_results() {
  list_results >"$state/RESULTS.$exp"
  mv "$state/RESULTS.$exp" RESULTS
  ((stage < first_stage)) || cat RESULTS
}
