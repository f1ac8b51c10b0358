#!/usr/bin/env bash
# Prints an experiment's RESULTS, from the figures in <exp-dir>/metrics.
# Usage: results.sh <title> <notes> <exp-dir> <model> <trials>...
source "$(dirname "$0")/../common.sh"
echo "# $1"
while IFS= read -r note; do [[ -z $note ]] || echo "# $3: $note"; done <<<"$2"
for trials in "${@:5}"; do echo "$4  ${trials##*/}  cosine  $(<"$3/metrics/${trials##*/}")"; done
