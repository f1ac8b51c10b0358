#!/usr/bin/env bash
# Parts recordings into <dir>/tune, a data directory of 20 s segments with an rttm, and <dir>/held-out, every Nth one.
# Usage: split.sh <recordings-dir> <N> <dir>
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
all=$1 every=$2 dir=$3
(($(wc -l <"$all/wav.scp") >= every && every > 1)) || fail "fine-tuning holds out one recording in $every, and $all has too few. Lower held-out-every"

# of SET FIELD FILE: the lines whose FIELD is a recording of SET.
of() { awk -v field="$2" 'NR == FNR { wanted[$1]; next } $field in wanted' "$dir/$1/wav.scp" "$3"; }

# The UEM's spans, or else each recording up to the end of its last turn.
annotated() {
  if [[ -f $all/uem ]]; then of tune 1 "$all/uem"; else
    awk '$4 + $5 > end[$2] { end[$2] = $4 + $5 } END { for (name in end) print name, 1, 0, end[name] }' "$dir/tune/rttm"
  fi
}

# shellcheck disable=SC2016  # These are awk's fields.
segments() {
  annotated | awk '{ for (start = $3; start + 1 < $4; start += 20)
                       printf "%s-%09d %s %.3f %.3f\n", $1, start * 1000, $1, start, (start + 20 < $4 ? start + 20 : $4) }' | sort
}

mkdir -p "$dir"/{tune,held-out}
save "$dir/tune/wav.scp" awk "NR % $every" "$all/wav.scp"
save "$dir/held-out/wav.scp" awk "NR % $every == 0" "$all/wav.scp"
save "$dir/tune/rttm" of tune 2 "$all/ref.rttm"
save "$dir/held-out/ref.rttm" of held-out 2 "$all/ref.rttm"
[[ ! -f $all/uem ]] || save "$dir/held-out/uem" of held-out 1 "$all/uem"
save "$dir/tune/segments" segments
