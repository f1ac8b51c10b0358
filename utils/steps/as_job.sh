#!/usr/bin/env bash
# Runs a step that is not an array as one job of the recipe's launcher.
# Usage: as_job.sh <name> <command>...
source "$(dirname "$0")/../common.sh"
source "$(dirname "$0")/../fan_out.sh"
fan_out "$TIMBRE_CMD" "$1" 1 1 "$TIMBRE_JOB_THREADS" "${@:2}"
