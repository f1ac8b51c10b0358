#!/usr/bin/env bash
# Scores the trial lists with <exp-dir>/deploy.mdl, if it is there, and gathers all figures in <exp-dir>/report: RESULTS,
# and a page for each list, of which index.html is the first. Each file of scores is EXP/backend/scores/LIST/METHOD.
# Usage: report.sh --num-threads=N <title> <notes> <exp-dir>/deploy.mdl <held-out-dir> <embeddings> <data-dir> <utt2dur> <trials>... -- <scores>...
source "$(dirname "$0")/../common.sh"
threads=$1 title=$2 notes=$3 model=$4 held_out=$5 embeddings=$6 data=$7 utt2spk=$7/utt2spk durations=$8
dir=${model%/*} out=${model%/*}/report lists=() threshold=() map=()
shift 8
while [[ $1 != -- ]]; do lists+=("$1") && shift; done
shift
audio=("--wav-scp=$data/wav.scp")
[[ ! -f $data/segments ]] || audio+=("--segments=$data/segments")
[[ ! -f $model ]] || threshold=("--threshold=$(nnet-info --json "$model" | json_number threshold)")

results() {
  local file trials figures
  printf '%s\n' "$title" "$notes" | sed -n '/./s/^/# /p'
  [[ $1 == "$dir"/* ]] || echo "# ${1%%/backend/*} is the starting model. All its lines but \"unadapted\" adapt the back end alone, and not the network"
  for trials in "${lists[@]}"; do
    for file in "$@"; do
      [[ $file == */scores/"${trials##*/}"/* ]] || continue
      figures=$(compute-metrics "$trials" "$file")
      echo "${file%%/backend/*}  ${trials##*/}  ${file##*/}  $figures"
    done
  done
  [[ -f $model ]] || return 0
  echo "# deploy.mdl, fitted on $held_out: threshold ${threshold[0]#*=}. The log of its step has its error rates there"
  echo "# the deploy lines score stored embeddings of whole utterances. Those may be taken for telephone speech, which overstates the misses. evaluate-decisions measures on the audio itself"
  for trials in "${lists[@]}"; do
    file=$out/scores/${trials##*/}/deploy
    mkdir -p "${file%/*}"
    score-deployed --allow-whole-audio "$threads" "--durations=$durations" "$model" "$trials" "ark:$embeddings" "ark:$embeddings" "$file"
    compute-metrics --llr "${threshold[@]}" "$trials" "$file" | while IFS= read -r figures; do echo "$dir  ${trials##*/}  deploy  $figures"; done
  done
}
save "$out/RESULTS" results "$@"

with_keys <(clean_list "$utt2spk") "${embeddings%.ark}.scp" >"$out/.labelled.scp"
[[ ! -s $out/.labelled.scp ]] || map=("--vectors=scp:$out/.labelled.scp" "--utt2spk=$utt2spk")
# The notes that say which model to use, and how far its figures can be trusted, go at the top of a page.
conclusions='is the one to deploy|^(optimistic|no deploy.mdl|the threshold )'
as_sentences() { sed -E '/./!d; /^deploy/!s/^[a-z]+[ :,]/\u&/; s/[^.]$/&./'; }
for trials in "${lists[@]}"; do
  name=${trials##*/} page=$out/list-${trials##*/}.html scores=() names=()
  [[ $trials != "${lists[0]}" ]] || page=$out/index.html
  for file in "$@" "$out/scores/$name/deploy"; do
    [[ $file == */scores/"$name"/* && -f $file ]] || continue
    scores+=("$file")
    if [[ $file == "$out"/* ]]; then
      names+=(--name=deploy.mdl)
    elif [[ $file == "$dir"/* ]]; then
      names+=("--name=${file##*/} with the trained network")
    else
      names+=("--name=${file##*/} with the starting model")
    fi
  done
  sed -n '2,$s/^# //p' "$out/RESULTS" >"$out/.notes"
  { grep -E "$conclusions" "$out/.notes" || true; } | as_sentences >"$out/.summary"
  { grep -Ev "$conclusions" "$out/.notes" || true; } | as_sentences |
    write-report --verbose=-1 "--title=$title: $dir on $name" "--summary=$out/.summary" --notes=- "--train-log=$dir/log/train.csv" \
      "${names[@]}" "${audio[@]}" "${threshold[@]}" "${map[@]}" "$trials" "${scores[@]}" "$page"
done
rm "$out"/.{labelled.scp,notes,summary}
