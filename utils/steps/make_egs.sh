#!/usr/bin/env bash
# Drops the utterances of <data-dir>/train with too little speech, and splits the rest into data directories under
# <data-dir>/egs: train, and if asked for, valid, held-out with the trials of the validation speakers, and calibration.
# For egs=audio, shards/train and shards/valid hold the first two packed.
# Usage: make_egs.sh <data-dir> egs=KIND min-voiced-frames=N valid-utterances=N valid-speakers=N
#                    [calibration-speakers=N] [option of nnet-get-egs]...
source "$(dirname "$0")/../common.sh"
data=$1/train test=$1/test features=$1/features egs=$1/egs
kind=${2#*=} min_frames=${3#*=} valid_utterances=${4#*=} valid_speakers=${5#*=}
calibration_speakers=0
shift 5
[[ ${1-} != calibration-speakers=* ]] || { calibration_speakers=${1#*=} && shift; }

lists=$egs/.lists
rm -rf "$lists"
mkdir -p "$lists"
clean_list "$(utterance_list "$data")" >"$lists/audio"
clean_list "$data/utt2spk" | sort >"$lists/labelled"
unmatched=$(without_keys "$lists/audio" "$lists/labelled" && without_keys "$lists/labelled" "$lists/audio")
[[ -z $unmatched ]] ||
  say "WARNING: leaving out $(wc -l <<<"$unmatched") utterances that are in only one of $(utterance_list "$data") and utt2spk, first ${unmatched%% *}"
shared=$(with_keys <(spk2utt <(clean_list "$test/utt2spk")) <(spk2utt "$lists/labelled"))
[[ -z $shared ]] || fail "speaker \"${shared%% *}\" is in both $data and $test. Remove it from one of them"

awk -v least="$min_frames" '$2 >= least' "$data/utt2voiced" >"$lists/voiced"
with_keys "$lists/voiced" "$lists/labelled" >"$lists/kept"
[[ -s $lists/kept ]] || fail "no utterance of $data has $min_frames voiced frames. Lower min-voiced-frames"
say "kept $(wc -l <"$lists/kept") of $(wc -l <"$lists/labelled") utterances: the readable ones with $min_frames voiced frames or more"

# hold_out COUNT LIST: moves that many speakers from the rest to LIST.
hold_out() {
  spk2utt "$lists/rest" >"$lists/speakers"
  evenly "$1" "$lists/speakers" | awk '{ for (i = 2; i <= NF; i++) print $i, $1 }' | sort >"$2"
  save "$lists/rest" without_keys "$2" "$lists/rest"
}
cp "$lists/kept" "$lists/rest"
hold_out "$valid_speakers" "$lists/held-out"
hold_out "$calibration_speakers" "$lists/calibration"
# A speaker's first utterance always stays in training.
awk 'seen[$2]++' "$lists/rest" >"$lists/spare"
evenly "$valid_utterances" "$lists/spare" | sort - "$lists/held-out" >"$lists/valid"
without_keys "$lists/valid" "$lists/rest" >"$lists/train"
[[ -s $lists/train ]] || fail "no speaker is left to train on. Lower valid-speakers or calibration-speakers"

# Training reads short chunks many times over, which only WAV and FLAC files make quick.
if [[ $kind == auto ]]; then
  if grep -qviE '\.(wav|flac)$' <(clean_list "$data/wav.scp"); then kind=audio; else kind=list; fi
fi

mkdir -p "$lists/all"
for list in "$data"/{wav.scp,segments} $(label_lists "$data"); do [[ ! -f $list ]] || cp "$list" "$lists/all"; done
[[ $kind != features ]] || cp "$features"/feats.{scp,conf} "$lists/all"
cp "$lists/kept" "$lists/all/utt2spk"
fix-data-dir --verbose=-1 "$lists/all"

for set in train valid held-out calibration; do
  [[ -s $lists/$set ]] || continue
  subset-data-dir --verbose=-1 "--utt-list=$lists/$set" "$lists/all" "$egs/$set"
  [[ $kind != audio || $set != @(train|valid) ]] || nnet-get-egs "--num-threads=$TIMBRE_NJ" "$@" "$egs/$set" "$egs/shards/$set"
done
[[ ! -s $lists/held-out ]] || save "$egs/held-out/valid-speakers" all_pairs "$lists/held-out"
rm -r "$lists"
