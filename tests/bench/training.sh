#!/usr/bin/env bash
# Times the loader alone and training beside PyTorch, on speechocean762 in ../shared/data or else on synthetic voices.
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
for probability in 0.6 1; do
  read -ra options <<<"$augmentation --augment-probability=$probability"
  speed=$(taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" dump-batches --num-threads=1 --max-steps=100 "${options[@]}" init.mdl egs time)
  echo "The loader on one core, with three speeds, dither, and noise, babble or a room on $probability of chunks: $speed chunks a second"
done

precisions=(fp32)
[[ $(time-network) == *" 0 "* ]] || precisions+=(bf16)
for precision in "${precisions[@]}"; do
  PYTHONPATH=$root/tests/pytorch "$root/tools/pytorch/bin/python" -B "$root/tests/bench/training.py" egs "$augmentation" "$precision"
done
