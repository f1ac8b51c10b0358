#!/usr/bin/env bash
# TensorBoard must read what train.csv holds, also after a run has gone back to an earlier checkpoint.
source "$(dirname "$0")/../../utils/common.sh"
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cp -r "$root"/tests/stored/v1/{data,final.mdl} .
train() { nnet-train --batch-size=2 --chunk-frames=20 --num-epochs=200 --checkpoint-every=50steps --valid-data=data --valid-every=70steps "$@" final.mdl data exp; }
train --max-steps=130 --verbose=-1
rm exp/checkpoint.ckpt
train --verbose=-1

"$root/tools/tensorboard/bin/python" "$root/tests/pytorch/read_events.py" exp/log >events
awk -F'[ ,]' '
  FILENAME == "events" { seen[$1, $2]++; value[$1, $2] = $3; next }
  FNR == 1 { split($0, names); next }
  { for (i = 3; i <= NF; i++) {
      if ($i == "" || names[i] == "seconds") continue
      tag = names[i] ~ /^valid_/ ? "valid/" substr(names[i], 7) : "train/" names[i]
      if (seen[tag, $1] != 1 || (value[tag, $1] - $i) ^ 2 > (1e-4 * (1 + $i)) ^ 2) { print "differs:", tag, $1; bad = 1 }
      compared++ } }
  END { print compared, "values compared"; exit bad || compared < 1600 }' events exp/log/train.csv
