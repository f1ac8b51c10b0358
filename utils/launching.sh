# shellcheck shell=bash
# Where a recipe's work runs: cmd.sh, and the options for ranks.
# shellcheck disable=SC2154  # The files that utils/recipe.sh joins share their variables.

# Checks the launchers and the host file, and tells the steps of them.
resolve_launching() {
  local cmd='' train_cmd='' extract_cmd='' file name launcher cores
  for file in "$recipe/cmd.sh" "$work/cmd.sh"; do
    # One that does not set cmd is Kaldi's.
    [[ -f $file && $'\n'$(clean_lines "$file") == *$'\n'?(export )cmd=* ]] || continue
    # shellcheck disable=SC1090  # The user's.
    source <(clean_lines "$file")
  done
  [[ ${launching[cmd]:-none} == none ]] || cmd=${launching[cmd]} train_cmd='' extract_cmd=''
  export TIMBRE_CMD=$cmd TIMBRE_TRAIN_CMD=${train_cmd:-$cmd} TIMBRE_EXTRACT_CMD=${extract_cmd:-$cmd}
  for name in "$TIMBRE_CMD" "$TIMBRE_TRAIN_CMD" "$TIMBRE_EXTRACT_CMD"; do
    read -r launcher _ <<<"$name"
    [[ -z $launcher ]] || PATH=$PATH:$TIMBRE_ROOT/utils command -v "$launcher" >/dev/null ||
      fail "there is no launcher \"$launcher\". Give run_local.sh, run_slurm.sh or an absolute path, in cmd.sh or with --cmd"
  done

  cores=$(nproc)
  export TIMBRE_JOBS=${nj:-$cores} TIMBRE_NJ=${nj:-$cores} TIMBRE_RANKS=${launching[num-ranks]:-1} TIMBRE_HOSTS=''
  [[ -z $TIMBRE_CMD$TIMBRE_EXTRACT_CMD ]] || TIMBRE_NJ=$((TIMBRE_NJ < cores ? TIMBRE_NJ : cores))
  export TIMBRE_JOB_THREADS=$((TIMBRE_NJ < 4 ? TIMBRE_NJ : 4)) TIMBRE_RANK_THREADS=${launching[threads-per-rank]#none}
  if [[ ${launching[hostfile]:-none} != none ]]; then
    [[ -z $TIMBRE_TRAIN_CMD ]] || fail "the launcher chooses the hosts, so give --hostfile none, or no launcher for training"
    TIMBRE_HOSTS=$state/$exp.hosts
    save "$TIMBRE_HOSTS" clean_lines "${launching[hostfile]}"
  elif [[ -n $TIMBRE_TRAIN_CMD ]]; then
    : "${TIMBRE_RANK_THREADS:=$TIMBRE_JOB_THREADS}"
  else
    : "${TIMBRE_RANK_THREADS:=$((TIMBRE_NJ > TIMBRE_RANKS ? TIMBRE_NJ / TIMBRE_RANKS : 1))}"
  fi
}
