#!/usr/bin/env bash
# Drops the utterances of <data-dir>/train with too little speech, and splits the rest into data directories under
# <data-dir>/egs: train, and if asked for, valid, and held-out with the trials of the validation speakers.
# Usage: make_egs.sh <data-dir> egs=KIND min-voiced-frames=N valid-utterances=N valid-speakers=N
source "$(dirname "$0")/../common.sh"
data=$1/train features=$1/features egs=$1/egs
kind=${2#*=} min_frames=${3#*=} valid_utterances=${4#*=} valid_speakers=${5#*=}

lists=$egs/.lists
mkdir -p "$lists"
clean_list "$data/wav.scp" >"$lists/audio"
clean_list "$data/utt2spk" | sort >"$lists/labelled"
unmatched=$(without_keys "$lists/audio" "$lists/labelled" && without_keys "$lists/labelled" "$lists/audio")
[[ -z $unmatched ]] ||
  say "WARNING: leaving out $(wc -l <<<"$unmatched") utterances that are in only one of $data/wav.scp and utt2spk, first ${unmatched%% *}"
shared=$(with_keys <(spk2utt <(clean_list "$1/test/utt2spk")) <(spk2utt "$lists/labelled"))
[[ -z $shared ]] || fail "speaker \"${shared%% *}\" is in both $data and $1/test. Remove it from one of them"

awk -v least="$min_frames" '$2 >= least' "$data/utt2voiced" >"$lists/voiced"
with_keys "$lists/voiced" "$lists/labelled" >"$lists/kept"
[[ -s $lists/kept ]] || fail "no utterance of $data has $min_frames voiced frames. Lower min-voiced-frames"
say "kept $(wc -l <"$lists/kept") of $(wc -l <"$lists/labelled") utterances: the readable ones with $min_frames voiced frames or more"

spk2utt "$lists/kept" >"$lists/speakers"
evenly "$valid_speakers" "$lists/speakers" | awk '{ for (i = 2; i <= NF; i++) print $i, $1 }' | sort >"$lists/held-out"
without_keys "$lists/held-out" "$lists/kept" >"$lists/rest"
# A speaker's first utterance always stays in training.
awk 'seen[$2]++' "$lists/rest" >"$lists/spare"
evenly "$valid_utterances" "$lists/spare" | sort - "$lists/held-out" >"$lists/valid"
without_keys "$lists/valid" "$lists/kept" >"$lists/train"
[[ -s $lists/train ]] || fail "no speaker is left to train on. Lower valid-speakers"

# Training reads short chunks many times over, which only WAV and FLAC files make quick.
if [[ $kind == auto ]]; then
  if grep -qviE '\.(wav|flac)$' "$lists/audio"; then kind=audio; else kind=list; fi
fi

write_set() {
  local dir=$egs/$1 kind=$2
  [[ -s $lists/$1 ]] || return 0
  mkdir -p "$dir"
  save "$dir/utt2spk" cat "$lists/$1"
  save "$dir/spk2utt" spk2utt "$dir/utt2spk"
  save "$dir/original.scp" with_keys "$dir/utt2spk" "$lists/audio"
  case $kind in
    list) save "$dir/wav.scp" cat "$dir/original.scp" ;;
    audio)
      decode-audio "--num-threads=$TIMBRE_NJ" "scp:$dir/original.scp" "ark,scp:$dir/wav.ark,$dir/wav.scp"
      make_absolute "$dir/wav.scp"
      ;;
    features)
      save "$dir/feats.scp" with_keys "$dir/utt2spk" "$features/feats.scp"
      save "$dir/feats.conf" cat "$features/feats.conf"
      ;;
  esac
}
write_set train "$kind"
write_set valid "$kind"
write_set held-out list
[[ ! -s $lists/held-out ]] || save "$egs/held-out/valid-speakers" all_pairs "$lists/held-out"
rm -r "$lists"
