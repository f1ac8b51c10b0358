#!/usr/bin/env bash
# Extracts embeddings for each position, epoch and data directory, to <exp-dir>/<position>_epoch_<n>/<data>/xvector.scp.
# What is done is skipped, and a killed run goes on where it stopped.
#
# Usage: extract_epochs.sh [options] <exp-dir> <data-dir>... [-- option of nnet-extract-xvector...]
#  e.g.: extract_epochs.sh --positions far,near --epochs 10,20,final --wait 3600 exp/default data/test
#   --positions LIST   as nnet-info names them (default: the model's own)
#   --epochs LIST      N for epoch-N.mdl, or a name such as best for best.mdl (default: final)
#   --nj N             jobs of about equal duration, on a thread each (default: all cores)
#   --wait SECONDS     follow a running training, and wait this long for each model (default: 0)
TIMBRE_ROOT=$(cd "$(dirname "$(realpath "$0")")/../.." && pwd)
source "$TIMBRE_ROOT/utils/common.sh"
source "$TIMBRE_ROOT/utils/options.sh"
source "$TIMBRE_ROOT/utils/step.sh"

declare -A option=([positions]='' [epochs]=final [nj]=$(nproc) [wait]=0)
paths=() flags=()

read_command_line() {
  while (($# > 0)); do
    [[ $1 == --?*=* ]] && set -- "${1%%=*}" "${1#*=}" "${@:2}"
    case $1 in
      -h | --help) header_of "$0" && exit ;;
      --) flags=("${@:2}") && break ;;
      --positions | --epochs | --nj | --wait)
        [[ -n ${2-} ]] || wrong_usage "$1 needs a value"
        option[${1#--}]=$2
        shift
        ;;
      -*) wrong_usage "unknown option \"$1\"" ;;
      *) paths+=("$1") ;;
    esac
    shift
  done
}

check_command_line() {
  local name flag data twice
  ((${#paths[@]} >= 2)) || wrong_usage "give an experiment and at least one data directory"
  [[ ${option[nj]} =~ ^[1-9][0-9]{0,3}$ ]] || wrong_usage "--nj must be a whole number from 1"
  [[ ${option[wait]} =~ ^(0|[1-9][0-9]{0,8})$ ]] || wrong_usage "--wait must be a whole number of seconds"
  for name in positions epochs; do
    [[ ${option[$name]} =~ ^[[:alnum:]._,\ -]*$ ]] || wrong_usage "--$name takes names with commas, not \"${option[$name]}\""
  done
  [[ ${option[epochs]} == *[[:alnum:]]* ]] || wrong_usage "--epochs names no epoch"
  for flag in "${flags[@]}"; do
    [[ ${flag//_/-} != --@(position|segments|bad-list|utt2spk|speaker-vectors|config)=* ]] ||
      wrong_usage "${flag%%=*} cannot be given to every job"
  done
  command -v nnet-extract-xvector >/dev/null || fail "the tools are not on PATH. Source a recipe's path.sh"
  nnet-extract-xvector "${flags[@]}" --version >/dev/null
  for data in "${paths[@]:1}"; do
    [[ -f $data/utt2spk ]] || fail "$data is not a data directory: it has no utt2spk"
  done
  twice=$(for data in "${paths[@]:1}"; do name_of "$data"; done | sort | uniq -d)
  [[ -z $twice ]] || wrong_usage "two data directories are called $twice, and would share an output"
}

name_of() { basename -- "$(realpath -s -- "$1")"; }

file_of() { if [[ $1 == +([0-9]) ]]; then echo "epoch-$1.mdl"; else echo "$1.mdl"; fi; }

# Training removes its older models, perhaps before their turn here. A hard link keeps each, and goes with this script.
hold_models() {
  local epoch
  while kill -0 $$; do
    for epoch in "${epochs[@]}"; do
      [[ ! -f $exp/epoch-$epoch.mdl || -f $held/epoch-$epoch.mdl ]] || ln "$exp/epoch-$epoch.mdl" "$held" || true
    done
    sleep 0.2
  done
  rm -rf "$held"
}

is_past() {
  [[ $1 == +([0-9]) && -d $exp ]] &&
    find "$exp" -maxdepth 1 -name 'epoch-*.mdl' -printf '%f\n' | awk -F'[-.]' -v n="$1" '$2 > n + 0 { past = 1 } END { exit !past }'
}

# await_model EPOCH: puts the model in $held, so that all jobs read the same. Fails if training has removed it.
await_model() {
  local file past=false said=false deadline=$((SECONDS + option[wait]))
  file=$(file_of "$1")
  until [[ -f $held/$file ]]; do
    ! is_past "$1" || past=true
    if [[ -f $exp/$file ]]; then
      ln -L "$exp/$file" "$held" 2>/dev/null || [[ -f $held/$file ]] || cp "$exp/$file" "$held" || fail "cannot read $exp/$file"
    elif [[ $past == true ]]; then
      return 1
    elif ((SECONDS >= deadline)); then
      fail "there is no $exp/$file after ${option[wait]} s. If training is under way, raise --wait"
    else
      [[ $said == true ]] || say "waiting for $exp/$file"
      said=true
      sleep 0.2
    fi
  done
}

# extract MODEL POSITION EPOCH DATA_DIR: MODEL is empty if it is gone, and then only what is done will do.
extract() {
  local dir signature earlier='' lock
  dir=$exp/$2_epoch_$3/$(name_of "$4")
  signature=$(printf '%s\n' "data=${signatures[$4]}" "${flags[@]}")
  [[ ! -f $dir/xvector.scp || ! -f $dir/xvector.ark || ! -f $dir/.done ]] || earlier=$(<"$dir/.done")
  if [[ -z $1 ]]; then
    [[ ${earlier#*$'\n'} == "$signature" ]] || fail "training has removed $exp/$(file_of "$3"), or never kept it. See --keep-last of nnet-train"
  else
    signature=model=$(checksum "$1")$'\n'$signature
  fi
  if [[ -z $1 || $earlier == "$signature" ]]; then
    [[ $(head -n 1 "$dir/xvector.scp") == *" $dir/xvector.ark:"* ]] || point_index_at "$dir/xvector.ark" "$dir/xvector.scp"
    say "$dir is up to date"
    return
  fi
  say "extracting $dir${earlier:+ (stale: $(describe_change "$earlier" "$signature"))}"
  mkdir -p "$dir"
  exec {lock}>"$dir/.lock"
  flock --wait 3 "$lock" || fail "another run is writing $dir. Wait for it"
  rm -f "$dir/.done"
  run_guarded "$TIMBRE_ROOT/utils/steps/extract_jobs.sh" "$1" "$4" "$dir" "${option[nj]}" "--position=$2" "${flags[@]}"
  save "$dir/.done" echo "$signature"
  exec {lock}>&-
}

# Of the first model at hand, since all models of an experiment have one network.
default_position() {
  local model
  for model in "$@" "$exp"/{final,epoch-*}.mdl; do
    [[ -f $model ]] || continue
    nnet-info "$model" | awk '$1 == "default_position:" { print $2 }'
    return
  done
}

read_command_line "$@"
check_command_line
exp=$(realpath -m -- "${paths[0]}")
[[ -d $exp || ${option[wait]} != 0 ]] || fail "there is no experiment ${paths[0]}"
IFS=', ' read -ra positions <<<"${option[positions]}"
mapfile -t epochs < <(tr -s ', ' '\n' <<<"${option[epochs]}" | sed -E '/^$/d; s/^0+([0-9]+)$/\1/')
declare -A signatures=()
for data in "${paths[@]:1}"; do signatures[$data]=$(data_signature "$data"); done

# Beside the experiment, which a recipe may yet create or set aside.
mkdir -p "${exp%/*}/"
held=$(mktemp -d "${exp%/*}/.${exp##*/}.held-XXXXXX")
hold_models &>/dev/null &
holder=$!
trap 'kill "$holder"; rm -rf "$held"' EXIT

for epoch in "${epochs[@]}"; do
  model=$held/$(file_of "$epoch")
  await_model "$epoch" || model=''
  ((${#positions[@]} > 0)) || positions=("$(default_position "$model")")
  for position in "${positions[@]}"; do
    for data in "${paths[@]:1}"; do extract "$model" "$position" "$epoch" "$data"; done
  done
done
