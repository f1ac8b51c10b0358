#!/usr/bin/env bash
# Checks all source and tests with clang-format, shellcheck, ruff, mypy and clang-tidy, or reformats the C++ and Python.
# BUILD_DIR is configured with UNITY=OFF, so that it has a command for each file.
# Usage: tools/lint.sh BUILD_DIR JOBS
#        tools/lint.sh --cuda BUILD_DIR JOBS      clang-tidy on what only a CUDA build compiles
#        tools/lint.sh --format
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/tools/lint/bin:$PATH

mapfile -t cpp < <(find bin examples include src tests -name '*.c' -o -name '*.cc' -o -name '*.cu' -o -name '*.h' | sort)
python=(python examples/*.py tools/*.py)
if [[ $1 == --format ]]; then
  ruff format --quiet "${python[@]}" tests
  exec clang-format -i "${cpp[@]}"
fi

# Prints the folder, after taking from its commands GCC's precompiled headers, which clang cannot read.
commands_of() {
  sed -i -E 's/ -Winvalid-pch//; s/ -fpch-preprocess//; s/ -include [^"]*cmake_pch\.hxx / /' "$1/compile_commands.json"
  echo "$1"
}

if [[ $1 == --cuda ]]; then
  printf '%s\n' src/cuda/*.cc tests/gpu/*.cc | xargs -P "$3" -n 1 clang-tidy --quiet -p "$(commands_of "$2")" --extra-arg=-fno-caret-diagnostics
  exit
fi
clang-format --dry-run --Werror "${cpp[@]}"
ruff format --quiet --check "${python[@]}" tests
ruff check --quiet "${python[@]}" tests
tools/python/bin/mypy --no-error-summary "${python[@]}"
find egs utils tests -name '*.sh' -print0 | xargs -0 shellcheck .ci/run tools/*.sh

# Half of clang-tidy's time would go to parsing the standard library anew for each file, so it is parsed once. For that,
# clang runs under the name of the build's compiler, to find the same headers, and all files get the same code options.
alike=(-std=c++20 -O0 -fPIC -fmath-errno -ftrapping-math -ffp-contract=on)
compiler=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$1/CMakeCache.txt")
printf '#include <%s>\n' algorithm array cmath filesystem format functional map memory mutex numeric optional set span string \
  unordered_map vector >"$1/standard.h"
(exec -a "$compiler" clang --driver-mode=g++ -no-canonical-prefixes -resource-dir "$(clang -print-resource-dir)" "${alike[@]}" \
  -fpch-instantiate-templates -x c++-header "$1/standard.h" -o "$1/standard.pch")
alike+=(-include-pch "$(realpath "$1")/standard.pch")

tidy=(xargs -P "$2" -n 1 clang-tidy --quiet -p "$(commands_of "$1")" --extra-arg=-fno-caret-diagnostics)
# These are built with OpenMP, which the parsed library would not fit.
apart='^src/nnet/'
status=0
printf '%s\n' "${cpp[@]}" | grep -E "$apart" | "${tidy[@]}" || status=1
printf '%s\n' "${cpp[@]}" | grep '\.cc$' | grep -vE "$apart|^(src/cuda|tests/gpu)/" | "${tidy[@]}" "${alike[@]/#/--extra-arg=}" || status=1
((status == 0)) || exit 1
echo "clang-format, shellcheck, ruff, mypy and clang-tidy found nothing"
