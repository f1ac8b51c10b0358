#!/usr/bin/env bash
# Splits recordings by speaker into <data-dir>/{train,test}, and draws <data-dir>/trials/test. If target trials cannot
# cross sessions, <data-dir>/.caveat says so.
# Usage: prepare.sh <corpus> <data-dir> test-speakers=N
#        prepare.sh --check <corpus>          only says whether it can be read
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
all=$work/all

# import CORPUS [OPTION]: a folder stands for the list of recordings in it, if it has one.
import() {
  local source=$1 file tables=()
  if [[ -f $source/wav.scp ]]; then
    subset-data-dir "${@:2}" "$source" "$all"
    return
  fi
  for file in "$source"/*.[cC][sS][vV]; do
    [[ -f $file ]] || continue
    if head -c 4096 "$file" | tr -d '\0' | grep -aiE 'path.*speaker|speaker.*path|\.(wav|flac|og[ag]|opus|mp[34]|m4a|sph|webm|amr|aac|3gp|wma)\b' >/dev/null; then
      tables+=("$file")
    elif (($# == 1)); then
      say "ignoring $file, which names no audio"
    fi
  done
  ((${#tables[@]} < 2)) || fail "$source has several lists of recordings. Give one as --corpus, such as ${tables[0]}"
  make-data-dir "${@:2}" "${tables[0]:-$source}" "$all"
}

# choose_candidates LIST: whether two speakers each have utterances with different values in LIST.
choose_candidates() {
  [[ -f $1 ]] || return 1
  awk '{ print $1, $2 }' "$1" >"$work/utt2session"
  awk 'FILENAME == ARGV[1] { session[$1] = $2; next } $1 in session && !seen[$2, session[$1]]++ && ++count[$2] == 2 { print $2 }' \
    "$work/utt2session" "$all/utt2spk" >"$work/candidates"
  (($(wc -l <"$work/candidates") >= 2))
}

if [[ $1 == --check ]]; then
  import "$2" --verbose=-1
  exit
fi
corpus=$1 data=$2 wanted=${3#*=}
import "$corpus"
speakers=$(wc -l <"$all/spk2utt")
((speakers >= 4)) || fail "$corpus has $speakers speakers. It takes at least 4: two to train on, and two to test on"
((wanted != 1 && wanted <= speakers - 2)) || fail "test-speakers must be from 2 to $((speakers - 2))"
((wanted > 0)) || wanted=$((speakers < 10 ? 2 : speakers > 1000 ? 200 : speakers / 5))

caveat=''
if ! choose_candidates "$all/utt2session"; then
  caveat="optimistic: fewer than two speakers are known to have several sessions, so a target trial may share a room and a microphone"
  if ! choose_candidates "$all/segments"; then
    awk '{ print $1, $1 }' "$all/utt2spk" >"$work/utterances"
    choose_candidates "$work/utterances" || fail "$corpus needs two speakers who each have two utterances to compare"
  fi
fi
candidates=$(wc -l <"$work/candidates")
((wanted <= candidates)) || say "only $candidates speakers can give target trials, so the test has those and not $wanted"

subset-data-dir --verbose=-1 "--spk-list=$work/candidates" "--num-speakers=$((wanted < candidates ? wanted : candidates))" \
  "$all" "$work/held-out"
without_keys "$work/held-out/utt2spk" "$all/utt2spk" | subset-data-dir --utt-list=- "$all" "$data/train"
with_keys "$work/utt2session" "$work/held-out/utt2spk" | subset-data-dir --utt-list=- "$all" "$data/test"
# Stage 1 measures these for itself.
rm -f "$data"/{train,test}/{utt2dur,vad.scp,feats.scp,feats.conf,utt2voiced}

with_keys "$data/test/utt2spk" "$work/utt2session" >"$work/held-out/utt2session"
cp "$data/test/utt2spk" "$work/held-out"
mkdir -p "$data/trials"
make-trials --different-session=true "$work/held-out" "$data/trials/test"
save "$data/.caveat" printf %s "$caveat"
