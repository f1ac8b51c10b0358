#!/usr/bin/env bash
# Makes a trained model smaller and faster, to a budget: prunes it or searches for a network, distils the model into
# that, quantises and exports it, and tabulates size, speed and EER. README.md says more.
recipe=$(cd "$(dirname "$(realpath "$0")")" && pwd)
source "$recipe/path.sh"
source "$TIMBRE_ROOT/utils/recipe.sh"
source "$recipe/local/frame.sh"
source "$recipe/local/stages.sh"
read_options "$@"
[[ -n $corpus ]] || wrong_usage "give --corpus, such as the work directory in which the model was trained"
[[ -n $start_model ]] || wrong_usage "give --model, such as the final.mdl of another recipe"
title="Compression on $corpus"
start_recipe "$recipe/conf/default.conf"
check_baseline

begin_stage 0
prepare_corpus "test-speakers=${conf[test-speakers]}"
[[ ! -s data/prepared/.caveat ]] || add_note "$(<data/prepared/.caveat)"

begin_stage 1
analyze_audio

begin_stage 2
make_egs

begin_stage 3
measure_budget
if [[ ${conf[method]} == prune ]]; then prune_teacher; else search_student; fi
distil_student
[[ ${conf[baseline]} == false ]] || train_baseline

begin_stage 4
extract_all

begin_stage 5
tabulate

begin_stage 6
export_model "$exp" "$model"
