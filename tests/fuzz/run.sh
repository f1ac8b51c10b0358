#!/usr/bin/env bash
# Fuzzes each parser under ASan and UBSan. Inputs that it finds, and any that cause a fault, stay in BUILD_DIR/NAME.
# Usage: tests/fuzz/run.sh BUILD_DIR JOBS SECONDS [NAME]...
set -euo pipefail
TIMBRE_ROOT=$(cd "$(dirname "$0")/../.." && pwd)
build=$(realpath "$1") seconds=$3 names=("${@:4}")
((${#names[@]} > 0)) ||
  names=(tables specifiers configs models checkpoints nnet3 onnx encoders redimnet2 decisions shards lists rttm transcripts containers steps recipes)
export TIMBRE_ROOT build seconds

fuzz_one() {
  local dir=$build/$1 scratch status=0
  mkdir -p "$dir/found"
  # The targets write each input to a file.
  scratch=$(mktemp -d -p /dev/shm)
  (cd "$scratch" && TIMBRE_FUZZ_TARGET=$1 "$build/bin/fuzz" "-max_total_time=$seconds" -timeout=10 -rss_limit_mb=2048 \
    -close_fd_mask=2 "-artifact_prefix=$dir/" "$dir/found" corpus </dev/null >"$dir/log" 2>&1) || status=1
  rm -rf "$scratch"
  if ((status == 0)); then echo "$1: $(tail -n 1 "$dir/log")"; else echo "$1: FAULT; see $dir/log"; fi
  return "$status"
}
export -f fuzz_one
# shellcheck disable=SC2016  # The inner shell expands it.
printf '%s\n' "${names[@]}" | xargs -P "$2" -n 1 bash -c 'fuzz_one "$1"' -
