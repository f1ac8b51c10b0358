# shellcheck shell=bash
# Source this to put the tools on PATH. TIMBRE_BIN names another build.
TIMBRE_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PATH=$(realpath -m "${TIMBRE_BIN:-$TIMBRE_ROOT/build/bin}"):$PATH
export TIMBRE_ROOT PATH
