# shellcheck shell=bash
# A recipe's config: "key = value" lines, read as text and never run. docs/recipes.md explains the keys.
# shellcheck disable=SC2034  # The files that utils/recipe.sh joins share their variables.

declare -A conf=(
  [version]=1 [arch]='' [seed]=0 [egs]=auto [skip-bad]=false [min-voiced-frames]=50 [valid-utterances]=0
  [valid-speakers]=0 [average-epochs]=1 [model]=auto [mean-utterances]=5000 [score-on]=test
  [train.num-epochs]=10
)
declare -A conf_choices=(
  [version]=1 [egs]='auto|list|audio|features' [skip-bad]='true|false' [model]='auto|init|best|final'
  [score-on]='test|valid'
)

set_key() {
  local where=$1 key=$2 value=$3
  if [[ $key != @(net|train|extract).?* ]]; then
    [[ -n ${conf[$key]+known} ]] || fail "$where: unknown key \"$key\". The keys are" \
      "$(printf '%s\n' "${!conf[@]}" | grep -vF . | sort | xargs), and those that start with net., train. or extract."
    value=${value,,}
    if [[ -n ${conf_choices[$key]-} ]]; then
      [[ $value =~ ^(${conf_choices[$key]})$ ]] || fail "$where: $key must be ${conf_choices[$key]}, not \"$value\""
    elif [[ $key != arch && ! $value =~ ^(0|[1-9][0-9]{0,8})$ ]]; then
      fail "$where: $key must be a whole number, not \"$value\""
    fi
  fi
  [[ $key != train.@(valid-data|input|seed) && $key != *.@(num-threads|config|help|version) ]] ||
    fail "$where: the recipe sets $key itself. Remove the line"
  conf[$key]=$value
}

# read_config FILE [BASE]: a FILE that names no arch changes BASE, and one that does stands alone.
read_config() {
  local text line key number=0
  local -A seen=()
  text=$(clean_lines "$1")
  if (($# > 1)) && ! grep -qiE '^arch[[:space:]]*=' <<<"$text"; then read_config "$2"; fi
  while IFS= read -r line; do
    number=$((number + 1))
    line=${line%%#*}
    [[ -n $line ]] || continue
    [[ $line =~ ^([[:alnum:]._-]+)[[:space:]]*=[[:space:]]*(.*[^[:space:]])[[:space:]]*$ ]] ||
      fail "$1:$number: \"$line\" is not \"key = value\""
    key=${BASH_REMATCH[1],,}
    key=${key//_/-}
    [[ -z ${seen[$key]-} ]] || fail "$1:$number: $key is also on line ${seen[$key]}. Remove one of them"
    seen[$key]=$number
    set_key "$1:$number" "$key" "${BASH_REMATCH[2]}"
  done <<<"$text"
}

# flags_of GROUP PREFIX: PREFIX, then "name=value", for each key GROUP.name; one a line, sorted.
flags_of() {
  local key
  for key in "${!conf[@]}"; do
    [[ $key != "$1".* ]] || printf '%s\n' "$2${key#*.}=${conf[$key]}"
  done | sort
}

# Turns the config into the tools' flags, and has the tools check them now rather than after hours of earlier stages.
resolve_config() {
  local file=$1 network
  mapfile -t net_flags < <(echo "--arch=${conf[arch]}" && flags_of net --set=)
  mapfile -t train_flags < <(flags_of train --)
  mapfile -t extract_flags < <(flags_of extract --)
  network=$(write-nnet-config "${net_flags[@]}" -) || fail "$file: correct arch or the net. key"
  nnet-train "${train_flags[@]}" --version >/dev/null || fail "$file: correct the train. key"
  nnet-extract-xvector "${extract_flags[@]}" --version >/dev/null || fail "$file: correct the extract. key"
  mapfile -t front_end_flags < <(awk '/^# The front end/ { on = 1 } on && $2 == "=" && $1 != "normalization" {
                                        print "--" $1 "=" $3 }' <<<"$network")
  [[ ${conf[score-on]} == test ]] || ((conf[valid-speakers] > 1)) || fail "$file: score-on = valid needs valid-speakers of 2 or more"
  [[ ${conf[model]} != best ]] || ((conf[valid-speakers] + conf[valid-utterances] > 0)) ||
    fail "$file: model = best needs valid-speakers or valid-utterances"
  ((conf[average-epochs] <= ${conf[train.keep-epochs]:-10} || conf[average-epochs] < 2)) ||
    fail "$file: raise train.keep-epochs to average-epochs"
}
