#!/usr/bin/env bash
# Turns a budget such as 3x or 2.5ms into the milliseconds that the student's network may take.
# Usage: budget.sh <budget> <teacher> <file-out>
[[ -v TIMBRE_ROOT ]] || source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
read -r teacher_ms _ <<<"$(nnet-time --precision=fp32 "$2")"
[[ -n $teacher_ms ]] || fail "cannot time $2"
mkdir -p "$(dirname "$3")"
save "$3" awk -v "budget=$1" -v "teacher=$teacher_ms" 'BEGIN { printf "%.4g\n", budget ~ /x$/ ? teacher / budget : budget }'
say "the teacher takes $teacher_ms ms, and the student may take $(<"$3")"
