#!/usr/bin/env bash
# Times compute-features beside Kaldi's compute-fbank-feats on one thread, and measures memory at two list lengths.
# Usage: features.sh [WAV_SCP]       by default, speechocean762 in ../shared/data, or else synthetic voices
source "$(dirname "$0")/../../utils/common.sh"
root=$(cd "$(dirname "$0")/../.." && pwd)
PATH=${TIMBRE_BIN:-$root/build/bin}:$PATH
speech=$root/../shared/data/speechocean762
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

list_audio() {
  if (($# > 0)); then
    cat "$1"
  elif [[ -d $speech ]]; then
    root=$speech/ awk '{ print $1, ENVIRON["root"] $2 }' "$speech/test/wav.scp"
  else
    say "found no speechocean762, so the audio is synthetic"
    make-stand-in-corpus "$work/corpus"
    find "$work/corpus" -name '*.wav' | awk '{ print NR, $0 }'
  fi
}

# Kaldi reads only WAV, so both tools get the same 16-bit files.
list_audio "$@" >"$work/original.scp"
dir=$work awk '{ print $1, ENVIRON["dir"] "/" NR ".wav" }' "$work/original.scp" >"$work/1.scp"
decode-audio --verbose=-1 "scp:$work/original.scp" "scp:$work/1.scp"
for copy in {1..10}; do sed "s/^/$copy-/" "$work/1.scp"; done >"$work/10.scp"
seconds=$(compute-features --verbose=-1 --write-utt2dur=ark,t:- "scp:$work/1.scp" ark:/dev/null | awk '{ sum += $2 } END { print sum }')

ours=(compute-features --num-threads=1 --num-mel-bins=80)
# Dither costs Kaldi much of its time, and is off here in both.
kaldi=("$root/tools/kaldi/bin/compute-fbank-feats" --dither=0 --num-mel-bins=80)
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1

# measure LIST COMMAND...: seconds, and peak memory in kB.
measure() {
  local start=$EPOCHREALTIME
  "$root/tools/bench/bin/time" -o "$work/time" -f %M "${@:2}" "scp:$work/$1.scp" ark:/dev/null 2>"$work/log" || fail "$(<"$work/log")"
  awk -v start="$start" -v end="$EPOCHREALTIME" '{ print end - start, $1 }' "$work/time"
}

for _ in 1 2 3; do
  measure 1 "${ours[@]}" >>"$work/ours"
  measure 1 "${kaldi[@]}" >>"$work/kaldi"
done
for tool in ours kaldi; do
  declare -n command=$tool
  echo "$(sort -n "$work/$tool" | sed -n 2p) $(measure 10 "${command[@]}") ${command[0]##*/}"
done | awk -v seconds="$seconds" -v count="$(wc -l <"$work/1.scp")" '
  BEGIN { printf "80 filter banks of %d utterances, %.0f s of audio; one thread, median of three runs\n", count, seconds
          printf "%-20s %8s %12s %10s %22s\n", "", "seconds", "x real time", "peak MB", "peak MB, 10x the list" }
  { time[NR] = $1; printf "%-20s %8.3f %12.0f %10.1f %22.1f\n", $5, $1, seconds / $1, $2 / 1024, $4 / 1024 }
  END { printf "compute-features is %.1f times as fast\n", time[2] / time[1] }'
