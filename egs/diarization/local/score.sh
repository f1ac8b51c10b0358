#!/usr/bin/env bash
# Scores <exp-dir>/{given,detected}.rttm, into <exp-dir>/RESULTS or into pages in <exp-dir>/report.
# Usage: score.sh <results|report> <title> <data-dir> <exp-dir> [option of compute-der]...
source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
what=$1 title=$2 data=$3 dir=$4
der=(compute-der "${@:5}")
[[ ! -f $data/uem ]] || der+=("--uem=$data/uem")

results() {
  local speech figures
  echo "# $title"
  echo "# $dir: ${der[*]}"
  for speech in given detected; do
    figures=$("${der[@]}" "$data/ref.rttm" "$dir/$speech.rttm")
    echo "$dir  $speech speech  $figures"
  done
}

if [[ $what == results ]]; then
  save "$dir/RESULTS" results
  exit
fi
mkdir -p "$dir/report"
for speech in given detected; do
  "${der[@]}" --verbose=-1 "--title=$title, with $speech speech" "--report=$dir/report/$speech.html" "$data/ref.rttm" "$dir/$speech.rttm" >/dev/null
done
