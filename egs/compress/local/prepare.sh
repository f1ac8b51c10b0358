#!/usr/bin/env bash
# Makes <data-dir>/{train,test,trials} from another recipe's work directory, or leaves that to the corpus's own recipe.
# Usage: prepare.sh <corpus> <data-dir> test-speakers=N
#        prepare.sh --check <corpus>          only says whether it can be read
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
egs=$TIMBRE_ROOT/egs
corpus=$1
[[ $1 != --* ]] || corpus=$2

if [[ -d $corpus/data/trials ]]; then
  for set in train test; do [[ -f $corpus/data/$set/wav.scp ]] || fail "$corpus has no data/$set/wav.scp"; done
  [[ $1 != --check ]] || exit 0
  mkdir -p "$2"/{train,test,trials}
  # All lists but those that stage 1 makes.
  for set in train test; do
    find -L "$corpus/data/$set" -maxdepth 1 -regextype posix-extended -regex '.*/(wav\.scp|segments|text|(utt|spk)2[[:alnum:]_-]+)' \
      ! -name utt2dur ! -name utt2voiced -exec cp -t "$2/$set" {} +
  done
  cp "$corpus"/data/trials/* "$2/trials"
  [[ ! -f $corpus/data/prepared/.caveat ]] || cp "$corpus/data/prepared/.caveat" "$2"
elif ! "$egs/speechocean762/local/prepare.sh" --check "$corpus" 2>/dev/null; then
  exec "$egs/custom/local/prepare.sh" "$@"
else
  exec "$egs/speechocean762/local/prepare.sh" "$@"
fi
