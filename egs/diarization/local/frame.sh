# shellcheck shell=bash
# What this recipe, which trains nothing, changes in utils/recipe.sh.
# shellcheck disable=SC2034,SC2154  # The files that utils/recipe.sh joins share their variables.

key_groups='diarize|conversations|der'
conf=([version]=1 [channel]=first)
stages=0456

usage() {
  header_of "$recipe/run.sh"
  cat <<END

Usage: $0 --corpus DIR --model MODEL [options]
  --stage N, --stop-stage N, --work-dir DIR, --exp NAME, --config FILE, --nj N, --force: as in docs/recipes.md

Stages: 0 recordings and their reference, 4 diarization, 5 error rates, 6 timelines
END
}

list_corpus() { "$recipe/local/prepare.sh" --describe "$corpus" "$work"; }

resolve_config() {
  local key
  [[ ${sounds[musan]}${sounds[rirs]} == nonenone ]] || fail "--musan and --rirs are for training, which this recipe does not do"
  [[ ${launching[num-ranks]:-1} == 1 ]] || fail "--num-ranks is for training, which this recipe does not do"
  nnet-info --verbose=-1 "$start_model" >/dev/null || fail "correct --model"
  resolve_channel
  mapfile -t diarize_flags < <(flags_of diarize --)
  mapfile -t conversation_flags < <(echo "$channel_flag" && flags_of conversations --)
  mapfile -t der_flags < <(flags_of der --)
  option_files=()
  for key in diarize.{gallery,plda,mean,transform,reco2num-spk}; do [[ -z ${conf[$key]-} ]] || option_files+=(--in "${conf[$key]}"); done
  diarize "${diarize_flags[@]}" --version >/dev/null || fail "$1: correct the diarize. key"
  make-conversations "${conversation_flags[@]}" --version >/dev/null || fail "$1: correct the conversations. key"
  compute-der "${der_flags[@]}" --version >/dev/null || fail "$1: correct the der. key"
}
