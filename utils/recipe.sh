# shellcheck shell=bash
# What every run.sh uses: its settings, its stages, and steps under run-step. docs/run-step.md explains them.
# shellcheck disable=SC2034,SC2154  # recipe-settings sets variables, and run.sh reads others.
utils=$TIMBRE_ROOT/utils
source "$utils/common.sh"
notes='' help='' data_lock=-1 step_options=() always=()

read_options() { fail "this copy of a recipe is from an earlier Timbre. $TIMBRE_ROOT/CHANGELOG.md says how to go on with its work"; }

# read_settings [OPTION OF recipe-settings]... -- "$@": sets a variable for each option, `conf`, and arrays of tools' options.
read_settings() {
  local text stages
  command -v run-step >/dev/null || fail "the tools are not built. Run make in $TIMBRE_ROOT"
  settings=(recipe-settings "--name=${recipe_name:-${recipe##*/}}" "$recipe" "$@")
  text=$("${settings[@]}")
  eval "$text"
  stages=$(sed -nE 's/^[^#"]*\b(optional_)?stage ([0-9]+)( +"([^"]*)")?.*/  \2  \4/p' "$0")
  [[ -z $help ]] || { header_of "$0" && printf '\n%s\nStages:\n%s\n' "$help" "$stages" && exit; }
  ((first_stage == 0)) || grep -q "^  $first_stage " <<<"$stages" || wrong_usage "there is no stage $first_stage"
  [[ $allow_pipes != false ]] || export TIMBRE_ALLOW_PIPES=false
  corpus_pipes=${TIMBRE_ALLOW_PIPES:-${allow_pipes:-false}} channel=${channel_options[0]}
  read_launchers
  say "the config is $config_files"
}

read_launchers() {
  local file name launcher cores
  cmd='' train_cmd='' extract_cmd='' cores=$(nproc)
  for file in "$recipe/cmd.sh" "$work/cmd.sh"; do
    # One that does not set cmd is Kaldi's.
    [[ ! -f $file || $'\n'$(clean_lines "$file") != *$'\n'?(export )cmd=* ]] || source <(clean_lines "$file")
  done
  [[ -z $given_cmd ]] || cmd=$given_cmd train_cmd='' extract_cmd=''
  : "${train_cmd:=$cmd}" "${extract_cmd:=$cmd}" "${nj:=$cores}"
  for name in "$cmd" "$train_cmd" "$extract_cmd"; do
    read -r launcher _ <<<"$name"
    [[ -z $launcher ]] || PATH=$PATH:$utils command -v "$launcher" >/dev/null ||
      fail "there is no launcher \"$launcher\". Give run_local.sh, run_slurm.sh or an absolute path, in cmd.sh or with --cmd"
  done
  [[ -z $hostfile || -z $train_cmd ]] || fail "the launcher chooses the hosts, so give --hostfile none, or no launcher for training"
  [[ -n $extract_cmd ]] && ((cores < nj)) || cores=$nj
  threads=--num-threads=$cores job_threads=$((cores < 4 ? cores : 4))
  # A GPU needs several cores to feed it, whatever the host that submits the job has.
  if [[ $train_cmd =~ --num[-_]threads[=\ ]+([0-9]+) ]]; then
    : "${threads_per_rank:=${BASH_REMATCH[1]}}"
  elif [[ $train_cmd =~ --gpu[=\ ]+[1-9] ]]; then
    [[ $train_cmd == *run_local.sh* ]] || : "${threads_per_rank:=8}"
  elif [[ -n $train_cmd ]]; then
    : "${threads_per_rank:=$job_threads}"
  fi
  [[ -n $hostfile ]] || : "${threads_per_rank:=$((cores > num_ranks ? cores / num_ranks : 1))}"
}

# Checks the corpus, enters the work directory, and locks it: experiments read data/ together, and one alone writes it.
start_recipe() {
  [[ $corpus_is_given == false ]] || TIMBRE_ALLOW_PIPES=$corpus_pipes "$recipe/local/prepare.sh" --check "$corpus"
  if [[ $dry_run == true ]]; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    always=(--dry-run "--pending=$scratch/pending")
    printf '# In %q, after: source %q\n' "$work" "$recipe/path.sh"
    cd "$work" 2>/dev/null || cd "$scratch"
    [[ -z $model_to_copy ]] || { echo "$start_model" >"$scratch/pending" && echo "mkdir -p $exp.start; nnet-import ${model_to_copy@Q} $start_model"; }
    return
  fi
  mkdir -p "$work"/{.state,data,exp} || fail "cannot write in $work. Give --work-dir, or take a copy of the recipe with copy-recipe"
  exec {exp_lock}>"$work/.state/${exp/\//.}.lock" {data_lock}>>"$work/.state/data.lock"
  flock --wait 3 "$exp_lock" || fail "another run is writing $work/$exp. Wait for it, or give another --exp"
  flock --shared --wait 3 "$data_lock" || fail "another run is writing $work/data. Wait for it, or give another --work-dir"
  "${settings[0]}" --remember "${settings[@]:1}"
  cd "$work" || exit
  [[ -z $hostfile ]] || save ".state/${exp#exp/}.hosts" clean_lines "$hostfile"
  trap gather_results EXIT
}

# stage N TITLE: whether the run gets that far. The steps of a stage before --stage run only if they are missing or stale.
stage() {
  (($1 <= ${stop_stage:-$1})) || return 1
  step_options=(--earlier)
  (($1 < first_stage)) || { step_options=("--force=$force") && say "stage $1: ${2-}"; }
}

# optional_stage N TITLE [PATH]: one that only --stage or --stop-stage starts. Later stages keep it up to date if PATH is there.
optional_stage() {
  (($1 >= first_stage)) || [[ -e ${3-} ]] || { say "leaving out stage $1. --stage $1 runs it" && return 1; }
  { (($1 <= first_stage)) || [[ -n $stop_stage ]]; } && stage "$@"
}

# step NAME [--as=job|array|shards|extraction|training] [OPTION OF run-step]... -- COMMAND...
# A name under exp/ is an experiment's own; any other step writes what experiments share. --as goes to a launcher, if there is one.
step() {
  local name=${1#exp/} options=("${always[@]}" "${step_options[@]}" "--parent=$BASHPID") launcher=() kind='' with=$cmd status=0
  name=${name//\//.}
  [[ $1 == exp/* ]] || options+=("--shared-lock=$data_lock")
  while shift && [[ ${1?a step needs -- and a command} != -- ]]; do
    if [[ $1 == --as=* ]]; then kind=${1#*=}; else options+=("$1"); fi
  done
  [[ $kind != extraction ]] || with=$extract_cmd kind=array
  # Options that write a file of their own cannot be given to every job.
  [[ $kind != array || " $*" != *\ --@(utt2spk|speaker-vectors|bad-list)=* ]] || kind=job
  case $kind:$with in
    job:?*) launcher=("$utils/run_jobs.sh" "$with" "$name" 1 1 "$job_threads") && set -- "${@/#--num-threads=*/--num-threads=$job_threads}" ;;
    array:?*) launcher=("$utils/run_parts.sh" "$with" "$name" "$nj") ;;
    shards:?*) launcher=("$utils/run_shards.sh" "$with" "$name" "$nj") ;;
    training:*)
      [[ -z $train_cmd ]] || launcher=("$utils/run_jobs.sh" "$train_cmd" "$name" 1 "$num_ranks" "$threads_per_rank")
      [[ $num_ranks$hostfile == 1 ]] || launcher+=("$utils/run_ranks.sh" "$num_ranks" "${hostfile:+.state/${exp#exp/}.hosts}")
      ;;
  esac
  run-step "${options[@]}" "${launcher[@]/#/--launcher=}" "$name" "$@" &
  # The step may have work to save. A second signal ends it at once.
  trap 'trap - TERM INT; kill $! && wait $! || :; kill -TERM $$' TERM
  trap 'trap - TERM INT; kill $! && wait $! || :; kill -INT $$' INT
  wait $! || status=$?
  trap - TERM INT
  ((status == 0 || status == 3)) || exit "$status"
  return "$status"
}

# install_lists FROM TO: makes the copies that a user may edit.
install_lists() { copy-lists "${always[@]}" "--shared-lock=$data_lock" "--allow-commands=${allow_pipes:-false}" "$@"; }

# add_note TEXT: something that a reader of this experiment's results must know.
add_note() { say "NOTE: $1" && notes+=${notes:+$'\n'}$1; }

# Writes RESULTS: those of the experiments whose step "score" is up to date, with this one last.
gather_results() {
  local dir results=.state/RESULTS.${exp#exp/}
  for dir in $(printf '%s\n' exp/* | grep -vxF "-e$exp"{.start,,.large-margin} || :) "$exp"{.start,,.large-margin}; do
    [[ ! -f $dir/RESULTS ]] || ! run-step --check "${dir#exp/}.score" || tail -n +2 "$dir/RESULTS"
  done >"$results"
  # One that a user wrote or edited is kept.
  [[ ! -f RESULTS ]] || cmp -s RESULTS .state/RESULTS || mv --backup=numbered RESULTS RESULTS.old
  if [[ -s $results ]]; then { echo "# ${title-}" && cat "$results"; } | tee .state/RESULTS >RESULTS; else rm -f RESULTS; fi
}

show_results() { [[ $dry_run == true || ${step_options[0]} == --earlier ]] || { gather_results && cat RESULTS; }; }
