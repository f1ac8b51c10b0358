#!/usr/bin/env bash
# Runs one job of a launcher's array, and leaves its exit status in <status-dir>/<number>.
# Usage: run_job.sh <variable> <log> <command> <status-dir> <number>
source "$(dirname "$0")/common.sh"
log=$2 command=$3 status=0
[[ -z $1 ]] || log=${log//"$1"/$5} command=${command//"$1"/$5}

# The command gets the signal too, and may have work to save.
trap : TERM
rm -f -- "$4/$5"
mkdir -p -- "$(dirname -- "$log")"
[[ ${SLURM_RESTART_COUNT:-0} != 0 ]] || : >"$log"
exec >>"$log" 2>&1 </dev/null
echo "# $command"
echo "# Started on $HOSTNAME at $(date)"
bash -o pipefail -c "trap : TERM; $command" || status=$?
echo "# Ended with status $status after $SECONDS s"
save "$4/$5" echo "$status"
exit "$status"
