# shellcheck shell=bash
# The frame of a recipe, and the stages that recipes share. run.sh sets `recipe` to its directory and sources this.
# shellcheck disable=SC2154  # Set by run.sh.
source "$TIMBRE_ROOT/utils/common.sh"
source "$TIMBRE_ROOT/utils/options.sh"
source "$TIMBRE_ROOT/utils/config.sh"
source "$TIMBRE_ROOT/utils/step.sh"

steps=$TIMBRE_ROOT/utils/steps
last_data_stage=2
last_stage=5
# Long enough for the programs of a run that was just killed to end.
lock_wait_seconds=3

# Experiments read data/ together; only one run may write it, and only while no other reads it.
lock_data() {
  flock "$1" --wait "$lock_wait_seconds" "$data_lock" && return
  remember "$memory.exp" "$last_exp"
  fail "another run is using $work/data. Wait for it, or give another --work-dir"
}

# Reads the command line and what the work directory remembers. Sets `corpus`, which is empty if there is none.
read_options() {
  parse_options "$@"
  state=$work/.state
  recall_options
}

# start_recipe DEFAULT_CONFIG: checks the config, enters the work directory and locks it.
start_recipe() {
  local earlier
  command -v nnet-train >/dev/null || fail "the tools are not built. Run make in $TIMBRE_ROOT"
  [[ -f ${config_file:-$1} ]] || fail "$work remembers the config $config_file, which is gone. Give --config"
  read_config "${config_file:-$1}" "$1"
  resolve_config "${config_file:-$1}"
  earlier=$(recall recipe)
  [[ ${earlier:-${recipe##*/}} == "${recipe##*/}" ]] || fail "$work belongs to the recipe $earlier. Give another --work-dir"

  mkdir -p "$state"/{steps,installed} "$work/data" "$work/exp"
  cd "$work" || exit
  exec {exp_lock}>"$state/exp.$exp.lock" {data_lock}>>"$state/data.lock"
  flock --wait "$lock_wait_seconds" "$exp_lock" || fail "another run is writing $work/exp/$exp. Wait for it, or give another --exp"
  [[ $corpus == "$(recall corpus)" ]] || lock_data --exclusive
  earlier=$(recall work)
  if [[ -n $earlier && $earlier != "$work" ]]; then
    say "this work directory was $earlier; correcting its indexes"
    repoint data/ "$earlier" "$work"
    repoint exp/ "$earlier" "$work"
  fi
  remember work "$work"
  remember recipe "${recipe##*/}"
  [[ $corpus == "$(recall corpus)" ]] || rm -f "$state/corpus-files" RESULTS
  remember_options
  export TIMBRE_NJ=${nj:-$(nproc)}
}

# Ends the run once it is past --stop-stage.
begin_stage() {
  stage=$1
  ((stage <= stop_stage)) || exit 0
  lock_data --shared
}

list_corpus() {
  find -L "$corpus" -samefile "$work" ! -samefile "$corpus" -prune -o -type f -regextype posix-extended \
    -iregex '.*(\.(wav|m4a|flac|opus|txt)|/wav\.scp|/utt2spk)' -printf '%P %s %Ts\n' | sort | sha256sum
}

# Makes data/train, data/test and data/trials/*, with the recipe's local/prepare.sh.
prepare_corpus() {
  # Listing a million files takes minutes, so a run from a later stage takes the corpus to be unchanged.
  if [[ $memory == real ]] && [[ $first_stage == 0 || ! -f $state/corpus-files ]]; then
    [[ -d $corpus ]] || fail "the corpus was in $corpus, which is gone. Give --corpus"
    remember corpus-files "$(list_corpus || true)"
  fi
  step corpus --in .state/corpus-files --out data/prepared -- "$recipe/local/prepare.sh" "$corpus" data/prepared
  install_lists data/prepared data
}

# Later steps know the audio by audio.sha256, which follows its content and not its place or its times.
analyze_audio() {
  local set skip_bad file outputs
  for set in train test; do
    [[ ! -e data/$set/segments ]] || fail "recipes take whole files, so data/$set/segments would be ignored. Remove it"
    skip_bad=${conf[skip-bad]} outputs=()
    [[ $set == train ]] || skip_bad=false
    for file in utt2dur utt2voiced vad.scp vad.ark audio.sha256; do outputs+=(--out "data/$set/$file"); done
    step "vad-$set" --in .state/corpus-files --in "data/$set/wav.scp" "${outputs[@]}" -- \
      "$steps/analyze_audio.sh" "data/$set" "--skip-bad=$skip_bad"
  done
  [[ ${conf[egs]} != features ]] ||
    step features --in data/train/audio.sha256 --out data/features -- \
      "$steps/store_features.sh" data/train data/features "${front_end_flags[@]}"
}

make_egs() {
  local inputs=() name settings=()
  for name in train/{audio.sha256,wav.scp,utt2spk,utt2voiced} test/utt2spk; do inputs+=(--in "data/$name"); done
  [[ ${conf[egs]} != features ]] || inputs+=(--in data/features/feats.conf)
  for name in egs min-voiced-frames valid-utterances valid-speakers; do settings+=("$name=${conf[$name]}"); done
  step egs "${inputs[@]}" --out data/egs -- "$steps/make_egs.sh" data "${settings[@]}"
}

# Sets `model` to the one that later stages use.
train_network() {
  local dir=exp/$exp
  step "$exp.train" --in data/train/audio.sha256 --in data/egs/train/utt2spk --in data/egs/valid/utt2spk \
    --setting "egs=${conf[egs]}" --model-dir "$dir" --out "$dir/final.mdl" -- \
    "$steps/train.sh" data/egs "$dir" "--seed=${conf[seed]}" "${net_flags[@]}" "${train_flags[@]}"
  model=$dir/${conf[model]/auto/final}.mdl
  if [[ ${conf[model]} == auto ]] && ((conf[average-epochs] > 1)); then
    model=$dir/average.mdl
    step "$exp.average" --in "$dir/final.mdl" --out "$model" -- "$steps/average.sh" "$dir" "${conf[average-epochs]}" "$model"
  fi
}

# extract_set NAME WAV_SCP COUNT INPUT...
extract_set() {
  local dir=exp/$exp/xvectors/$1
  step "$exp.extract-$1" --in "$model" "${@:4}" --out "$dir" -- "$steps/extract.sh" "$model" "$2" "$3" "$dir" "${extract_flags[@]}"
}

extract_embeddings() {
  if [[ ${conf[score-on]} == test ]]; then
    extract_set test data/test/wav.scp all --in data/test/audio.sha256
  else
    extract_set valid data/egs/held-out/wav.scp all --in data/train/audio.sha256 --in data/egs/held-out/utt2spk
  fi
  ((conf[mean-utterances] == 0)) ||
    extract_set train data/egs/train/original.scp "${conf[mean-utterances]}" --in data/train/audio.sha256 --in data/egs/train/utt2spk
}

# score_trials TITLE: TITLE heads RESULTS.
score_trials() {
  local dir=exp/$exp lists=() file mean=none
  local embeddings=$dir/xvectors/${conf[score-on]}/xvector.ark
  local inputs=(--in "$embeddings" --in data/train/audio.sha256 --in data/test/audio.sha256)
  for file in data/trials/*; do [[ $file == *.old-* || $file == *~ ]] || lists+=("$file"); done
  [[ ${conf[score-on]} == test ]] || lists=(data/egs/held-out/valid-speakers)
  ((conf[mean-utterances] == 0)) || mean=$dir/xvectors/train/xvector.ark
  for file in "$mean" "${lists[@]}"; do inputs+=(--in "$file"); done
  step "$exp.score" "${inputs[@]}" --out "$dir/scores" --out "$dir/RESULTS" -- \
    "$steps/score.sh" "$1" "$model" "$embeddings" "$mean" "$dir" "${lists[@]}"

  list_results "$1" >"$state/RESULTS.$exp"
  mv "$state/RESULTS.$exp" RESULTS
  cat RESULTS
}

# The experiments that were scored on the present data, with this one last.
list_results() {
  local made name
  echo "# $1"
  for made in "$state"/steps/*.score.made; do
    name=$(basename "$made" .score.made)
    if [[ $name != "$exp" && -f exp/$name/RESULTS ]] && data_is_current "$name.score"; then tail -n +2 "exp/$name/RESULTS"; fi
  done
  tail -n +2 "exp/$exp/RESULTS"
}
