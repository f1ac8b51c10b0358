#!/usr/bin/env bash
# Scores the trial lists with <exp-dir>/deploy.mdl, and gathers all back ends' figures in <exp-dir>/report: RESULTS,
# and a page for each list, of which index.html is the first.
# Usage: report.sh <title> <notes> <exp-dir> <start-exp-dir|''> <embeddings-dir> <utt2spk> <utt2dur> <trials>...
source "$(dirname "$0")/../common.sh"
title=$1 notes=$2 dir=$3 start=$4 embeddings=$5 utt2spk=$6 durations=$7
lists=("${@:8}")
out=$dir/report

mkdir -p "$out"
threshold=()
[[ ! -f $dir/deploy.mdl ]] || threshold=("--threshold=$(nnet-info "$dir/deploy.mdl" | sed -n 's/^chain.threshold: //p')")

results() {
  local trials scores line
  echo "# $title"
  sed -n '/./s/^/# /p' <<<"$notes"
  if [[ -n $start ]]; then
    echo "# $start is the starting model. All but its first line adapt the back end alone, and not the network"
    cat "$start/backend/RESULTS"
  fi
  cat "$dir"/{backend/RESULTS,deploy.txt}
  [[ -f $dir/deploy.mdl ]] || return 0
  echo "# the deploy lines are of whole utterances. evaluate-decisions measures on detected speech, and on degraded copies"
  for trials in "${lists[@]}"; do
    scores=$out/scores/${trials##*/}/deploy
    mkdir -p "${scores%/*}"
    score-deployed --allow-whole-audio "--num-threads=$TIMBRE_NJ" "--durations=$durations" "$dir/deploy.mdl" "$trials" \
      "ark:$embeddings/xvector.ark" "ark:$embeddings/xvector.ark" "$scores"
    compute-metrics --llr "${threshold[@]}" "$trials" "$scores" | while IFS= read -r line; do echo "$dir  ${trials##*/}  deploy  $line"; done
  done
}
save "$out/.results" results

with_keys <(clean_list "$utt2spk") "$embeddings/xvector.scp" >"$out/.labelled.scp"
map=()
[[ ! -s $out/.labelled.scp ]] || map=("--vectors=scp:$out/.labelled.scp" "--utt2spk=$utt2spk")
for trials in "${lists[@]}"; do
  name=${trials##*/} page=$out/list-${trials##*/}.html scores=()
  [[ $trials != "${lists[0]}" ]] || page=$out/index.html
  for file in "$dir/backend/scores/$name"/{cosine,as-norm,plda} "$out/scores/$name/deploy"; do
    [[ ! -f $file ]] || scores+=("$file")
  done
  own="$start  $name  " awk 'NR > 1 && (sub(/^# /, "") || index($0, ENVIRON["own"]) == 1)' "$out/.results" |
    write-report --verbose=-1 "--title=$title: $dir on $name" --notes=- "--train-log=$dir/log/train.csv" "${threshold[@]}" \
      "${map[@]}" "$trials" "${scores[@]}" "$page"
done
rm "$out/.labelled.scp"
mv "$out/.results" "$out/RESULTS"
