#!/usr/bin/env bash
# Measures every tool's time and memory on a usual job and on ten times that. Fails if either grows more than the job,
# with half as much again allowed for noise and caches.
source "$(dirname "$0")/scratch.sh"
export TIMBRE_SEGMENTATION=energy # The voices are synthetic.
mapfile -t calls < <(grep -v '^#' "$root/tests/support/tool_calls.txt")

for size in 1 10; do
  rm -rf in own
  "$root/tests/support/tool_inputs.sh" "$size" 2>log || fail "$(tail log)"
  for call in "${calls[@]}"; do
    rm -rf out
    mkdir out
    read -ra words <<<"$call"
    "$root/tools/bench/bin/time" -a -o "size$size" -f "${words[0]} %U %S %M" "${words[@]}" >/dev/null 2>log || fail "$(<log)"
  done
done

# Processor time, which the disk and other programs disturb less. Under 0.05 s it is mostly that of starting.
paste size1 size10 | awk '
  BEGIN { printf "%-22s %8s %8s %6s %8s %8s %6s\n", "tool", "s", "s at 10", "times", "MB", "MB at 10", "times" }
  { small = $2 + $3; large = $6 + $7; time = large / (small > 0.05 ? small : 0.05); memory = $8 / $4
    steep = time > 15 || memory > 15; failed += steep
    printf "%-22s %8.2f %8.2f %6.1f %8.0f %8.0f %6.1f%s\n", $1, small, large, time, $4 / 1024, $8 / 1024, memory, steep ? "  STEEP" : "" }
  END { exit failed > 0 }'
