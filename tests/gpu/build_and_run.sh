#!/usr/bin/env bash
# Builds against the PyTorch wheel of python3, or $LIBTORCH, and the bundle from "make gpu-bundle", with no network.
# Then runs run.sh on $DEVICE, which is cuda unless set.
set -euo pipefail
cd "$(dirname "$0")/../.."

bundle=tools/gpu-bundle.tar.gz build=$PWD/build-gpu
if [[ ! -f $bundle ]]; then
  echo "ERROR: there is no $bundle. Run \"make gpu-bundle\" on a machine with a network, and copy that file here" >&2
  exit 1
fi
libtorch=${LIBTORCH:-$(python3 -c 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])')} || {
  echo "ERROR: python3 has no torch. Install the wheel, or give LIBTORCH=DIR" >&2
  exit 1
}

cuda=ON
[[ ${DEVICE:-cuda} == cuda ]] || cuda=OFF
! python3 -c 'import torch, safetensors' 2>/dev/null || export PYTHON=${PYTHON-python3}
mkdir -p "$build/deps"
tar --extract --file "$bundle" --directory "$build/deps"
cmake -S . -B "$build" -G Ninja -DTIMBRE_TESTS=OFF -DTIMBRE_FETCH=OFF -DTIMBRE_ONNX=OFF -DTIMBRE_ONEDNN=OFF \
  -DTIMBRE_FFMPEG=OFF "-DTIMBRE_CUDA=$cuda" "-DCMAKE_PREFIX_PATH=$build/deps" "-DTIMBRE_LIBTORCH=$libtorch"
cmake --build "$build" -j "$(nproc)"
PATH=$build/bin:$PATH exec tests/gpu/run.sh "${DEVICE:-cuda}"
