#!/usr/bin/env bash
# Turns speechocean762 into <data-dir>/{train,test}, with all pairs of test utterances in <data-dir>/trials/test.
# Usage: prepare.sh <corpus-dir> <data-dir>
#        prepare.sh --check <corpus-dir>       only says whether it looks like the corpus
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"

find_corpus() {
  local file
  corpus=$1
  [[ -d $corpus/train || ! -d $corpus/speechocean762 ]] || corpus+=/speechocean762
  for file in {train,test}/{wav.scp,utt2spk}; do
    [[ -f $corpus/$file ]] || fail "$corpus is not speechocean762: it has no $file. Check --corpus"
  done
}

# read_list FILE [ROOT]: "key value" lines, sorted, with ROOT before each relative path.
read_list() {
  clean_lines "$1" | list=$1 root=${2-} awk '
    function refuse(why) { print "prepare.sh: ERROR: " ENVIRON["list"] ":" NR ": " why > "/dev/stderr"; exit 1 }
    NF == 0 { next }
    NF < 2 || (ENVIRON["root"] == "" && NF > 2) { refuse("a line is a key, then a space or tab, then its value") }
    $1 in line { refuse("\"" $1 "\" is also on line " line[$1] ". Remove one of them") }
    { line[$1] = NR; key = $1; sub(/^[^ \t]+[ \t]+/, ""); print key, (/^\/|\|$/ ? "" : ENVIRON["root"]) $0 }' | sort
}

# all_pairs UTT2SPK: a trial for each pair of utterances.
all_pairs() {
  awk '{ for (i = 1; i < NR; i++) print key[i], $1, (speaker[i] == $2 "" ? "target" : "nontarget")
         key[NR] = $1; speaker[NR] = $2 "" }' "$1"
}

if [[ $1 == --check ]]; then
  find_corpus "$2"
  exit
fi
find_corpus "$1"
data=$2

for set in train test; do
  dir=$data/$set
  mkdir -p "$dir"
  save "$dir/wav.scp" read_list "$corpus/$set/wav.scp" "$corpus/"
  save "$dir/utt2spk" read_list "$corpus/$set/utt2spk"
  unmatched=$(without_keys "$dir/wav.scp" "$dir/utt2spk" && without_keys "$dir/utt2spk" "$dir/wav.scp")
  [[ -z $unmatched ]] || fail "$corpus/$set: utterance \"${unmatched%% *}\" is in only one of wav.scp and utt2spk"
  save "$dir/spk2utt" spk2utt "$dir/utt2spk"
  say "$set: $(wc -l <"$dir/utt2spk") utterances of $(wc -l <"$dir/spk2utt") speakers"
done

mkdir -p "$data/trials"
save "$data/trials/test" all_pairs "$data/test/utt2spk"
