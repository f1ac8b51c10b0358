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

# Speakers whom a trained network does not know, so that its threshold can be fitted on them.
held_out_dir() {
  local dir
  for dir in data/egs/calibration data/egs/held-out data/test; do [[ ! -d $dir ]] || break; done
  echo "$dir"
}

# cosine_eer NAME: in percent, on the first trial list.
cosine_eer() { [[ ! -f exp/$1/backend/RESULTS ]] || sed -nE '/  cosine  EER /{s/.*  cosine  EER +([0-9.]+).*/\1/p;q}' "exp/$1/backend/RESULTS"; }

# Whether the config asks for LDA, PLDA or a cohort, which are fitted on the training speakers.
deploys_backend() { [[ ${deploy_flags[*],,} =~ --(scoring=plda|(lda-dim|cohort-size)=[-1-9]) ]]; }

# choose_network NAME MODEL [START NAME]: sets the experiment, the model and the speakers that deploy.mdl is made of.
choose_network() {
  local tuned given
  chosen_exp=$1 chosen_model=$2 threshold_dir=$(held_out_dir) choice_note=''
  [[ -n ${3-} ]] || return 0
  tuned=$(cosine_eer "$1") given=$(cosine_eer "$3")
  [[ -n $tuned && -n $given ]] || return 0
  choice_note="the starting model is the one to deploy: $given% EER on held-out speakers, against $tuned% after fine-tuning"
  if awk -v tuned="$tuned" -v given="$given" 'BEGIN { exit !(tuned < given) }'; then
    choice_note="the fine-tuned network is the one to deploy: $tuned% EER on held-out speakers, against $given% for the starting model"
    [[ -z ${conf[deploy.false-accept-rate]-} ]] && (($(spk2utt <(clean_list "$threshold_dir/utt2spk") | wc -l) < 15)) || return 0
    choice_note="the starting model is the one to deploy, with $given% EER on held-out speakers. Fine-tuning gave $tuned%,"
    choice_note+=" but its threshold would take 15 held-out speakers"
  fi
  chosen_exp=$3 chosen_model=$kept_start_model
  # The training speakers are new to the starting model too, and there are more of them.
  deploys_backend || [[ -n $(known_speakers data/egs/train) ]] || threshold_dir=data/egs/train
}

# deploy_model NAME
deploy_model() {
  local dir=exp/$1 vectors=exp/$chosen_exp/xvectors/train/xvector.ark train=none flags=("${deploy_flags[@]}") inputs=() file
  if deploys_backend; then
    train=data/egs/train
    ((conf[mean-utterances] == 0)) || scales_embeddings || flags+=("--train-vectors=ark:$vectors")
  fi
  # The report says so.
  [[ -z $start_model || -z $(known_speakers "$threshold_dir") ]] || flags+=(--allow-same-names=true)
  [[ $(nnet-info --json "$chosen_model") != *'"chain":'* ]] || flags+=(--allow-same-names=true)
  for file in "$chosen_model" "$vectors" data/{train,test}/audio.sha256 {data/egs/train,"$threshold_dir"}/utt2spk; do
    inputs+=(--in "$file")
  done
  # A deploy.mdl with a chain of an earlier version is made again.
  step "$1.deploy" --as job --setting chain-version=2 "${inputs[@]}" --out "$dir/deploy.txt" --maybe-out "$dir/deploy.mdl" -- \
    "$steps/deploy.sh" "$chosen_model" "$train" "$threshold_dir" "$dir" "${flags[@]}"
}

# write_report NAME [START NAME]
write_report() {
  local dir=exp/$1 set=${conf[score-on]} data=data/test durations=data/test/utt2dur lists inputs=() file
  local embeddings=exp/$chosen_exp/xvectors/$set remarks=$notes$'\n'$choice_note
  [[ $set == test ]] || data=data/egs/held-out durations=data/train/utt2dur
  [[ $data != "$threshold_dir" || ! -f $dir/deploy.mdl ]] ||
    remarks+=$'\n'"optimistic: deploy.mdl was fitted on the speakers that are scored. calibration-speakers holds others out"
  [[ -z $start_model || -z $(known_speakers "$threshold_dir") ]] ||
    remarks+=$'\n'"optimistic, if these are the same people: deploy.mdl was fitted on speakers whose names --model was trained on"
  if scales_embeddings; then
    # A chain takes embeddings as the network gives them.
    local extract_flags=("${extract_flags[@]}" --normalize-length=false)
    extract_set "$chosen_exp" "$chosen_model" "$set-as-is" "$data" all --in "$embeddings/xvector.ark"
    embeddings+=-as-is
  fi
  mapfile -t lists < <(trial_lists)
  for file in "$dir"/{deploy.mdl,deploy.txt,backend/RESULTS} "$embeddings/xvector.ark" ${2:+"exp/$2/backend/RESULTS"} \
    "$data/utt2spk" "${lists[@]}"; do inputs+=(--in "$file"); done
  step "$1.report" "${inputs[@]}" --out "$dir/report" -- \
    "$steps/report.sh" "$title" "$remarks" "$dir" "${2:+exp/$2}" "$embeddings" "$data/utt2spk" "$durations" "${lists[@]}"
  ((stage >= first_stage)) || return 0
  cat "$dir/report/RESULTS" >&2
  say "the report is $work/$dir/report/index.html"
}

# decide_with NAME MODEL [START NAME]
decide_with() {
  local chosen_exp chosen_model threshold_dir choice_note
  compare_backends "$1"
  choose_network "$@"
  deploy_model "$1"
  write_report "$1" "${@:3}"
}

fit_backend() {
  [[ -z $start_model ]] || compare_backends "$exp.start" unadapted
  decide_with "$exp" "$model" ${start_model:+"$exp.start"}
}
