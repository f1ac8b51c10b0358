#!/usr/bin/env bash
# Writes <dir>/int8.mdl, unless the network is too narrow to gain from int8, or int8 strays too far from fp32.
# Then <dir>/int8.txt says so.
# Usage: quantize.sh <model> <data-dir> <dir> [option of nnet-quantize]...
source "$(dirname "$0")/../path.sh"
source "$TIMBRE_ROOT/utils/common.sh"
too_few='no layer that int8 would serve|is below --min-cosine'

quantize() { unless_too_few "$3/int8.mdl" nnet-quantize "$(segments_flag "$2")" "${@:4}" "$1" "scp:$2/wav.scp" "$3/int8.mdl" || true; }
mkdir -p "$3"
save "$3/int8.txt" quantize "$@"
