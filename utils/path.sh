# shellcheck shell=bash
# Puts the tools on PATH: those of TIMBRE_BIN, or else of the source tree or the installation that this file is in.
TIMBRE_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ $TIMBRE_ROOT == */share/timbre && ! -e $TIMBRE_ROOT/Makefile ]]; then
  PATH=$(realpath -m "${TIMBRE_BIN:-$TIMBRE_ROOT/../../bin}"):$PATH
else
  PATH=$(realpath -m "${TIMBRE_BIN:-$TIMBRE_ROOT/build/bin}"):$PATH
fi
export TIMBRE_ROOT PATH
