#!/usr/bin/env bash
# Trains a fresh network, or the one in a model, going on from a checkpoint if there is one.
# Usage: train.sh <egs-dir> <exp-dir> --seed=N (--arch=NAME [--set=KEY=VALUE]... | --from=MODEL) [option of nnet-train]...
source "$(dirname "$0")/../common.sh"
source "$(dirname "$0")/../fan_out.sh"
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
  write-nnet-config --overwrite=true "${network[@]}" "--num-targets=$(wc -l <"$egs/train/spk2utt")" "$dir/nnet.config"
  nnet-init --overwrite=true "$seed" "$dir/nnet.config" "$dir/init.mdl"
fi

[[ ! -d $egs/shards ]] || egs+=/shards
[[ ! -d $egs/valid ]] || training+=("--valid-data=$egs/valid")
[[ ! -f $egs/train/feats.scp ]] || training+=(--input=features)
# The recipe's config has all the settings, so one that was taken out of it must not come back from this file.
rm -f "$dir/train.conf"
ranks=${TIMBRE_RANKS:-1} threads=${TIMBRE_RANK_THREADS-$TIMBRE_NJ}
command=(nnet-train "$seed" ${threads:+"--num-threads=$threads"} "${training[@]}" "$dir/init.mdl" "$egs/train" "$dir")
if ((ranks > 1)) || [[ -n ${TIMBRE_HOSTS-} ]]; then
  command=("$TIMBRE_ROOT/utils/run_ranks.sh" "$ranks" "$TIMBRE_HOSTS" "${command[@]}")
else
  # The recipe may itself be one of a launcher's tasks.
  command=(nnet-train --join-ranks=false "${command[@]:1}")
fi
[[ -n ${TIMBRE_TRAIN_CMD-} ]] || exec "${command[@]}"
say "the log of training is $PWD/log/${dir##*/}.train.1.log"
fan_out "$TIMBRE_TRAIN_CMD" "${dir##*/}.train" 1 "$ranks" "$threads" "${command[@]}"
