# shellcheck shell=bash
# How a step hands work to the launcher that cmd.sh names. Steps run in the work directory.

is_our_launcher() { [[ ${1##*/} == run_@(local|slurm).sh ]]; }

job_script() {
  printf 'set -e\ncd %q\nexport PATH=%q TIMBRE_ROOT=%q TIMBRE_NJ=%q\n' "$PWD" "$PATH" "$TIMBRE_ROOT" "$2"
  [[ -z ${TIMBRE_ALLOW_PIPES-} ]] || printf 'export TIMBRE_ALLOW_PIPES=%q\n' "$TIMBRE_ALLOW_PIPES"
  # shellcheck disable=SC2016  # The job expands them.
  printf 'export TIMBRE_JOB=$1\ntrap : TERM\n%s\ntouch %q"$1"\n' "$3" "$1"
}

# fan_out LAUNCHER NAME JOBS RANKS THREADS COMMAND...: runs the command once for each TIMBRE_JOB from 1 to JOBS, with the
# logs log/NAME.N.log. A launcher would let a shell read the command and replace any JOB in it, so it gets only a script's name.
fan_out() {
  local launcher name=log/${2//[^[:alnum:]._+-]/_} jobs=$3 command=("${@:6}") size=(--num-threads $(($4 * $5))) number status=0
  read -ra launcher <<<"$1"
  name=${name//JOB/job}
  if is_our_launcher "${launcher[0]}"; then size=(--num-threads "$5" --num-ranks "$4"); fi
  mkdir -p log
  rm -f "$name".[0-9]*.log "$name".done.*
  save "$name.sh" job_script "$name.done." "$5" "${command[*]@Q}"
  # Kaldi's queue.pl and slurm.pl read this.
  [[ -e path.sh ]] || save path.sh printf 'export PATH=%q\n' "$PATH"
  trap : TERM
  PATH=$PATH:$TIMBRE_ROOT/utils "${launcher[0]}" "${size[@]}" "${launcher[@]:1}" "JOB=1:$jobs" "$name.JOB.log" bash "$name.sh" JOB || status=$?
  trap - TERM
  if ((status != 0)) && is_our_launcher "${launcher[0]}"; then return "$status"; fi
  for ((number = 1; number <= jobs; number++)); do
    [[ ! -f $name.done.$number ]] || continue
    tail -n 15 "$name.$number.log" >&2 || true
    fail "job $number of $jobs failed; its log is $PWD/$name.$number.log"
  done
  rm -f "$name".done.*
  grep -h WARNING "$name".[0-9]*.log >&2 || true
}
