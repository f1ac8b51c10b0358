#!/usr/bin/env bash
# Runs nnet-get-egs as a launcher's jobs, each of which packs some of the shards. The egs have the bytes of a single run.
# Usage: run_shards.sh <launcher> [<dir>/]<name> <jobs> nnet-get-egs <argument>...
self=$(realpath "$0")
source "${self%/*}/common.sh"
[[ $1 != --job ]] || exec "${@:4}" --num-threads=1 "--num-jobs=$3" "--job=$TIMBRE_JOB"

"${@:4}" "--num-jobs=$3" --job=0
trap : TERM
"${self%/*}/run_jobs.sh" "$1" "$2" "$3" 1 1 "$self" --job - "${@:3}"
exec "${@:4}"
