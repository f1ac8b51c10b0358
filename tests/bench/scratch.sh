# shellcheck shell=bash
# Puts a benchmark in a scratch folder, with the tools and the tests' programs on PATH.
# shellcheck disable=SC2034  # The benchmarks read these variables.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/utils/common.sh"
bin=${TIMBRE_BIN:-$root/build/bin}
PATH=$bin:$bin/../tests:$PATH
speech=$root/../shared/data/speechocean762
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# Holds the peers to the same instructions. ONNX Runtime has no such switch.
if [[ ${TIMBRE_INSTRUCTIONS-} == avx2 ]]; then
  export ONEDNN_MAX_CPU_ISA=AVX2 MKL_ENABLE_INSTRUCTIONS=AVX2 ATEN_CPU_CAPABILITY=avx2
fi

# evenly COUNT LIST: COUNT lines, spread over the whole of LIST.
evenly() {
  awk -v count="$1" -v total="$(wc -l <"$2")" 'int(NR * count / total + 0.5) > int((NR - 1) * count / total + 0.5)' "$2"
}
