# shellcheck shell=bash
# A recipe's command line, and the settings that a work directory remembers.
# shellcheck disable=SC2034,SC2154  # The files that utils/recipe.sh joins share their variables.

stages=012345678
# Further options of one recipe. Their values are in `own_values`, and each experiment remembers them.
own_options=()

usage() {
  header_of "$recipe/run.sh"
  cat <<END

Usage: $0 [options]
  --corpus DIR     where the corpus is
  --stage N        first stage (default 0); an earlier one runs too if its output is missing or stale
  --stop-stage N   last stage (default 6, or --stage if that is higher)
  --work-dir DIR   holds data/, exp/ and RESULTS (default: the recipe's directory)
  --exp NAME       experiment, kept in exp/NAME beside others on the same data
  --config FILE    settings; see conf/ and docs/recipes.md
  --model MODEL    a trained model to fine-tune, in place of fresh weights: ours, or one that nnet-import reads
  --musan DIR      MUSAN, for noise, music and babble in training
  --rirs DIR       RIRS_NOISES, for reverberation in training
  --nj N           threads, or with a launcher jobs (default: all cores)
  --cmd LAUNCHER   runs the heavy work as jobs, as in "run_slurm.sh --mem 4G" (default: that of cmd.sh)
  --num-ranks N    processes that share training, such as one for each GPU (default 1)
  --hostfile FILE  Open MPI's list of the hosts for them
  --threads-per-rank N   (default: a share of --nj or of a host; with a launcher, at most 4)
  --allow-pipes false    refuse commands in wav.scp, as for a stranger's lists
  --force          redo finished work from --stage on; a trained model is set aside
The work directory remembers all but the stages and --force. "none" takes back --config, --model, --musan, --rirs,
--cmd, --hostfile or --threads-per-rank.

Stages: 0 data directories, 1 durations and voice activity, 2 examples, 3 training, 4 embeddings, 5 scores,
6 other back ends, deploy.mdl and a report, 7 large-margin fine-tuning, 8 export to ONNX
END
}

parse_options() {
  local name
  local -A given=([stage]=0 [stop-stage]='' [corpus]='' [work-dir]=$recipe [exp]='' [config]='' [nj]=''
    [model]='' [musan]='' [rirs]='' [cmd]='' [num-ranks]='' [hostfile]='' [threads-per-rank]='' [allow-pipes]='')
  for name in "${own_options[@]}"; do given[$name]=''; done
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
  declare -gA launching=() own_values=()
  for name in "${own_options[@]}"; do own_values[$name]=${given[$name]}; done
  for name in cmd num-ranks hostfile threads-per-rank; do launching[$name]=${given[$name]}; done
  first_stage=${given[stage]} exp=${given[exp]} nj=${given[nj]} work=${given[work-dir]}
  corpus=${given[corpus]} config_file=${given[config]} given_model=${given[model]} allow_pipes=${given[allow-pipes]}
  declare -gA sounds=([musan]=${given[musan]} [rirs]=${given[rirs]})
  stop_stage=${given[stop-stage]:-$((first_stage > 6 ? first_stage : 6))}
  check_options
}

check_options() {
  command -v nnet-train >/dev/null || fail "the tools are not built. Run make in $TIMBRE_ROOT"
  [[ $first_stage == ["$stages"] ]] || wrong_usage "there is no stage $first_stage"
  ((first_stage <= stop_stage)) || wrong_usage "--stop-stage $stop_stage is before --stage $first_stage"
  [[ $allow_pipes == ?(true|false) ]] || wrong_usage "--allow-pipes must be true or false"
  work=$(realpath -m -- "$work") state=$work/.state
  # Before anything reads the corpus.
  allow_pipes=${allow_pipes:-$(recall allow-pipes)}
  [[ $allow_pipes != false ]] || export TIMBRE_ALLOW_PIPES=false
  [[ $nj != 0 ]] || wrong_usage "--nj must be at least 1"
  [[ ${launching[num-ranks]} =~ ^([1-9][0-9]{0,3})?$ ]] || wrong_usage "--num-ranks must be a whole number from 1"
  [[ ${launching[threads-per-rank]} =~ ^([1-9][0-9]{0,2}|none)?$ ]] || wrong_usage "--threads-per-rank must be a whole number from 1"
  if [[ ${launching[hostfile]:-none} != none ]]; then
    [[ -f ${launching[hostfile]} ]] || fail "--hostfile ${launching[hostfile]} is not a file"
    launching[hostfile]=$(realpath -- "${launching[hostfile]}")
  fi
  [[ $exp =~ ^([[:alnum:]][[:alnum:]._+-]*)?$ && $exp != *.old-* ]] ||
    wrong_usage "--exp takes a name of letters, digits and ._+- without \".old-\", not \"$exp\""
  [[ $exp != *.@(start|large-margin) ]] || wrong_usage "the recipe keeps names that end in .${exp##*.} for itself. Give another --exp"
  if [[ -n $corpus ]]; then
    [[ -e $corpus ]] || fail "--corpus $corpus is not a directory"
    corpus=$(realpath -- "$corpus")
    "$recipe/local/prepare.sh" --check "$corpus"
  fi
  if [[ ${config_file:-none} != none ]] && ! is_remote "$config_file"; then
    [[ -e $config_file || ! -e $recipe/$config_file ]] || config_file=$recipe/$config_file
    [[ -f $config_file ]] || fail "--config $config_file is not a file"
    config_file=$(realpath -- "$config_file")
  fi
  [[ ${given_model:-none} == none ]] || is_remote "$given_model" || given_model=$(realpath -m -- "$given_model")
  check_sounds musan
  check_sounds rirs
}

# Turns a given folder into "checksum path". Training is known by the checksum of the names, so the folder may move.
check_sounds() {
  local dir=${sounds[$1]}
  [[ ${dir:-none} != none ]] || return 0
  [[ -d $dir ]] || fail "--$1 $dir is not a directory"
  dir=$(realpath -- "$dir")
  # The trainer's own check, on a WAV file of two samples.
  printf 'RIFF(\0\0\0WAVEfmt \20\0\0\0\1\0\1\0@\37\0\0\200>\0\0\2\0\20\0data\4\0\0\0abcd' |
    augment-wav --verbose=-1 "--$1=$dir" - /dev/null || fail "correct --$1"
  sounds[$1]="$(find -L "$dir" -type f ! -name '.*' -printf '%P\n' | sort | sha256sum | cut -c1-16) $dir"
}

recall() { [[ ! -f $state/$1 ]] || cat "$state/$1"; }

remember() { [[ -z $2 || $2 == "$(recall "$1")" ]] || save "$state/$1" printf '%s\n' "$2"; }

# Runs on the stand-in have a memory of their own, so a real corpus inherits nothing from them.
recall_options() {
  local name
  corpus=${corpus:-$(recall corpus)}
  if [[ -n $corpus ]]; then memory=real; else memory=stand-in; fi
  last_exp=$(recall "$memory.exp")
  exp=${exp:-${last_exp:-${memory/real/default}}}
  config_file=${config_file:-$(recall "$memory.$exp.config")}
  [[ $config_file != none ]] || config_file=''
  nj=${nj:-$(recall "$memory.nj")}
  for name in "${!launching[@]}"; do : "${launching[$name]:=$(recall "$memory-$name")}"; done
  for name in "${!own_values[@]}"; do : "${own_values[$name]:=$(recall "$memory.$exp.$name")}"; done
  # An experiment keeps its own sounds, and a new one takes those of the last run.
  for name in musan rirs; do
    : "${sounds[$name]:=$(recall "$memory.$exp.$name")}" "${sounds[$name]:=$(recall "$memory.$name")}" "${sounds[$name]:=none}"
  done
  [[ $given_model != "$work/exp/$exp"/* ]] || fail "--model is in exp/$exp, which this run would replace. Give another --exp"
  kept_start_model=exp/$exp.start/start.mdl start_model=${given_model#none}
  [[ -n $given_model || ! -f $work/$kept_start_model ]] || start_model=$work/$kept_start_model
}

remember_options() {
  local name
  remember corpus "$corpus"
  remember allow-pipes "$allow_pipes"
  remember "$memory.exp" "$exp"
  [[ -z $(recall "$memory.$exp.config")$config_file ]] || remember "$memory.$exp.config" "${config_file:-none}"
  remember "$memory.nj" "$nj"
  for name in "${!launching[@]}"; do remember "$memory-$name" "${launching[$name]}"; done
  for name in "${!own_values[@]}"; do remember "$memory.$exp.$name" "${own_values[$name]}"; done
  for name in musan rirs; do
    remember "$memory.$name" "${sounds[$name]}"
    remember "$memory.$exp.$name" "${sounds[$name]}"
  done
  # A copy of --model is its memory, so the original may change or go.
  [[ -z $given_model ]] || keep_start_model "$state/$exp.start.mdl"
}

# keep_start_model TEMPORARY
keep_start_model() {
  if [[ -z $start_model ]]; then
    set_aside "exp/$exp.start"
    return
  fi
  if [[ -f $start_model ]] && grep -qaF '"timbre_model_version"' "$start_model"; then
    cp "$start_model" "$1"
  else
    nnet-import "$start_model" "$1"
  fi
  # An earlier release wrote the same import with other bytes.
  cmp -s "$1" "$kept_start_model" || cmp -s "$1" <(nnet-import "$kept_start_model" - 2>/dev/null) ||
    { set_aside "exp/$exp.start" && mkdir "exp/$exp.start" && mv "$1" "$kept_start_model"; }
  rm -f "$1"
}
