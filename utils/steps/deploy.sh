#!/usr/bin/env bash
# Writes <exp-dir>/deploy.mdl, and in deploy.txt how it was fitted. If the held-out speakers are too few for the default
# false-accept rate, and no other is asked for, deploy.txt says so and there is no model.
# Usage: deploy.sh <model> <train-data-dir|none> <held-out-data-dir> <exp-dir> [option of nnet-deploy]...
source "$(dirname "$0")/../common.sh"
model=$1 train=("$2") held_out=$3 dir=$4
copy=$dir/.held-out
[[ $2 != none ]] || train=()

# The lists of data/test may have been edited apart.
rm -rf "$copy"
mkdir "$copy"
for list in "$held_out"/{wav.scp,segments,utt2spk,utt2session}; do [[ ! -f $list ]] || cp "$list" "$copy"; done

deploy=(nnet-deploy "--num-threads=$TIMBRE_NJ" "${@:5}" "$model" "${train[@]}" "$copy" "$dir/deploy.mdl")
[[ ${deploy[*]} != *" --false-accept-rate="* ]] || too_few='^$'
describe() {
  if [[ -z $(with_keys <(clean_list "$(utterance_list "$copy")") <(clean_list "$copy/utt2spk")) ]]; then
    echo "# no deploy.mdl: $held_out/utt2spk names none of its audio"
    return
  fi
  fix-data-dir --verbose=-1 "$copy"
  unless_too_few deploy.mdl "${deploy[@]}" || return 0
  sed -nE "/threshold|WARNING|target trials/s|^[^:]*: [A-Z]*: |# deploy.mdl, fitted on $held_out: |p" <<<"$messages"
}
save "$dir/deploy.txt" describe
rm -r "$copy"
