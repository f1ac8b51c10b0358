# shellcheck shell=bash
# What this recipe changes in utils/recipe.sh.
# shellcheck disable=SC2034,SC2154  # The files that utils/recipe.sh joins share their variables.

key_groups='train|prune|search|baseline'
unset 'conf[arch]' 'conf[model]' 'conf[average-last]' 'conf[average-best]'
conf+=([budget]=3x [method]=prune [baseline]=false)
conf_choices+=([budget]='[0-9]*\.?[0-9]+ *(x|ms)' [method]='prune|search' [baseline]='true|false' [score-on]=test)
stages=0123456
own_options=(budget)

usage() {
  header_of "$recipe/run.sh"
  cat <<END

Usage: $0 --corpus DIR --model MODEL [--budget 3x|2.5ms] [options]
  --corpus DIR     another recipe's work directory, speechocean762, or what egs/custom takes
  --model MODEL    the teacher
  --budget B       how many times as fast the network must be, or its milliseconds for a 4 s utterance (default 3x)
The other options are those of docs/recipes.md.

Stages: 0 data directories, 1 durations and voice activity, 2 examples, 3 the student and its training,
4 int8 and embeddings, 5 the table, 6 export to ONNX
END
}

list_corpus() { "$recipe/local/prepare.sh" --describe "$corpus"; }

resolve_config() {
  local key
  nnet-info --verbose=-1 "$start_model" >/dev/null || fail "correct --model"
  resolve_channel
  [[ ${own_values[budget]:-none} == none ]] || set_key --budget budget "${own_values[budget]}"
  [[ ${conf[budget]} == *[1-9]* ]] || fail "the budget must be above 0"
  [[ -z ${conf[train.teacher]-} ]] || fail "$1: the teacher is --model. Remove train.teacher"
  front_end_flags=("--model=$kept_start_model")
  mapfile -t train_flags < <(flags_of train --)
  mapfile -t prune_flags < <(flags_of prune --)
  mapfile -t search_flags < <(flags_of search -- | sed '/^--include=/d')
  mapfile -t baseline_flags < <(flags_of train -- | sed -E '/^--(num-epochs|(label|embedding|posterior)-weight)=/d' && flags_of baseline --)
  nnet-train "${train_flags[@]}" --version >/dev/null || fail "$1: correct the train. key"
  nnet-train "${baseline_flags[@]}" --version >/dev/null || fail "$1: correct the baseline. key"
  nnet-prune "${prune_flags[@]}" --version >/dev/null || fail "$1: correct the prune. key"
  nnet-search "${search_flags[@]}" --version >/dev/null || fail "$1: correct the search. key"
  [[ ${conf[method]} == search ]] || return 0
  key=${conf[search.include]-}
  [[ -f $key ]] || fail "$1: method = search needs search.include, the file of a space${key:+, and $key is none}"
  ((conf[valid-speakers] > 1)) || fail "$1: method = search needs valid-speakers of 2 or more"
}
