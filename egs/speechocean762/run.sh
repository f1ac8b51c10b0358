#!/usr/bin/env bash
# Trains a small ResNet on speechocean762, an open corpus of read English, and scores all pairs of test utterances.
# shellcheck disable=SC2046,SC2154  # segments gives one word or none, and read_settings sets variables.
recipe=$(cd "$(dirname "$(realpath "$0")")" && pwd)
source "$recipe/path.sh"
source "$TIMBRE_ROOT/utils/training.sh"
read_settings "--keys=$utils/training.keys" --defaults=conf/resnet-small.conf --defaults-with-model=conf/fine-tune.conf -- "$@"
[[ -n $corpus ]] || wrong_usage "give --corpus DIR; $recipe/README.md says where to get the corpus"
title="speechocean762 in $corpus"
start_recipe

if stage 0 "Data directories and trials"; then
  TIMBRE_ALLOW_PIPES=$corpus_pipes step corpus "--in=$corpus" "--in=$recipe/local" --out=data/prepared/ -- \
    "$recipe/local/prepare.sh" "$corpus" data/prepared
  install_lists data/prepared data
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

if stage 3 "Train the network"; then
  if [[ -n $start_model ]]; then
    step "$exp/init" "--out=$exp/init.mdl" -- cp "$start_model" "$exp/init.mdl"
  else
    step "$exp/config" "--out=$exp/nnet.config" -- write-nnet-config "${net_options[@]}" "$exp/nnet.config"
    step "$exp/init" "--out=$exp/init.mdl" -- nnet-init "--seed=${conf[seed]}" "$exp/nnet.config" "$exp/init.mdl"
  fi
  train_step "$exp" -- nnet-train "${run_options[@]}" "${train_options[@]}" "$exp/init.mdl" "$egs/train" "$exp"

  model=$exp/${conf[model]/auto/final}.mdl kept=--last=${conf[average-last]}
  ((conf[average-best] == 0)) || kept=--best=${conf[average-best]}
  if [[ ${conf[model]} == auto && $kept != --last=[01] ]]; then
    model=$exp/average.mdl
    step "$exp/average" "--out=$model" -- nnet-average "$kept" "$exp" "$model"
  fi
fi

# Stages 4 to 6 each serve this experiment's model, the one that it started from, and that of stage 7.
if stage 4 "Extract embeddings"; then
  find_trials test
  extract() {
    local dir=$1 model=$2 out=$1/xvectors
    step "$dir/extract-$set" --as=extraction "--out=$out/$set/" -- nnet-extract-xvector "$threads" "$channel" "${extract_options[@]}" \
      $(segments "$set_dir") "$model" "scp:$set_dir/wav.scp" "ark,scp,abs:$out/$set/xvector.ark,$out/$set/xvector.scp"
    ((conf[mean-utterances] > 0)) || return 0
    step "$dir/sample" "--out=$out/sample/" -- subset-data-dir "--spread=${conf[mean-utterances]}" data/egs/train "$out/sample"
    step "$dir/extract-train" --as=extraction "--out=$out/train/" -- nnet-extract-xvector "$threads" "$channel" "${extract_options[@]}" \
      $(segments "$out/sample") "$model" "scp:$out/sample/wav.scp" "ark,scp,abs:$out/train/xvector.ark,$out/train/xvector.scp"
  }
  [[ -z $start_model ]] || extract "$exp.start" "$start_model"
  extract "$exp" "$model"
fi

if stage 5 "Score by cosine"; then
  score() {
    local dir=$1 vectors=ark:$1/xvectors/$set/xvector.ark mean=''
    ((conf[mean-utterances] == 0)) || mean=$dir/scores/mean.vec
    [[ -z $mean ]] || step "$dir/mean" "--out=$mean" -- mean-vector "ark:$dir/xvectors/train/xvector.ark" "$mean"
    for trials in "${lists[@]}"; do
      list=${trials##*/}
      step "$dir/cosine-$list" "--out=$dir/scores/$list" -- score-cosine "--mean=$mean" "$trials" "$vectors" "$vectors" "$dir/scores/$list"
      step "$dir/metrics-$list" "--stdout=$dir/metrics/$list" -- compute-metrics "$trials" "$dir/scores/$list"
    done
    write_results "$@"
  }
  note_known_speakers
  [[ -z $start_model ]] || score "$exp.start" "$start_model" "the starting model, before fine-tuning"
  score "$exp" "$model" "$notes"
  show_results
fi

if stage 6 "Other back ends, deploy.mdl and the report"; then
  compare() {
    local dir=$1 out=$1/backend train=$1/xvectors/train/xvector vectors=ark:$1/xvectors/$set/xvector.ark mean=--mean=$1/scores/mean.vec
    [[ $dir != "$exp.start" ]] || score_each "$dir" unadapted "$vectors" score-cosine
    ((conf[mean-utterances] > 0)) || { score_each "$dir" cosine "$vectors" score-cosine && return; }
    score_each "$dir" cosine "$vectors" score-cosine "$mean"
    step "$dir/speakers" "--out=$out/data/" -- subset-data-dir "--utt-list=$train.scp" "$dir/xvectors/sample" "$out/data"
    score_each "$dir" as-norm "$vectors" score-cosine "$mean" "--cohort=ark:$train.ark" "--cohort-spk2utt=$out/data/spk2utt" \
      "--cohort-top=$(cohort_top "$out/data/spk2utt")"
    try "$dir/plda-train-input" -- transform-vectors "$mean" --length=root-of-dim "ark:$train.ark" "ark:$out/train.ark" || return 0
    try "$dir/plda-test-input" -- transform-vectors "$mean" --length=root-of-dim "$vectors" "ark:$out/test.ark" || return 0
    try "$dir/plda" "--out=$out/plda" -- train-plda "$threads" "$out/data/spk2utt" "ark:$out/train.ark" "$out/plda" || return 0
    score_each "$dir" plda "ark:$out/test.ark" score-plda "$out/plda"
  }
  deploy() {
    compare "$1"
    choose_network "$1" "$2"
    try "$1/deploy.mdl" --as=job "--out=$1/deploy.mdl" -- nnet-deploy "$threads" "$channel" "${deploy_options[@]}" "${deployed[@]}" "$1/deploy.mdl" || :
    write_report "$1"
  }
  [[ -z $start_model ]] || compare "$exp.start"
  deploy "$exp" "$model"
fi

tuned=$exp.large-margin
if optional_stage 7 "Fine-tune with a large margin" "$tuned"; then
  step "$tuned/init" "--out=$tuned/init.mdl" -- cp "$model" "$tuned/init.mdl"
  train_step "$tuned" -- nnet-train "${run_options[@]}" "${large_margin_options[@]}" "$tuned/init.mdl" "$egs/train" "$tuned"
  extract "$tuned" "$tuned/final.mdl"
  score "$tuned" "$tuned/final.mdl" "$notes" "--in=$model"
  deploy "$tuned" "$tuned/final.mdl"
  show_results
fi

if optional_stage 8 "Export to ONNX"; then
  position=--position=${conf[extract.position]-}
  step "$exp/export" "--out=$exp/model.onnx" -- nnet-export-onnx "$position" "$model" "$exp/model.onnx"
  [[ ! -d $tuned ]] || step "$tuned/export" "--out=$tuned/model.onnx" -- nnet-export-onnx "$position" "$tuned/final.mdl" "$tuned/model.onnx"
fi
