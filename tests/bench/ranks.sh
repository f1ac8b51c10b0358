#!/usr/bin/env bash
# Times two ranks of one thread beside two runs of one thread that have nothing to do with each other.
# Usage: ranks.sh [xvector|ecapa-c512|resnet34]...
source "$(dirname "$0")/scratch.sh"

make-stand-in-corpus --verbose=-1 corpus
make-data-dir --verbose=-1 corpus/voxceleb2/dev/wav data
chunks=16 untimed=1
declare -A steps=([xvector]=14 [ecapa-c512]=7 [resnet34]=3)
options=(--device=cpu --num-threads=1 --optimizer=sgd --learning-rate=0.001 --log-every=1steps --chunks-per-utterance=20)

# speed DIR...: chunks a second of a rank's share, summed over the experiments.
speed() {
  local dir
  for dir; do sed -n "$((untimed + 1))p; $((untimed + count + 1))p" "$dir/log/train.csv"; done |
    awk -F, -v chunks=$((count * chunks)) 'NR % 2 { start = $10; next } { sum += chunks / ($10 - start) } END { print sum }'
}

median() { sort -n "$1" | sed -n 2p; }

echo "Chunks a second, with $chunks for each process in a step: the median of three runs in turns"
printf '%-12s %10s %10s %8s %12s %8s\n' '' apart 'two ranks' share --sync-norm share
(($# > 0)) || set -- xvector ecapa-c512 resnet34
for arch; do
  write-nnet-config "--arch=$arch" - | nnet-init --verbose=-1 - init.mdl
  count=${steps[$arch]}
  # A step more than is timed, so that neither run has the machine to itself at the end.
  train=(nnet-train "${options[@]}" "--max-steps=$((untimed + count + 1))")
  rm -f apart false true
  for _ in 1 2 3; do
    rm -rf exp
    "${train[@]}" --verbose=-1 "--batch-size=$chunks" init.mdl data exp/a &
    "${train[@]}" --verbose=-1 "--batch-size=$chunks" init.mdl data exp/b
    wait $!
    speed exp/a exp/b >>apart
    for sync in false true; do
      "$root/utils/run_ranks.sh" 2 '' "${train[@]}" "--batch-size=$((2 * chunks))" "--sync-norm=$sync" init.mdl data "exp/$sync" 2>log
      speed "exp/$sync" "exp/$sync" >>"$sync"
    done
  done
  echo "$arch $(median apart) $(median false) $(median true) $(grep -o '[0-9.]* MB a step' log)" |
    awk '{ printf "%-12s %10.1f %10.1f %7.0f%% %12.1f %7.0f%%   %s MB a step\n", $1, $2, $3, 100 * $3 / $2, $4, 100 * $4 / $2, $5 }'
done
