#!/usr/bin/env bash
# Turns VoxCeleb 1 and 2, anywhere under one directory, into <data-dir>/{train,test} and <data-dir>/trials/vox1-{O,E,H}.
# Usage: prepare.sh <corpus-dir> <data-dir>
#        prepare.sh --check <corpus-dir>       only says whether it looks like the corpus
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"

# The cleaned version of a list comes before the original.
declare -A list_names=(
  [O]='veri_test2.txt voxceleb1_test_v2.txt veri_test.txt voxceleb1_test.txt'
  [E]='list_test_all2.txt list_test_all.txt'
  [H]='list_test_hard2.txt list_test_hard.txt'
)

# The corpus may hold a work directory in which the stand-in was made.
not_stand_in=(-path '*/data/stand-in' -prune -o)

# A folder that cannot be read, such as lost+found, gets find's warning and no more.
find_audio() {
  find -L "$corpus" -mindepth 1 -regextype posix-extended "${not_stand_in[@]}" -type f ! -name '.*' \
    -iregex ".*/id[0-9]+/[^/]+/[^/]+\\.($1)" "${@:2}" || true
}

find_list() {
  local name path
  for name in ${list_names[$1]}; do
    path=$(find -L "$corpus" -mindepth 1 -maxdepth 4 "${not_stand_in[@]}" -name 'id[0-9]*' -type d -prune -o \
      -iname "$name" -print 2>/dev/null | sort | head -n 1) || true
    [[ -z $path ]] || break
  done
  echo "$path"
}

check_corpus() {
  [[ -n $(find_audio 'wav|m4a' -print -quit) ]] || fail "$corpus holds no audio laid out as id/video/N.wav or .m4a. Check --corpus"
  [[ -n $(find_list O) ]] || fail "$corpus has no trial list. Put VoxCeleb 1's veri_test2.txt in it"
}

# "utterance speaker part path", where part is 2 for the dev set of VoxCeleb 2. Of two copies, the WAV file is taken.
index_audio() {
  find_audio 'wav|m4a' -printf '%P\n' | root=$corpus awk -F/ '
    { speaker = $(NF - 2); clip = $NF; sub(/\.[^.]*$/, "", clip)
      folder = tolower(substr($0, 1, length($0) - length(speaker "/" $(NF - 1) "/" $NF)))
      part = substr(speaker, 3) + 0 < 10000 && folder !~ /(^|[\/_-])test[\/_-]/ ? 2 : 1
      key = speaker "-" $(NF - 1) "-" clip; gsub(/[ \t]/, "_", key)
      print key, (tolower($NF) ~ /wav$/ ? 0 : 1), speaker, part, ENVIRON["root"] "/" $0 }' |
    sort | awk '$1 != last { last = $1; print $1 substr($0, length($1) + 3) }'
}

# "1 id/video/N.wav id/video/N.wav" to "utterance utterance target".
convert_list() {
  clean_lines "$1" | list=$1 awk '
    function key(path) { sub(/\.[^.\/]*$/, "", path); gsub(/[\/\\]/, "-", path); return path }
    NF == 0 { next }
    NF != 3 || $1 !~ /^[01]$/ {
      print "prepare.sh: ERROR: " ENVIRON["list"] ":" NR ": a trial is \"1 id/video/N.wav id/video/N.wav\", or 0 in place of 1" > "/dev/stderr"
      exit 1 }
    { print key($2), key($3), ($1 ? "target" : "nontarget") }'
}

utterances_in() { awk '!seen[$1]++ { print $1 } !seen[$2]++ { print $2 }' "$@" | sort; }

# not_of_speakers_in TRIALS...: the index's lines whose speaker is in none of the lists.
not_of_speakers_in() {
  awk 'FILENAME == ARGV[1] { sub(/-.*/, ""); tested[$0]; next } !($2 in tested)' <(utterances_in "$@") "$lists/index"
}

write_data_dir() {
  mkdir -p "$data/$1"
  save "$data/$1/wav.scp" cut -d ' ' -f 1,4- "$lists/$1"
  save "$data/$1/utt2spk" cut -d ' ' -f 1,2 "$lists/$1"
  save "$data/$1/spk2utt" spk2utt "$data/$1/utt2spk"
  say "$1: $(wc -l <"$data/$1/utt2spk") utterances of $(wc -l <"$data/$1/spk2utt") speakers"
}

if [[ $1 == --check ]]; then
  corpus=$2
  check_corpus
  exit
fi
corpus=$(realpath "$1") data=$2 lists=$2/trials/.lists
check_corpus
rm -rf "$lists"
mkdir -p "$lists"
index_audio >"$lists/index"

for name in O E H; do
  path=$(find_list $name)
  [[ -n $path ]] || { say "found no $name list (${list_names[$name]%% *}); going on without it" && continue; }
  convert_list "$path" >"$lists/vox1-$name"
  [[ -s $lists/vox1-$name ]] || fail "$path is empty"
  without_keys "$lists/index" <(utterances_in "$lists/vox1-$name") >"$lists/missing"
  [[ -s $lists/missing ]] || continue
  problem="$path names $(wc -l <"$lists/missing") utterances that are not in $corpus, first $(head -n 1 "$lists/missing")"
  [[ $name != O ]] || fail "$problem. Add VoxCeleb 1's test set"
  say "WARNING: $problem. Going on without the $name list"
  rm "$lists/vox1-$name"
done

not_of_speakers_in "$lists"/vox1-? | awk '$3 == 2' >"$lists/train"
if [[ ! -s $lists/train ]]; then
  say "found no VoxCeleb 2: training on the speakers outside the O list. The E and H lists hold those, so they are left out"
  rm -f "$lists"/vox1-[EH]
  not_of_speakers_in "$lists/vox1-O" >"$lists/train"
  [[ -s $lists/train ]] || fail "$corpus holds only test speakers. Add the dev set of VoxCeleb 2 or 1"
fi
with_keys <(utterances_in "$lists"/vox1-?) "$lists/index" >"$lists/test"

write_data_dir train
write_data_dir test
mv "$lists"/vox1-? "$data/trials"
rm -r "$lists"
