# shellcheck shell=bash
# Stage 6: other back ends, the model that decides, and the report.
# shellcheck disable=SC2154  # The files that utils/recipe.sh joins share their variables.

# compare_backends NAME [unadapted]
compare_backends() {
  local dir=exp/$1 lists inputs=() file
  local test=$dir/xvectors/${conf[score-on]}/xvector.ark train=$dir/xvectors/train
  ((conf[mean-utterances] > 0)) || train=none
  mapfile -t lists < <(trial_lists)
  for file in "$test" "$train"/{xvector.ark,data/utt2spk} "${lists[@]}"; do inputs+=(--in "$file"); done
  step "$1.compare" "${inputs[@]}" --out "$dir/backend" -- \
    "$steps/compare_backends.sh" "${2:-adapted}" "$test" "$train" "$dir/backend" "${lists[@]}"
}

scales_embeddings() { [[ ${conf[extract.normalize-length]-} == @(1|[tT]*) ]]; }

# The speakers that a threshold is fitted on.
held_out_dir() {
  local dir
  for dir in data/egs/calibration data/egs/held-out data/test; do [[ ! -d $dir ]] || break; done
  echo "$dir"
}

# deploy_model NAME MODEL
deploy_model() {
  local dir=exp/$1 held_out flags=("${deploy_flags[@]}") inputs=() file
  held_out=$(held_out_dir)
  ((conf[mean-utterances] == 0)) || scales_embeddings || flags+=("--train-vectors=ark:$dir/xvectors/train/xvector.ark")
  # The report says so.
  [[ -z $start_model || -z $(known_speakers "$held_out") ]] || flags+=(--allow-same-names=true)
  for file in "$2" "$dir/xvectors/train/xvector.ark" data/{train,test}/audio.sha256 {data/egs/train,"$held_out"}/utt2spk; do
    inputs+=(--in "$file")
  done
  step "$1.deploy" --as job "${inputs[@]}" --out "$dir/deploy.txt" --maybe-out "$dir/deploy.mdl" -- \
    "$steps/deploy.sh" "$2" data/egs/train "$held_out" "$dir" "${flags[@]}"
}

# write_report NAME MODEL [OTHER NAME]
write_report() {
  local dir=exp/$1 set=${conf[score-on]} data=data/test durations=data/test/utt2dur lists inputs=() file remarks=$notes
  [[ $set == test ]] || data=data/egs/held-out durations=data/train/utt2dur
  [[ $data != "$(held_out_dir)" || ! -f $dir/deploy.mdl ]] ||
    remarks+=$'\n'"optimistic: deploy.mdl was fitted on the speakers that are scored. calibration-speakers holds others out"
  [[ -z $start_model || -z $(known_speakers "$(held_out_dir)") ]] ||
    remarks+=$'\n'"optimistic, if these are the same people: deploy.mdl was fitted on speakers whose names --model was trained on"
  if scales_embeddings; then
    # A chain takes embeddings as the network gives them.
    local extract_flags=("${extract_flags[@]}" --normalize-length=false)
    set=$set-as-is
    extract_set "$1" "$2" "$set" "$data" all --in "$dir/xvectors/${conf[score-on]}/xvector.ark"
  fi
  mapfile -t lists < <(trial_lists)
  for file in "$dir"/{deploy.mdl,deploy.txt,backend/RESULTS,"xvectors/$set/xvector.ark"} ${3:+"exp/$3/backend/RESULTS"} \
    "$data/utt2spk" "${lists[@]}"; do inputs+=(--in "$file"); done
  step "$1.report" "${inputs[@]}" --out "$dir/report" -- \
    "$steps/report.sh" "$title" "$remarks" "$dir" "${3:+exp/$3}" "$dir/xvectors/$set" "$data/utt2spk" "$durations" "${lists[@]}"
  ((stage >= first_stage)) || return 0
  cat "$dir/report/RESULTS" >&2
  say "the report is $work/$dir/report/index.html"
}

# decide_with NAME MODEL [OTHER NAME]
decide_with() {
  compare_backends "$1"
  deploy_model "$1" "$2"
  write_report "$@"
}

fit_backend() {
  [[ -z $start_model ]] || compare_backends "$exp.start" unadapted
  decide_with "$exp" "$model" ${start_model:+"$exp.start"}
}
