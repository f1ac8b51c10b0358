#!/usr/bin/env bash
# Extracts embeddings for each position, epoch and data directory, to <exp-dir>/<position>_epoch_<n>/<data>/xvector.scp.
# What is done is skipped, and a killed run goes on where it stopped.
#
# Usage: extract_epochs.sh [options] <exp-dir> <data-dir>... [-- option of nnet-extract-xvector...]
#  e.g.: extract_epochs.sh --positions far,near --epochs 10,20,final --wait 3600 exp/default data/test
#   --positions LIST   as nnet-info names them (default: the model's own)
#   --epochs LIST      N for epoch-N.mdl, or a name such as best for best.mdl (default: final)
#   --nj N             jobs, on a thread each (default: all cores)
#   --wait SECONDS     follow a running training, and wait this long for each model (default: 0)
utils=$(dirname "$(realpath "$0")")/..
source "$utils/common.sh"
declare -A option=([positions]='' [epochs]=final [nj]=$(nproc) [wait]=0)
declare -A form=([positions]='[[:alnum:]._, -]+' [epochs]='[[:alnum:]][[:alnum:]._, -]*' [nj]='[1-9][0-9]{0,3}' [wait]='0|[1-9][0-9]{0,8}')
paths=() flags=()
while (($# > 0)); do
  [[ $1 == --?*=* ]] && set -- "${1%%=*}" "${1#*=}" "${@:2}"
  case $1 in
    -h | --help) header_of "$0" && exit ;;
    --) flags=("${@:2}") && break ;;
    --positions | --epochs | --nj | --wait)
      [[ ${2-} =~ ^(${form[${1#--}]})$ ]] || wrong_usage "$1 cannot be \"${2-}\""
      option[${1#--}]=$2 && shift
      ;;
    -*) wrong_usage "unknown option \"$1\"" ;;
    *) paths+=("$1") ;;
  esac
  shift
done
((${#paths[@]} >= 2)) || wrong_usage "give an experiment and at least one data directory"
[[ ! " ${flags[*]//_/-}" =~ \ (--(position|segments|bad-list|utt2spk|speaker-vectors|config))= ]] || wrong_usage "${BASH_REMATCH[1]} cannot be given to every job"
command -v nnet-extract-xvector >/dev/null || fail "the tools are not on PATH. Source a recipe's path.sh"
nnet-extract-xvector "${flags[@]}" --version >/dev/null
for data in "${paths[@]:1}"; do [[ -f $data/utt2spk ]] || fail "$data is not a data directory: it has no utt2spk"; done
mapfile -t sets < <(realpath -s -- "${paths[@]:1}")
twice=$(printf '%s\n' "${sets[@]##*/}" | sort | uniq -d)
[[ -z $twice ]] || wrong_usage "two data directories are called $twice, and would share an output"
exp=$(realpath -m -- "${paths[0]}")
[[ -d $exp || ${option[wait]} != 0 ]] || fail "there is no experiment ${paths[0]}"
IFS=', ' read -ra positions <<<"${option[positions]}"
mapfile -t epochs < <(tr -s ', ' '\n' <<<"${option[epochs]}" | sed -E '/^$/d; s/^0+([0-9]+)$/\1/')

file_of() { if [[ $1 == +([0-9]) ]]; then echo "epoch-$1.mdl"; else echo "$1.mdl"; fi; }

# hold FILE: training removes its older models, perhaps before their turn here, so <exp-dir>/.extracted keeps a link to each.
hold() {
  [[ ! -f $exp/$1 || $exp/$1 -ef $exp/.extracted/$1 ]] || { mkdir -p "$exp/.extracted" && { ln -fL "$exp/$1" "$exp/.extracted" || cp -u "$exp/$1" "$exp/.extracted"; }; }
}
while kill -0 $$; do
  for epoch in "${epochs[@]}"; do hold "epoch-$epoch.mdl" || :; done && sleep 0.2
done &>/dev/null &

for epoch in "${epochs[@]}"; do
  file=$(file_of "$epoch") deadline=$((SECONDS + option[wait])) model=$exp/.extracted/$file said=''
  # Looked for first, so that a model that is written in between is not taken for removed.
  until newest=$(printf '%s\n' "$exp"/epoch-*.mdl | sed -nE 's/.*epoch-([0-9]+)[.0-9]*mdl$/\1/p' | sort -n | tail -n 1) && hold "$file" 2>/dev/null && [[ -f $model ]]; do
    [[ $epoch != +([0-9]) ]] || ((${newest:-0} <= epoch)) || break
    ((SECONDS < deadline)) || fail "there is no $exp/$file after ${option[wait]} s. If training is under way, raise --wait"
    [[ -n $said ]] || say "${said:=waiting for $exp/$file}"
    sleep 0.2
  done
  [[ -f $model ]] || fail "training has removed $exp/$file, or never kept it. See --keep-last of nnet-train"
  ((${#positions[@]} > 0)) || positions=("$(nnet-info --json "$model" | sed -E 's/.*"default_position":"([^"]*)".*/\1/')")
  for position in "${positions[@]}"; do
    for data in "${sets[@]}"; do
      name=${position}_epoch_$epoch.${data##*/} dir=$exp/${position}_epoch_$epoch/${data##*/} input=("scp:$data/feats.scp")
      [[ ! -f $data/wav.scp ]] || input=("scp:$data/wav.scp")
      [[ ! -f $data/wav.scp || ! -f $data/segments ]] || input+=("--segments=$data/segments")
      run-step "--work-dir=$exp" "--parent=$$" "--out=$dir/" --launcher={"$utils/run_parts.sh","run_local.sh --max-jobs-run ${option[nj]}","$exp/$name","${option[nj]}"} \
        "$name" -- nnet-extract-xvector "--position=$position" "${flags[@]}" "$model" "${input[@]}" "ark,scp,abs:$dir/xvector.ark,$dir/xvector.scp"
    done
  done
done
