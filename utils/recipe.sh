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
  flock "$1" --wait "$lock_wait_seconds" "$data_lock" ||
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
  read_config "${config_file:-$1}" "$1"
  resolve_config "${config_file:-$1}"
  earlier=$(recall recipe)
  [[ ${earlier:-${recipe##*/}} == "${recipe##*/}" ]] || fail "$work belongs to the recipe $earlier. Give another --work-dir"

  mkdir -p "$state/steps" "$work/data" "$work/exp"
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
  lock_data --shared
  export TIMBRE_NJ=${nj:-$(nproc)}
}

# Ends the run once it is past --stop-stage.
begin_stage() {
  stage=$1
  ((stage <= stop_stage)) || exit 0
}

list_corpus() {
  find -L "$corpus" -samefile "$work" ! -samefile "$corpus" -prune -o -type f -regextype posix-extended \
    -iregex '.*(\.(wav|m4a|flac|opus|txt)|/wav\.scp|/utt2spk)' -printf '%P %s %Ts\n' | sort | sha256sum
}

# data/train, data/test and data/trials/*, from the recipe's local/prepare.sh.
# With no real corpus, it follows the step "stand-in".
prepare_corpus() {
  local watched=(--after stand-in)
  if [[ $memory == real ]]; then
    # Listing a million files takes minutes, so a run from a later stage takes the corpus to be unchanged.
    if ((first_stage == 0)) || [[ ! -f $state/corpus-files ]]; then
      [[ -d $corpus ]] || fail "the corpus was in $corpus, which is gone. Give --corpus"
      remember corpus-files "$(list_corpus || true)"
    fi
    watched=(--in .state/corpus-files)
  fi
  step corpus "${watched[@]}" --out data/train --out data/test --out data/trials -- "$recipe/local/prepare.sh" "$corpus" data
}

analyze_audio() {
  local set skip_bad
  for set in train test; do
    skip_bad=${conf[skip-bad]}
    [[ $set == train ]] || skip_bad=false
    step "vad-$set" --after corpus --in "data/$set/wav.scp" \
      --out "data/$set/utt2dur" --out "data/$set/utt2voiced" --out "data/$set/vad.scp" --out "data/$set/vad.ark" -- \
      "$steps/analyze_audio.sh" "data/$set" "--skip-bad=$skip_bad"
  done
  [[ ${conf[egs]} != features ]] ||
    step features --after vad-train --out data/features -- \
      "$steps/store_features.sh" data/train data/features "${front_end_flags[@]}"
}

make_egs() {
  local inputs=(--after vad-train --in data/train/utt2spk) key settings=()
  [[ ${conf[egs]} != features ]] || inputs+=(--after features)
  for key in egs min-voiced-frames valid-utterances valid-speakers; do settings+=("$key=${conf[$key]}"); done
  step egs "${inputs[@]}" --out data/egs -- "$steps/make_egs.sh" data/train data/features data/egs "${settings[@]}"
}

# Sets `model` and `model_step`: what later stages use, and the step that made it.
train_network() {
  local dir=exp/$exp
  step "$exp.train" --after egs --in data/egs/train/utt2spk --model-dir "$dir" --out "$dir/init.mdl" --out "$dir/final.mdl" -- \
    "$steps/train.sh" data/egs "$dir" "--seed=${conf[seed]}" "${net_flags[@]}" "${train_flags[@]}"
  model=$dir/${conf[model]/auto/final}.mdl model_step=$exp.train
  if [[ ${conf[model]} == auto ]] && ((conf[average-epochs] > 1)); then
    model=$dir/average.mdl model_step=$exp.average
    step "$exp.average" --after "$exp.train" --in "$dir/final.mdl" --out "$model" -- \
      "$steps/average.sh" "$dir" "${conf[average-epochs]}" "$model"
  fi
}

extract_embeddings() {
  local dir=exp/$exp/xvectors set=${conf[score-on]} list=data/test/wav.scp
  [[ $set == test ]] || list=data/egs/held-out/wav.scp
  local inputs=(--after "$model_step" --in "$model" --after corpus)
  step "$exp.extract-$set" "${inputs[@]}" --in "$list" --out "$dir/$set" -- \
    "$steps/extract.sh" "$model" "$list" all "$dir/$set" "${extract_flags[@]}"
  ((conf[mean-utterances] == 0)) ||
    step "$exp.extract-train" "${inputs[@]}" --out "$dir/train" -- \
      "$steps/extract.sh" "$model" data/egs/train/original.scp "${conf[mean-utterances]}" "$dir/train" "${extract_flags[@]}"
}

# score_trials TITLE: TITLE heads the experiment's part of RESULTS.
score_trials() {
  local dir=exp/$exp set=${conf[score-on]} lists=(data/trials/*) list mean=none file
  local inputs=(--after "$exp.extract-$set")
  [[ $set == test ]] || lists=(data/egs/held-out/valid-speakers)
  for list in "${lists[@]}"; do inputs+=(--in "$list"); done
  if ((conf[mean-utterances] > 0)); then
    inputs+=(--after "$exp.extract-train")
    mean=$dir/xvectors/train/xvector.ark
  fi
  step "$exp.score" "${inputs[@]}" --out "$dir/scores" --out "$dir/RESULTS" -- \
    "$steps/score.sh" "$1" "$model" "$dir/xvectors/$set/xvector.ark" "$mean" "$dir" "${lists[@]}"

  # The experiments on this corpus, with this one last.
  for file in exp/*/RESULTS; do
    [[ $file == *.old-*/RESULTS || $file == "$dir/RESULTS" || $(head -n 1 "$file") != "# $1" ]] || tail -n +2 "$file"
  done | cat <(echo "# $1") - <(tail -n +2 "$dir/RESULTS") >"$state/RESULTS.$exp"
  mv "$state/RESULTS.$exp" RESULTS
  cat RESULTS
}
