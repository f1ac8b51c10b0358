#!/usr/bin/env bash
# Writes wav.scp, ref.rttm and perhaps uem to <data-dir>: of the corpus's recordings if it has RTTM files, and otherwise
# of conversations built from its speakers.
# Usage: prepare.sh <corpus> <data-dir> [option of make-conversations]...
#        prepare.sh --check <corpus>                  only says whether it can be read
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
work=$PWD

# files PATTERN [ACTION]...: those of the corpus whose extension matches. A work directory inside it is no part of it.
files() {
  find -L "$corpus" -samefile "$work" ! -samefile "$corpus" -prune -o -type f ! -name '.*' -regextype posix-extended \
    -iregex ".*\\.($1)" "${2:--print}" "${@:3}" | sort
}

joined() { files "$1" | while IFS= read -r file; do clean_lines "$file"; done; }

# The corpus's wav.scp, in which a relative path may start at the corpus or at the folder above it.
listed_audio() {
  local key path root
  clean_list "$corpus/wav.scp" | while read -r key path; do
    for root in "$corpus" "${corpus%/*}"; do [[ $path == /* || ! -f $root/$path ]] || path=$root/$path; done
    echo "$key $path"
  done
}

# Puts before each path its file's name without the extension.
stems() { awk -F/ '{ key = $NF; sub(/\.[^.]*$/, "", key); gsub(/[ \t]/, "_", key); print key, $0 }'; }

take_recordings() {
  local file absent twice
  # The tool names the file and the line of any mistake.
  files rttm | while IFS= read -r file; do
    if clean_lines "$file" | grep -aviE '^(;|#|spkr-info|$)' >/dev/null; then compute-der "$file" "$file" >/dev/null; else stems <<<"$file"; fi
  done >"$scratch/silent"
  save "$data/ref.rttm" joined rttm
  [[ -z $(files uem) ]] || save "$data/uem" joined uem
  awk 'toupper($1) == "SPEAKER" && !seen[$2]++ { print $2 }' "$data/ref.rttm" >"$scratch/names"
  if [[ -f $corpus/wav.scp ]]; then listed_audio; else files 'wav|flac|og[ag]|opus|mp[34]|m4a|sph|web[am]|mk[av]|mov|amr|aac|3gp|wma|aiff?|caf' | stems; fi >"$scratch/audio"
  absent=$(without_keys "$scratch/audio" "$scratch/names")
  [[ -z $absent ]] || fail "$corpus has no audio for the RTTM's recording \"${absent%%$'\n'*}\". Name its file so, or list it in wav.scp"
  cat "$scratch/silent" >>"$scratch/names"
  save "$data/wav.scp" with_keys "$scratch/names" "$scratch/audio"
  twice=$(awk 'seen[$1]++ { print $1; exit }' "$data/wav.scp")
  [[ -z $twice ]] || fail "$corpus has several files for the recording \"$twice\". List the right one in wav.scp"
  say "$(wc -l <"$data/wav.scp") recordings; $(without_keys "$scratch/names" "$scratch/audio" | wc -l) others have no RTTM, and are left out"
}

import_speakers() {
  local list
  if [[ -f $corpus/wav.scp ]]; then
    [[ -f $corpus/utt2spk ]] || fail "$corpus has neither an RTTM file nor utt2spk. Check --corpus"
    mkdir "$scratch/speakers"
    listed_audio >"$scratch/speakers/wav.scp"
    for list in "$corpus"/{utt2spk,segments}; do [[ ! -f $list ]] || cp "$list" "$scratch/speakers"; done
  else
    make-data-dir --verbose=-1 "$corpus" "$scratch/speakers" || fail "$corpus has no RTTM file, and is no speaker corpus. Check --corpus"
  fi
}

case $1 in
  --check)
    corpus=$2
    [[ -n $(files rttm) ]] || import_speakers
    ;;
  *)
    corpus=$1 data=$2
    mkdir -p "$data"
    if [[ -n $(files rttm) ]]; then take_recordings; else import_speakers && make-conversations "${@:3}" "$scratch/speakers" "$data"; fi
    ;;
esac
