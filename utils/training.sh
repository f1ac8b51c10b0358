# shellcheck shell=bash
# What the recipes that train need beside utils/recipe.sh: which data, lists and models their commands take.
# shellcheck disable=SC2034,SC2046,SC2154  # recipe-settings sets variables, run.sh reads others, and segments gives one word or none.
source "$TIMBRE_ROOT/utils/recipe.sh"
remarks='' scores=()

# segments DATA_DIR: the option that makes a tool follow its segments, if it has any.
segments() { [[ ! -f $1/segments ]] || echo "--segments=$1/segments"; }

# Training reads short chunks many times over, which only WAV and FLAC files make quick.
needs_shards() {
  [[ ${conf[egs]} == audio ]] || { [[ ${conf[egs]} == auto ]] && grep -qsviE '\.(wav|flac)\s*$|^\s*$' data/train/wav.scp; }
}

# use_egs DIR: sets `egs`, and `run_options`, which every training on them takes. Shards hold only the chosen channel.
use_egs() {
  egs=$1 run_options=("--seed=${conf[seed]}" --saved-settings=false ${threads_per_rank:+"--num-threads=$threads_per_rank"})
  [[ $egs == */shards ]] || run_options+=("$channel")
  [[ $has_validation == false ]] || run_options+=("--valid-data=$egs/valid")
  [[ ${conf[egs]} != features ]] || run_options+=(--input=features)
  # The recipe may itself be one of a launcher's tasks.
  [[ $num_ranks$hostfile != 1 ]] || run_options+=(--join-ranks=false)
}

# train_step DIR -- COMMAND...: training starts over if its first weights or its audio changed, or if the trainer cannot go on.
train_step() {
  local inputs=("--in=$1/init.mdl" --in=data/egs/train/audio.checksum)
  [[ ! -f $1/nnet.config ]] || inputs+=("--in=$1/nnet.config")
  step "$1/train" --as=training "--resume=$1" --resume-check=--check-resume --ignore=--join-ranks= "${inputs[@]}" "--out=$1/final.mdl" "${@:2}"
}

# find_trials USUAL_NAME...: sets the name `set` and the directory `set_dir` of what is scored, and its trial `lists`.
find_trials() {
  local file
  set=test set_dir=data/test lists=()
  for file in data/trials/*; do [[ ! -f $file || $file == *.old-* || $file == *~ ]] || lists+=("$file"); done
  [[ -d data/trials ]] || lists=("${@/#/data/trials/}")
  [[ ${conf[score-on]} == test ]] || set=valid set_dir=data/egs/held-out lists=(data/egs/held-out/valid-speakers)
}

# known_speakers DATA_DIR: those whose names the starting model was trained on.
known_speakers() {
  [[ ! -f $start_model || ! -f $1/utt2spk ]] || with_keys <(nnet-info --labels "$start_model") <(spk2utt <(clean_list "$1/utt2spk"))
}

note_known_speakers() {
  local known
  known=$(known_speakers data/test)
  [[ -z $known ]] ||
    add_note "optimistic, if these are the same people: --model was trained on $(wc -l <<<"$known") of the test speakers' names, first ${known%% *}"
}

# write_results DIR MODEL NOTES [OPTION]...: gathers DIR/metrics in DIR/RESULTS.
write_results() {
  step "$1/score" --in=data/{train,test}/energy.ark "--in=$1/"{metrics,"xvectors/$set/xvector.ark"} "--stdout=$1/RESULTS" "${@:4}" -- \
    "$utils/steps/results.sh" "$title" "$3" "$1" "$2" "${lists[@]}"
}

remark() { remarks+=${remarks:+$'\n'}$1; }

# try NAME [OPTION]... -- COMMAND...: a step that may find its data too few. Then it fails, and `remarks` says why.
# A false-accept rate that the config asks for must be met.
try() {
  local name=${1#exp/} reason
  [[ " $*" != *" --false-accept-rate="* ]] || { step "$@" && return; }
  step "$1" --allow-status=3 "${@:2}" --too-few-status=3 && return
  reason=$(grep -v '^# ' "log/${name//\//.}.log" | tail -n 1)
  remark "no ${1##*/} for ${1%/*}: ${reason#*: *: }"
  return 1
}

# score_each DIR METHOD VECTORS TOOL [ARGUMENT]...: tries the tool on each trial list, and adds its output to `scores`.
score_each() {
  local trials file
  for trials in "${lists[@]}"; do
    file=$1/backend/scores/${trials##*/}/$2
    try "$1/$2.${trials##*/}" "--out=$file" -- "${@:4}" "$threads" "$trials" "$3" "$3" "$file" || return 0
    scores+=("$file")
  done
}

# cohort_top SPK2UTT: how many of a cohort's speakers adaptive S-norm takes. 0 is all.
cohort_top() { awk 'END { print NR < 100 ? 0 : NR < 600 ? int(NR / 2) : 300 }' "$1" 2>/dev/null || echo 300; }

cosine_eer() { compute-metrics --json "${lists[0]}" "$1/scores/${lists[0]##*/}" | json_number eer; }

# Takes the starting model, unless fine-tuning did better and enough speakers were held out for its threshold.
prefer_better_network() {
  local tuned given
  tuned=$(cosine_eer "$exp") given=$(cosine_eer "$exp.start")
  printf -v tuned %.3f "$tuned" && printf -v given %.3f "$given"
  if ((10#${tuned/./} >= 10#${given/./})); then
    remark "the starting model is the one to deploy: $given% EER on held-out speakers, against $tuned% after fine-tuning"
  elif [[ -z ${conf[deploy.false-accept-rate]-} ]] && (($(wc -l <"$held_out/spk2utt") < 15)); then
    remark "the starting model is the one to deploy, with $given% EER on held-out speakers. Fine-tuning gave $tuned%, but its threshold would take 15 held-out speakers"
  else
    remark "the fine-tuned network is the one to deploy: $tuned% EER on held-out speakers, against $given% for the starting model"
    return
  fi
  chosen=$exp.start chosen_model=$start_model
  # The training speakers are new to the starting model too, and there are more of them.
  [[ -n $backend_data$(known_speakers data/egs/train) ]] || held_out=data/egs/train
}

# choose_network DIR MODEL: sets `deployed` to nnet-deploy's arguments: the network, and speakers whom it does not know.
choose_network() {
  chosen=$1 chosen_model=$2 backend_data='' deployed=()
  for held_out in data/egs/{calibration,held-out,test}; do [[ ! -f $held_out/utt2spk ]] || break; done
  [[ -f $held_out/utt2spk || $dry_run == true ]] || fail "data/test/utt2spk names none of its audio. Correct it"
  [[ $deploys_backend == false ]] || backend_data=data/egs/train
  [[ $1 != "$exp" || -z $start_model || ! -f $1/scores/${lists[0]##*/} || ! -f $1.start/scores/${lists[0]##*/} ]] || prefer_better_network
  [[ -z $backend_data || $scales_embeddings == true || ${conf[mean-utterances]} == 0 ]] ||
    deployed+=("--train-vectors=ark:$chosen/xvectors/train/xvector.ark")
  if [[ -n $(known_speakers "$held_out") ]]; then
    remark "optimistic, if these are the same people: deploy.mdl is fitted on speakers whose names --model was trained on"
    deployed+=(--allow-same-names=true)
  elif [[ $chosen_model == "$start_model" && -n $(nnet-info --json "$start_model" | json_number training_speakers | tr -d 0) ]]; then
    remark "optimistic, if --model was trained on the speakers of $held_out: a deployed model does not keep their names"
    deployed+=(--allow-same-names=true)
  fi
  deployed+=("$chosen_model" ${backend_data:+"$backend_data"} "$held_out")
}

# write_report DIR: of the files in `scores`, and of deploy.mdl. It empties `scores` and `remarks`.
write_report() {
  local embeddings=$chosen/xvectors/$set durations=data/${set/valid/train}/utt2dur
  [[ ! -f $1/deploy.mdl || ${held_out##*/} != "${set_dir##*/}" ]] ||
    remark "optimistic: deploy.mdl was fitted on the speakers that are scored. calibration-speakers holds others out"
  if [[ -f $1/deploy.mdl && $(nnet-info --json "$1/deploy.mdl") == *'"matched_audio":true'* ]]; then
    remark "the threshold holds only for audio just like that of $held_out, since it was set with --matched-audio"
  elif [[ -f $1/deploy.mdl ]]; then
    remark "the threshold was set on $held_out, and on copies of it by telephone, as MP3, in a room and under noise. For other audio, check it with evaluate-decisions"
  fi
  # deploy.mdl takes embeddings as the network gives them.
  if [[ $scales_embeddings == true ]]; then
    embeddings+=-as-is
    step "$chosen/extract-$set-as-is" --as=extraction "--out=$embeddings/" -- nnet-extract-xvector "$threads" "$channel" "${extract_options[@]}" \
      --normalize-length=false $(segments "$set_dir") "$chosen_model" "scp:$set_dir/wav.scp" "ark,scp,abs:$embeddings/xvector.ark,$embeddings/xvector.scp"
  fi
  step "$1/report" "--out=$1/report/" -- "$utils/steps/report.sh" "$threads" "$title" "$notes"$'\n'"$remarks" "$1/deploy.mdl" "$held_out" \
    "$embeddings/xvector.ark" "$set_dir" "$durations" "${lists[@]}" -- "${scores[@]}"
  [[ $dry_run == true || ${step_options[0]} == --earlier ]] || { cat "$1/report/RESULTS" >&2 && say "the report is $work/$1/report/index.html"; }
  scores=() remarks=''
}
