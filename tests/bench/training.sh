#!/usr/bin/env bash
# Times the loader alone and training beside PyTorch, on speechocean762 in ../shared/data or else on synthetic voices.
# Usage: training.sh [loader]       EARLIER names the dump-batches of another build, to time its loader too
source "$(dirname "$0")/scratch.sh"

if [[ -d $speech ]]; then
  "$root/egs/speechocean762/local/prepare.sh" "$speech" data
else
  say "found no speechocean762, so the audio is synthetic"
  make-stand-in-corpus corpus
  make-data-dir corpus/voxceleb2/dev/wav data/train
fi
nnet-get-egs --verbose=-1 data/train egs
augmentation="--noise=synthetic --babble=egs --rirs=simulated --dither=1"

write-nnet-config --arch=xvector - | nnet-init - init.mdl
read -ra options <<<"$augmentation --max-steps=300 --batch-size=32"
read -ra cores < <("$root/tools/pytorch/bin/python" -c 'import os; print(*sorted(os.sched_getaffinity(0)))')
# loader TITLE CORES THREADS PROGRAM: the median of three runs.
loader() {
  for _ in 1 2 3; do MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=2000000000 taskset -c "$2" "$4" "--num-loader-threads=$3" "${options[@]}" init.mdl egs time; done |
    sort -n | awk -v title="$1" 'NR == 2 { print "The loader alone, " title ": " $1 " chunks a second" }'
}
[[ -z ${EARLIER-} ]] || loader "one core, $EARLIER" "${cores[0]}" 1 "$EARLIER"
loader "one core" "${cores[0]}" 1 dump-batches
loader "two cores" "${cores[0]},${cores[1]}" 2 dump-batches
[[ ${1-} != loader ]] || exit 0

precisions=(fp32)
[[ $(time-network) == *" 0 "* ]] || precisions+=(bf16)
for precision in "${precisions[@]}"; do
  PYTHONPATH=$root/tests/pytorch "$root/tools/pytorch/bin/python" -B "$root/tests/bench/training.py" egs "$augmentation" "$precision"
done
