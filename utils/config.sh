# shellcheck shell=bash
# A recipe's config: "key = value" lines, read as text and never run. docs/recipes.md explains the keys.
# shellcheck disable=SC2034,SC2154  # The files that utils/recipe.sh joins share their variables.

declare -A conf=(
  [version]=1 [arch]='' [seed]=0 [egs]=auto [skip-bad]=false [min-voiced-frames]=50 [valid-utterances]=0
  [valid-speakers]=0 [test-speakers]=0 [average-last]=1 [average-best]=0 [model]=auto [mean-utterances]=5000
  [score-on]=test [channel]=first [calibration-speakers]=0
)
declare -A conf_choices=(
  [version]=1 [egs]='auto|list|audio|features' [skip-bad]='true|false' [model]='auto|init|best|final'
  [score-on]='test|valid' [channel]='first|mix|[0-9]' [calibration-speakers]='auto|0|[1-9][0-9]{0,8}'
)

key_groups='net|train|large-margin|extract|deploy'

set_key() {
  local where=$1 key=$2 value=$3
  if [[ ! $key =~ ^($key_groups)\.. ]]; then
    [[ -n ${conf[$key]+known} ]] || fail "$where: unknown key \"$key\". The keys are" \
      "$(printf '%s\n' "${!conf[@]}" | grep -vF . | sort | xargs), and those that start with ${key_groups//|/., }."
    value=${value,,}
    if [[ -n ${conf_choices[$key]-} ]]; then
      [[ $value =~ ^(${conf_choices[$key]})$ ]] || fail "$where: $key must be ${conf_choices[$key]}, not \"$value\""
    elif [[ $key != arch && ! $value =~ ^(0|[1-9][0-9]{0,8})$ ]]; then
      fail "$where: $key must be a whole number, not \"$value\""
    fi
  fi
  [[ $key != *.@(channel|mix-channels) ]] || fail "$where: $key would hold for one stage alone. Use the key channel"
  [[ $key != @(train|large-margin).@(valid-data|join-ranks|input|seed|dry-run|valid-only|reset-optimizer) &&
    $key != *.@(num-threads|segments|config|help|version) ]] ||
    fail "$where: the recipe sets $key itself. Remove the line"
  conf[$key]=$value
}

# beside CONFIG NAME: what NAME stands for when that config mentions it.
beside() {
  if is_remote "$2"; then
    echo "$2"
  elif is_remote "$1"; then
    echo "${1%/*}/$2"
  elif [[ $2 == /* ]]; then
    echo "$2"
  else
    echo "$(dirname -- "$1")/$2"
  fi
}

# config_lines CONFIG [CONFIG THAT INCLUDES IT]...: "where", "key" and "value" on a line each, for each key.
# Those of the configs that it includes come first.
config_lines() {
  local file=$1 text line key value number=0 own=''
  local -A seen=()
  (($# <= 16)) || fail "$1 includes itself, or lies more than 16 includes deep"
  ! is_remote "$1" || file=$(fetch-file "$1")
  text=$(clean_lines "$file")
  while IFS= read -r line; do
    number=$((number + 1))
    [[ $line != *=*http?(s)://*'#sha256='* ]] || line=${line/'#sha256='/$'\1'}
    line=${line%%#*}
    line=${line/$'\1'/'#sha256='}
    [[ -n $line ]] || continue
    [[ $line =~ ^([[:alnum:]._-]+)[[:space:]]*=[[:space:]]*(.*[^[:space:]])[[:space:]]*$ ]] ||
      fail "$1:$number: \"$line\" is not \"key = value\""
    key=${BASH_REMATCH[1],,} value=${BASH_REMATCH[2]}
    key=${key//_/-}
    [[ $value != *'|'* ]] || ! is_remote "$1" || fail "$1:$number: a fetched config may not hold a command. Copy it, and read it first"
    value=${value//'{work-dir}'/"$work"}
    [[ $key != ?(net.|search.)include ]] || value=$(beside "$1" "$value")
    if [[ $key == include ]]; then
      is_remote "$value" || [[ -f $value ]] || fail "$1:$number: there is no file $value to include"
      config_lines "$value" "$@"
      continue
    fi
    [[ -z ${seen[$key]-} ]] || fail "$1:$number: $key is also on line ${seen[$key]}. Remove one of them"
    seen[$key]=$number
    own+=$1:$number$'\n'$key$'\n'$value$'\n'
  done <<<"$text"
  printf %s "$own"
}

# read_config FILE [BASE]: a FILE that names no network changes BASE, and one that does stands alone.
read_config() {
  local lines where key value
  lines=$(config_lines "$1")
  if (($# > 1)) && ! awk 'NR % 3 == 2 && /^(arch|net\.include)$/ { found = 1 } END { exit !found }' <<<"$lines"; then read_config "$2"; fi
  while IFS= read -r where && read -r key && IFS= read -r value; do set_key "$where" "$key" "$value"; done <<<"$lines"
}

# flags_of GROUP PREFIX: PREFIX, then "name=value", for each key GROUP.name; one a line, sorted.
flags_of() {
  local key
  for key in "${!conf[@]}"; do
    [[ $key != "$1".* ]] || printf '%s\n' "$2${key#*.}=${conf[$key]}"
  done | sort
}

# spell_out NETWORK_CONFIG_TEXT: the flags that make it, so that training follows an included file's content.
spell_out() {
  local arch usual=()
  arch=$(awk '$1 == "arch" { print $3 }' <<<"$1")
  [[ $arch != layers ]] || usual=(--set=layer=pool)
  echo "--arch=$arch"
  awk 'FILENAME == ARGV[1] { same[$0]; next }
       $2 == "=" && ($1 == "layer" || !($0 in same)) { sub(/ *#.*/, ""); sub(/ = ?/, "="); print "--set=" $0 }' \
    <(write-nnet-config "--arch=$arch" "${usual[@]}" -) - <<<"$1"
}

resolve_network() {
  local network
  if [[ -n $start_model ]]; then
    nnet-info --verbose=-1 "$start_model" >/dev/null || fail "correct --model"
    [[ -z ${conf[arch]} ]] || say "WARNING: the network is that of --model, so arch and the net. keys of $1 are not used." \
      "Its train. keys are, and they may suit fresh weights only"
    net_flags=("--from=$kept_start_model") front_end_flags=("--model=$kept_start_model")
    return
  fi
  mapfile -t net_flags < <(echo "--arch=${conf[arch]}" && flags_of net --set=)
  network=$(write-nnet-config "${net_flags[@]}" -) || fail "$1: correct arch or the net. key"
  [[ -z ${conf[net.include]-} ]] || mapfile -t net_flags < <(spell_out "$network")
  # Features that were stored without the last two flags stay current.
  mapfile -t front_end_flags < <(awk '/^# The front end/ { on = 1 } on && $2 == "=" && $1 != "normalization" { print "--" $1 "=" $3 }' \
    <<<"$network" | grep -vx -e --full-scale=32768 -e --convention=kaldi)
}

# Stage 7 trains as stage 3 does, but for what its preset sets and what belongs to one schedule.
large_margin_flags() {
  local own='preset|num-epochs|(min-)?chunk-frames|speed-factors|(initial-)?margin|(final-)?learning-rate|decay|cycles'
  own+='|rate-segments|warmup-fraction|initial-step|max-steps|patience|teacher|(label|embedding|posterior)-weight'
  echo "--preset=${conf[train.preset]-},large-margin"
  flags_of train -- | sed -E "/^--($own)=/d"
  flags_of large-margin --
}

check_choices() {
  local held_out=$((conf[valid-speakers] + conf[valid-utterances]))
  [[ ${conf[score-on]} == test ]] || ((conf[valid-speakers] > 1)) || fail "$1: score-on = valid needs valid-speakers of 2 or more"
  ((held_out > 0)) || [[ ${conf[model]} != best && ${conf[average-best]} == 0 ]] ||
    fail "$1: model = best and average-best need valid-speakers or valid-utterances"
  ((conf[average-last] < 2 || conf[average-best] == 0)) || fail "$1: average-best needs average-last = 1"
  ((conf[average-last] < 2 || conf[average-last] <= ${conf[train.keep-last]:-10})) || fail "$1: raise train.keep-last to average-last"
  ((conf[average-best] <= ${conf[train.keep-best]:-0})) || fail "$1: raise train.keep-best to average-best"
}

resolve_channel() {
  case ${conf[channel]} in
    first) channel_flag=--channel=-1 ;;
    mix) channel_flag=--mix-channels=true ;;
    *) channel_flag=--channel=${conf[channel]} ;;
  esac
}

# Turns the config into the tools' flags, and has the tools check them now rather than after hours of earlier stages.
resolve_config() {
  local file=$1
  resolve_network "$file"
  resolve_channel
  mapfile -t train_flags < <(flags_of train --)
  mapfile -t tuning_flags < <(large_margin_flags)
  mapfile -t extract_flags < <(echo "$channel_flag" && flags_of extract --)
  mapfile -t deploy_flags < <(printf '%s\n' "${extract_flags[@]}" |
    sed -E '/^--(normalize-length|detect-speech|window-[a-z-]*|utt2spk|speaker-vectors|bad-list|verbose)=/d' && flags_of deploy --)
  nnet-train "${train_flags[@]}" --version >/dev/null || fail "$file: correct the train. key"
  nnet-train "${tuning_flags[@]}" --version >/dev/null || fail "$file: correct the large-margin. key"
  nnet-extract-xvector "${extract_flags[@]}" --version >/dev/null || fail "$file: correct the extract. key"
  nnet-deploy "${deploy_flags[@]}" --version >/dev/null || fail "$file: correct the deploy. key"
  check_choices "$file"
}
