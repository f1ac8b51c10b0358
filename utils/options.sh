# shellcheck shell=bash
# A recipe's command line, and the settings that a work directory remembers.
# shellcheck disable=SC2034,SC2154  # The files that utils/recipe.sh joins share their variables.

usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$recipe/run.sh"
  cat <<END

Usage: $0 [options]
  --corpus DIR     where the corpus is
  --stage N        first stage (default 0); an earlier one runs too if its output is missing or stale
  --stop-stage N   last stage
  --work-dir DIR   holds data/, exp/ and RESULTS (default: the recipe's directory)
  --exp NAME       experiment, kept in exp/NAME beside others on the same data
  --config FILE    settings; see conf/ and docs/recipes.md
  --nj N           threads (default: all cores)
  --force          redo finished work from --stage on; a trained model is set aside
The work directory remembers --corpus, --exp, --config and --nj.

Stages: 0 data directories, 1 durations and voice activity, 2 examples, 3 training, 4 embeddings, 5 scores
END
}

wrong_usage() {
  say "ERROR: $*. --help lists the options"
  exit 2
}

parse_options() {
  local name
  local -A given=([stage]=0 [stop-stage]='' [corpus]='' [work-dir]=$recipe [exp]='' [config]='' [nj]='')
  force=false
  while (($# > 0)); do
    [[ $1 == --*=* ]] && set -- "${1%%=*}" "${1#*=}" "${@:2}"
    name=${1#--}
    name=${name//_/-}
    if [[ $1 == -h || $1 == --help ]]; then
      usage
      exit 0
    elif [[ $1 == --force ]]; then
      force=true
      [[ ${2-} == true || ${2-} == false ]] && force=$2 && shift
    elif [[ $1 == --?* && -n ${given[$name]+known} ]]; then
      [[ -n ${2-} && $2 != --* ]] || wrong_usage "$1 needs a value"
      [[ $2 != *$'\n'* ]] || wrong_usage "the value of $1 has a line break"
      given[$name]=$2
      shift
    else
      wrong_usage "unknown option \"$1\""
    fi
    shift
  done
  for name in stage stop-stage nj; do
    [[ ${given[$name]} =~ ^(0|[1-9][0-9]{0,3})?$ ]] || wrong_usage "--$name must be a whole number, not \"${given[$name]}\""
  done
  first_stage=${given[stage]} exp=${given[exp]} nj=${given[nj]} work=${given[work-dir]}
  corpus=${given[corpus]} config_file=${given[config]}
  stop_stage=${given[stop-stage]:-$((first_stage > 6 ? first_stage : 6))}
  check_options
}

check_options() {
  ((first_stage <= last_stage)) || wrong_usage "there is no stage $first_stage: the last is $last_stage"
  ((first_stage <= stop_stage)) || wrong_usage "--stop-stage $stop_stage is before --stage $first_stage"
  [[ $nj != 0 ]] || wrong_usage "--nj must be at least 1"
  [[ $exp =~ ^([[:alnum:]][[:alnum:]._+-]*)?$ && $exp != *.old-* ]] ||
    wrong_usage "--exp takes a name of letters, digits and ._+- without \".old-\", not \"$exp\""
  if [[ -n $corpus ]]; then
    [[ -d $corpus ]] || fail "--corpus $corpus is not a directory"
    corpus=$(realpath -- "$corpus")
    "$recipe/local/prepare.sh" --check "$corpus"
  fi
  if [[ -n $config_file ]]; then
    [[ -e $config_file || ! -e $recipe/$config_file ]] || config_file=$recipe/$config_file
    [[ -f $config_file ]] || fail "--config $config_file is not a file"
    config_file=$(realpath -- "$config_file")
  fi
  work=$(realpath -m -- "$work")
}

recall() { [[ ! -f $state/$1 ]] || cat "$state/$1"; }

remember() { [[ -z $2 || $2 == "$(recall "$1")" ]] || save "$state/$1" printf '%s\n' "$2"; }

# Runs on the stand-in have a memory of their own, so a real corpus inherits nothing from them.
recall_options() {
  corpus=${corpus:-$(recall corpus)}
  if [[ -n $corpus ]]; then memory=real; else memory=stand-in; fi
  last_exp=$(recall "$memory.exp")
  exp=${exp:-${last_exp:-${memory/real/default}}}
  config_file=${config_file:-$(recall "$memory.$exp.config")}
  nj=${nj:-$(recall "$memory.nj")}
}

remember_options() {
  remember corpus "$corpus"
  remember "$memory.exp" "$exp"
  remember "$memory.$exp.config" "$config_file"
  remember "$memory.nj" "$nj"
}
