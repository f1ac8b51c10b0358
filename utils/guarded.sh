# shellcheck shell=bash
# Runs a command so that nothing of it outlives this script.

guard=$(realpath "$(dirname "${BASH_SOURCE[0]}")/guard.sh")

# stop_job SIGNAL: lets the running job save its work, then dies of the signal. A second one ends both at once.
stop_job() {
  trap - TERM INT
  kill -TERM -- "-$guarded" 2>/dev/null && { wait "$guarded" || true; }
  kill "-$1" $$
}

run_guarded() {
  local lifeline guarded status=0
  exec {lifeline}> >(exec setsid "$guard" "$@")
  guarded=$!
  trap 'stop_job TERM' TERM
  trap 'stop_job INT' INT
  wait "$guarded" || status=$?
  trap - TERM INT
  exec {lifeline}>&-
  return "$status"
}
