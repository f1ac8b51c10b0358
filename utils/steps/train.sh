#!/usr/bin/env bash
# Trains a fresh network, or the one in a model, going on from a checkpoint if there is one.
# Usage: train.sh <egs-dir> <exp-dir> --seed=N (--arch=NAME [--set=KEY=VALUE]... | --from=MODEL) [option of nnet-train]...
source "$(dirname "$0")/../common.sh"
egs=$1 dir=$2 seed=$3

network=() training=() from=''
for flag in "${@:4}"; do
  case $flag in
    --arch=* | --set=*) network+=("$flag") ;;
    --from=*) from=${flag#*=} ;;
    # Shards hold only the channel that was chosen.
    --channel=* | --mix-channels=*) [[ -d $egs/shards ]] || training+=("$flag") ;;
    *) training+=("$flag") ;;
  esac
done

mkdir -p "$dir"
if [[ -n $from ]]; then
  save "$dir/init.mdl" cat "$from"
else
  write-nnet-config "${network[@]}" "--num-targets=$(wc -l <"$egs/train/spk2utt")" "$dir/nnet.config"
  nnet-init "$seed" "$dir/nnet.config" "$dir/init.mdl"
fi

[[ ! -d $egs/shards ]] || egs+=/shards
[[ ! -d $egs/valid ]] || training+=("--valid-data=$egs/valid")
[[ ! -f $egs/train/feats.scp ]] || training+=(--input=features)
# The recipe's config has all the settings, so one that was taken out of it must not come back from this file.
rm -f "$dir/train.conf"
exec nnet-train "$seed" "--num-threads=$TIMBRE_NJ" "${training[@]}" "$dir/init.mdl" "$egs/train" "$dir"
