#!/usr/bin/env bash
# Builds against the PyTorch wheel of python3, or $LIBTORCH, and the bundle from "make gpu-bundle", with no network.
# Then runs the parts of run.sh that are named, or all, on $DEVICE, which is cuda unless set. The build and each part
# stop after $PART_SECONDS. Each leaves its log and a line of summary.txt in $RESULTS as it goes, and a part that fails does
# not keep the others from running.
# Usage: build_and_run.sh [build|PART]...
cd "$(dirname "$0")/../.." || exit
source utils/common.sh

bundle=tools/gpu-bundle.tar.gz build=$PWD/build-gpu device=${DEVICE:-cuda} results=${RESULTS:-$PWD/build-gpu/results}
[[ -f $bundle ]] || fail "there is no $bundle. Run \"make gpu-bundle\" on a machine with a network, and copy that file here"
libtorch=${LIBTORCH:-$(python3 -c 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])')} ||
  fail "python3 has no torch. Install the wheel, or give LIBTORCH=DIR"
(($# > 0)) || set -- plain features pooling loss graphs nccl speed

# run_part NAME COMMAND...
run_part() {
  local start=$SECONDS status=0 verdict
  echo "== $1" >>"$results/parts.log"
  timeout --kill-after=10 "${PART_SECONDS:-480}" "${@:2}" 2>&1 | tee -a "$results/parts.log" | grep --line-buffered -vE ': LOG: |^\[[0-9]+/' ||
    status=${PIPESTATUS[0]}
  case $status in
    0) verdict=PASSED ;;
    77) verdict=SKIPPED ;;
    124 | 137) verdict='OUT OF TIME' ;;
    *) verdict=FAILED ;;
  esac
  echo "$1: $verdict after $((SECONDS - start)) s" | tee -a "$results/summary.txt"
  return "$status"
}

mkdir -p "$build/deps" "$results"
rm -f "$results"/{parts.log,summary.txt}
tar --extract --file "$bundle" --directory "$build/deps"
cuda=ON targets=(check-nccl)
[[ $device == cuda ]] || cuda=OFF targets=()
cmake -S . -B "$build" -G Ninja --log-level=WARNING -DTIMBRE_{TESTS,FETCH,ONNX,ONEDNN,FFMPEG}=OFF "-DTIMBRE_CUDA=$cuda" \
  "-DCMAKE_PREFIX_PATH=$build/deps" "-DTIMBRE_LIBTORCH=$libtorch"
run_part build cmake --build "$build" -j "$(nproc)" --target tools "${targets[@]}"

export PYTHON=${PYTHON-python3} PATH=$build/bin:$PATH
failed=0
for part; do
  [[ $part == build ]] || run_part "$part" tests/gpu/run.sh "$device" "$part" || failed=1
done
cat "$results/summary.txt"
exit "$failed"
