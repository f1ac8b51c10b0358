#!/usr/bin/env bash
# Makes a trained model smaller and faster, to a budget: prunes it or searches for a network, distils the model into
# that, quantises and exports it, and tabulates size, speed and EER. README.md says more.
# shellcheck disable=SC2046,SC2154  # segments gives one word or none, and read_settings sets variables.
recipe=$(cd "$(dirname "$(realpath "$0")")" && pwd)
source "$recipe/path.sh"
source "$TIMBRE_ROOT/utils/training.sh"
read_settings "--keys=$utils/data.keys" --keys=conf/keys --key-option=budget --defaults=conf/default.conf -- "$@"
[[ -n $corpus ]] || wrong_usage "give --corpus, such as the work directory in which the model was trained"
[[ -n $start_model ]] || wrong_usage "give --model, such as the final.mdl of another recipe"
[[ ${conf[budget]} == *[1-9]* ]] || fail "the budget must be above 0"
[[ -z ${conf[train.teacher]-} ]] || fail "the teacher is --model. Remove train.teacher"
if [[ ${conf[method]} == search ]]; then
  [[ -f ${conf[search.include]-} ]] || fail "method = search needs search.include, the file of a space"
  ((conf[valid-speakers] > 1)) || fail "method = search needs valid-speakers of 2 or more"
fi
[[ ${conf[baseline]} == false || -n ${conf[baseline.num-epochs]-} || $train_cmd$hostfile$num_ranks == 1 ]] ||
  fail "with a launcher or several ranks, the baseline cannot be timed beforehand. Give baseline.num-epochs"
title="Compression on $corpus" teacher=$start_model plan=$exp.student
start_recipe

if stage 0 "Data directories and trials"; then
  TIMBRE_ALLOW_PIPES=$corpus_pipes step corpus "--in=$corpus" "--in=$recipe/local" --out=data/prepared/ -- \
    "$recipe/local/prepare.sh" "$corpus" data/prepared "test-speakers=${conf[test-speakers]}"
  install_lists data/prepared data
  [[ ! -s data/prepared/.caveat ]] || add_note "$(<data/prepared/.caveat)"
fi

if stage 1 "Durations, voice activity and stored features"; then
  for set in train test; do
    skip_bad=${conf[skip-bad]} dir=data/$set
    [[ $set == train ]] || skip_bad=false
    step "energy-$set" --as=array "--out=$dir/"{energy.ark,utt2dur} -- compute-features "$threads" "$channel" "--skip-bad=$skip_bad" \
      --type=mfcc --num-ceps=1 "--write-utt2dur=ark,t:$dir/utt2dur" $(segments "$dir") "scp:$dir/wav.scp" "ark:$dir/energy.ark"
    step "voiced-$set" "--out=$dir/utt2voiced" -- compute-vad --vad-energy-threshold=5.5 --vad-frames-context=2 --vad-proportion-threshold=0.12 \
      "--write-utt2voiced=ark,t:$dir/utt2voiced" "ark:$dir/energy.ark" "ark,scp,abs:$dir/vad.ark,$dir/vad.scp"
  done
  [[ ${conf[egs]} != features ]] ||
    step features --as=job --out=data/features/ -- compute-features "$threads" "$channel" "--skip-bad=${conf[skip-bad]}" \
      "${front_end_options[@]}" --compress=true --write-config=data/features/feats.conf $(segments data/train) \
      scp:data/train/wav.scp ark,scp,abs:data/features/feats.ark,data/features/feats.scp
fi

if stage 2 "Hold out validation data, and pack the examples"; then
  step egs --in=data/train --out=data/egs/{train,valid,held-out,calibration,test}/ -- \
    split-training-data "${split_options[@]}" --energy=ark:data/train/energy.ark --test=data/test data/train data/egs
  use_egs data/egs
  if needs_shards; then
    for set in train $([[ $has_validation == false ]] || echo valid); do
      step "shards-$set" --as=shards "--out=data/egs/shards/$set/" -- nnet-get-egs "$threads" "$channel" "data/egs/$set" "data/egs/shards/$set"
    done
    use_egs data/egs/shards
  fi
fi

if stage 3 "Find the student, and train it"; then
  # The teacher is timed once, so a run that goes on has the same limit.
  step "$exp/budget" "--out=$plan/budget-ms" -- "$recipe/local/budget.sh" "${conf[budget]}" "$teacher" "$plan/budget-ms"
  limit=(--precision=fp32 "--max-latency-ms=$(cat "$plan/budget-ms" 2>/dev/null || echo BUDGET)")
  if [[ ${conf[method]} == prune ]]; then
    student=$plan/pruned.mdl
    step "$exp/prune" "--out=$student" -- nnet-prune "${limit[@]}" "${prune_options[@]}" "$teacher" "$student"
  else
    student=$exp.search/chosen/init.mdl keys=("${train_options[@]/#--/train.}")
    [[ $egs == */shards ]] || keys+=("train.${channel#--}")
    step "$exp/space" "--out=$plan/"{space,defaults}.conf -- \
      "$recipe/local/write_space.sh" "${conf[search.include]}" "$teacher" "$plan" "${keys[@]}" "${prune_options[@]/#--/prune.}"
    step "$exp/search" "--resume=$exp.search" --ignore=--cmd= "--in=$teacher" "--out=$exp.search/results.csv" -- \
      nnet-search "--cmd=$train_cmd" "--valid-data=$egs/valid" "--seed=${conf[seed]}" "${limit[@]}" "${search_options[@]}" \
      "$plan/space.conf" "$egs/train" "$exp.search"
  fi
  step "$exp/init" "--out=$exp/init.mdl" -- cp "$student" "$exp/init.mdl"
  train_step "$exp" -- nnet-train "${run_options[@]}" "--teacher=$teacher" "${train_options[@]}" "$exp/init.mdl" "$egs/train" "$exp"

  if [[ ${conf[baseline]} == true ]]; then
    step "$exp/fresh" --ignore=--{musan,rirs,noise,egs}= "--out=$plan/"{fresh.mdl,baseline-epochs} -- \
      "$recipe/local/plan_baseline.sh" "$threads" "--egs=$egs" "$exp" "$plan" "--seed=${conf[seed]}" "${baseline_options[@]}"
    step "$exp.scratch/init" "--out=$exp.scratch/init.mdl" -- cp "$plan/fresh.mdl" "$exp.scratch/init.mdl"
    train_step "$exp.scratch" -- nnet-train "${run_options[@]}" "--num-epochs=$(cat "$plan/baseline-epochs" 2>/dev/null || echo EPOCHS)" \
      "${baseline_options[@]}" "$exp.scratch/init.mdl" "$egs/train" "$exp.scratch"
  fi
fi

if stage 4 "Quantise, and extract embeddings"; then
  rows=()
  ((conf[mean-utterances] == 0)) ||
    step "$exp/sample" "--out=$plan/sample/" -- subset-data-dir "--spread=${conf[mean-utterances]}" data/egs/train "$plan/sample"
  # A row of the table, with its embeddings in `dir`.
  add_row() {
    local label=$1 precision=$2 dir=$3 model=$4 data out
    if [[ $precision == int8 ]]; then
      try "$dir/int8.mdl" "--out=$dir/int8.mdl" -- nnet-quantize "$channel" $(segments data/egs/train) "$model" \
        scp:data/egs/train/wav.scp "$dir/int8.mdl" || return 0
      model=$dir/int8.mdl
    fi
    for set in test $( ((conf[mean-utterances] == 0)) || echo train); do
      data=data/test out=$dir/xvectors/$set
      [[ $set == test ]] || data=$plan/sample
      step "$dir/extract-$set" --as=extraction "--out=$out/" -- nnet-extract-xvector "$threads" "$channel" "--precision=$precision" \
        $(segments "$data") "$model" "scp:$data/wav.scp" "ark,scp,abs:$out/xvector.ark,$out/xvector.scp"
    done
    rows+=("$label" "$precision" "$model" "$dir/xvectors")
  }
  add_row teacher fp32 "$exp.start" "$teacher"
  add_row student fp32 "$exp" "$exp/final.mdl"
  [[ ${conf[baseline]} == false ]] || add_row scratch fp32 "$exp.scratch" "$exp.scratch/final.mdl"
  add_row teacher int8 "$exp.teacher-int8" "$teacher"
  add_row student int8 "$exp.int8" "$exp/final.mdl"
fi

if stage 5 "Tabulate size, speed and error rates"; then
  find_trials test
  note_known_speakers
  step "$exp/score" "--stdout=$exp/RESULTS" -- \
    "$recipe/local/tabulate.sh" "$title" "$notes"$'\n'"$remarks" "$exp" "${conf[mean-utterances]}" "${lists[@]}" -- "${rows[@]}"
  show_results
fi

if stage 6 "Export to ONNX"; then
  step "$exp/export" "--out=$exp/model.onnx" -- nnet-export-onnx "$exp/final.mdl" "$exp/model.onnx"
fi
