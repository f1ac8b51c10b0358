#!/usr/bin/env bash
# Makes <data-dir>/{train,test,trials} from another recipe's work directory, or leaves that to the corpus's own recipe.
# Usage: prepare.sh <corpus> <data-dir> test-speakers=N
#        prepare.sh --check <corpus>          only says whether it can be read
#        prepare.sh --describe <corpus>       prints something that changes when the corpus does
source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
egs=$TIMBRE_ROOT/egs
corpus=$1
[[ $1 != --* ]] || corpus=$2

if [[ -d $corpus/data/trials ]]; then
  case $1 in
    --check) for set in train test; do [[ -f $corpus/data/$set/wav.scp ]] || fail "$corpus has no data/$set/wav.scp"; done ;;
    --describe) data_signature "$corpus/data/train" && data_signature "$corpus/data/test" && cat "$corpus"/data/trials/* ;;
    *)
      mkdir -p "$2"/{train,test,trials}
      for set in train test; do
        for list in "$corpus/data/$set"/{wav.scp,segments,spk2utt} $(cd "$corpus" && label_lists "data/$set"); do
          [[ $list == /* ]] || list=$corpus/$list
          [[ ! -f $list ]] || cp "$list" "$2/$set"
        done
      done
      cp "$corpus"/data/trials/* "$2/trials"
      [[ ! -f $corpus/data/prepared/.caveat ]] || cp "$corpus/data/prepared/.caveat" "$2"
      ;;
  esac
elif ! "$egs/speechocean762/local/prepare.sh" --check "$corpus" 2>/dev/null; then
  exec "$egs/custom/local/prepare.sh" "$@"
elif [[ $1 == --describe ]]; then
  find -L "$corpus" -type f \( -iname '*.wav' -o -name '*.opus' -o -name wav.scp -o -name utt2spk \) -printf '%P %s %Ts\n' | sort
else
  exec "$egs/speechocean762/local/prepare.sh" "$@"
fi
