# shellcheck shell=bash
# This recipe's own stages.
# shellcheck disable=SC2034,SC2154  # The files that utils/recipe.sh joins share their variables.

# Sets `limit` to the budget, as flags. The teacher is timed once, so a run that goes on has the same limit.
measure_budget() {
  local file=exp/$exp.student/budget-ms
  step "$exp.budget" --in "$kept_start_model" --out "$file" -- \
    "$recipe/local/budget.sh" "${conf[budget]}" "$kept_start_model" "$file"
  limit=(--precision=fp32 "--max-latency-ms=$(<"$file")")
}

# This and the next set `student` to the network that is to learn.
prune_teacher() {
  student=exp/$exp.student/pruned.mdl
  step "$exp.prune" --in "$kept_start_model" --out "$student" -- \
    nnet-prune "${limit[@]}" "${prune_flags[@]}" "$kept_start_model" "$student"
}

search_student() {
  local dir=exp/$exp.search name keys=("${train_flags[@]/#--/train.}")
  # Shards hold only the channel that was chosen.
  [[ -d data/egs/shards ]] || keys+=("train.${channel_flag#--}")
  for name in musan rirs; do [[ ${sounds[$name]} == none ]] || keys+=("train.$name=${sounds[$name]#* }"); done
  [[ ${sounds[musan]} == none || ${conf[train.noise]-} != synthetic ]] || keys+=(train.noise=)
  student=$dir/chosen/init.mdl
  step "$exp.search" --in "$kept_start_model" --in "${conf[search.include]}" --in data/train/audio.sha256 \
    --in data/egs/train/utt2spk --in data/egs/valid/utt2spk --model-dir "$dir" --out "$dir/results.csv" -- \
    "$recipe/local/search.sh" "${conf[search.include]}" "$kept_start_model" "$dir" "--seed=${conf[seed]}" \
    "${limit[@]}" "${search_flags[@]}" -- "${keys[@]}" "${prune_flags[@]/#--/prune.}"
}

distil_student() {
  model=exp/$exp/final.mdl
  train_step "$exp" "$student" "--from=$student" "--teacher=$kept_start_model" "${train_flags[@]}"
}

# The time of an epoch is measured here, in one process.
check_baseline() {
  [[ ${conf[baseline]} == false || -n ${conf[baseline.num-epochs]-} || $TIMBRE_TRAIN_CMD$TIMBRE_HOSTS$TIMBRE_RANKS == 1 ]] ||
    fail "with a launcher or several ranks, the baseline cannot be timed beforehand. Give baseline.num-epochs"
}

train_baseline() {
  local dir=exp/$exp.student
  step "$exp.fresh" --in "$model" --out "$dir/fresh.mdl" --out "$dir/baseline-epochs" -- \
    "$recipe/local/plan_baseline.sh" "exp/$exp" "$dir" "--seed=${conf[seed]}" "${baseline_flags[@]}"
  train_step "$exp.scratch" "$dir/fresh.mdl" "--from=$dir/fresh.mdl" "--num-epochs=$(<"$dir/baseline-epochs")" "${baseline_flags[@]}"
}

# add_row LABEL PRECISION NAME MODEL: a row of the table, with its embeddings in exp/NAME.
add_row() {
  local file=$4 extract_flags=("$channel_flag" "--precision=$2")
  if [[ $2 == int8 ]]; then
    file=exp/$3/int8.mdl
    step "$3.quantize" --in "$4" --in data/train/audio.sha256 --out "exp/$3/int8.txt" --maybe-out "$file" -- \
      "$recipe/local/quantize.sh" "$4" data/egs/train "exp/$3" "$channel_flag"
    [[ -f $file ]] || { add_note "$(cut -c3- "exp/$3/int8.txt")" && return; }
  fi
  extract_with "$3" "$file"
  rows+=("$1" "$2" "$file" "exp/$3/xvectors")
  row_inputs+=(--in "exp/$3/xvectors/test/xvector.ark" --in "exp/$3/xvectors/train/xvector.ark")
}

extract_all() {
  rows=() row_inputs=()
  add_row teacher fp32 "$exp.start" "$kept_start_model"
  add_row student fp32 "$exp" "$model"
  [[ ${conf[baseline]} == false ]] || add_row scratch fp32 "$exp.scratch" "exp/$exp.scratch/final.mdl"
  add_row teacher int8 "$exp.teacher-int8" "$kept_start_model"
  add_row student int8 "$exp.int8" "$model"
}

# note_training LABEL NAME
note_training() {
  add_note "$1 trained for $(awk -F, 'END { printf "%d epochs in %.0f s", $2, $10 }' "exp/$2/log/train.csv")"
}

tabulate() {
  local lists file
  note_known_speakers
  note_training student "$exp"
  [[ ${conf[baseline]} == false ]] || note_training scratch "$exp.scratch"
  mapfile -t lists < <(trial_lists)
  for file in "${lists[@]}" data/test/utt2spk; do row_inputs+=(--in "$file"); done
  step "$exp.score" "${row_inputs[@]}" --out "exp/$exp/RESULTS" -- \
    "$recipe/local/tabulate.sh" "$title" "$notes" "exp/$exp" "${lists[@]}" -- "${rows[@]}"
  show_results
}
