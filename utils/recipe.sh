# shellcheck shell=bash
# The frame of a recipe. run.sh sets `recipe` to its directory and sources this.
# shellcheck disable=SC2034,SC2154  # The files joined here share their variables.
source "$TIMBRE_ROOT/utils/common.sh"
source "$TIMBRE_ROOT/utils/options.sh"
source "$TIMBRE_ROOT/utils/config.sh"
source "$TIMBRE_ROOT/utils/launching.sh"
source "$TIMBRE_ROOT/utils/step.sh"
source "$TIMBRE_ROOT/utils/stages.sh"
source "$TIMBRE_ROOT/utils/backend_stage.sh"

last_data_stage=2
# Long enough for the programs of a run that was just killed to end.
lock_wait_seconds=3

# Experiments read data/ together; only one run may write it, and only while no other reads it.
lock_data() {
  flock "$1" --wait "$lock_wait_seconds" "$data_lock" && return
  remember "$memory.exp" "$last_exp"
  fail "another run is using $work/data. Wait for it, or give another --work-dir"
}

# Reads the command line and what the work directory remembers. Sets `corpus`, which is empty if there is none.
read_options() {
  parse_options "$@"
  recall_options
}

# start_recipe DEFAULT_CONFIG: checks the config, enters the work directory and locks it.
start_recipe() {
  local earlier name=${recipe_name:-${recipe##*/}}
  is_remote "$config_file" || [[ -f ${config_file:-$1} ]] || fail "$work remembers the config $config_file, which is gone. Give --config FILE, or --config none"
  read_config "${config_file:-$1}" "$1"
  resolve_config "${config_file:-$1}"
  earlier=$(recall recipe)
  [[ ${earlier:-$name} == "$name" ]] || fail "$work belongs to the recipe $earlier. Give another --work-dir"

  mkdir -p "$state"/{steps,installed} "$work/data" "$work/exp" ||
    fail "cannot write in $work. Give --work-dir, or take a copy of the recipe with copy-recipe"
  cd "$work" || exit
  exec {exp_lock}>"$state/exp.$exp.lock" {data_lock}>>"$state/data.lock"
  flock --wait "$lock_wait_seconds" "$exp_lock" || fail "another run is writing $work/exp/$exp. Wait for it, or give another --exp"
  [[ $corpus == "$(recall corpus)" ]] || lock_data --exclusive
  earlier=$(recall work)
  if [[ -n $earlier && $earlier != "$work" ]]; then
    say "this work directory was $earlier; correcting its indexes"
    repoint data/ "$earlier" "$work"
    repoint exp/ "$earlier" "$work"
  fi
  remember work "$work"
  remember recipe "$name"
  [[ $corpus == "$(recall corpus)" ]] || rm -f "$state/corpus-files" RESULTS
  resolve_launching
  remember_options
}

# Ends the run once it is past --stop-stage.
begin_stage() {
  stage=$1
  ((stage <= stop_stage)) || exit 0
  lock_data --shared
}
