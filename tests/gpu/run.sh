#!/usr/bin/env bash
# Trains, resumes and extracts with each architecture on a device, and compares its embeddings with the CPU's.
# Then checks our own GPU parts and several ranks.
# Usage: run.sh cuda|cpu [ARCHITECTURE]...        with the tools on PATH
source "$(dirname "$0")/../../utils/common.sh"
root=$(cd "$(dirname "$0")/../.." && pwd)
device=$1
architectures=("${@:2}")
((${#architectures[@]} > 0)) || architectures=(xvector ecapa-c512 resnet34 campplus)

if [[ $device == cuda ]] && ! nvidia-smi -L >/dev/null 2>&1; then
  say "SKIPPED: this machine has no GPU"
  exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

make-stand-in-corpus corpus
mkdir data
find corpus/voxceleb1/dev -path '*/video0/*.wav' | sort | awk -F/ '{ print $5 "-" NR, $0 }' >data/wav.scp
awk '{ print $1, substr($1, 1, 7) }' data/wav.scp >data/utt2spk
awk '{ print $1, $1 }' data/wav.scp >same-utterance

launcher=()
train() {
  "${launcher[@]}" nnet-train "--device=$device" --batch-size=6 --chunk-frames=60 --decay=constant --warmup-fraction=0 \
    --margin-start-fraction=0 --margin-end-fraction=0 --learning-rate=0.0003 --speed-factors=1 --chunks-per-utterance=4 \
    --keep-last=0 "--num-epochs=$1" "${@:3}" init.mdl data "$2"
}

# agree LEAST OPTION...: every embedding has a cosine of at least LEAST with the CPU's.
agree() {
  nnet-extract-xvector "--device=$device" "${@:2}" whole/final.mdl scp:data/wav.scp ark:device.ark
  score-cosine same-utterance ark:cpu.ark ark:device.ark - | awk -v least="$1" '$3 < least { print; bad = 1 } END { exit bad }' ||
    fail "$arch: embeddings with ${*:2} differ from the CPU's"
}

for arch in "${architectures[@]}"; do
  write-nnet-config "--arch=$arch" - | nnet-init - init.mdl
  train 3 whole
  awk -F, 'NR == 2 { first = $5 } END { exit !($5 < first) }' whole/log/train.csv || fail "$arch: the loss did not fall"

  # With a constant schedule, stopping and going on must not show.
  train 1 resumed
  train 3 resumed
  cmp whole/final.mdl resumed/final.mdl || fail "$arch: the resumed run differs from the unbroken one"
  train 1 sgd --optimizer=sgd --precision=fp32
  # Most CPUs take minutes over fp16, so the quick tests check it there on a tiny network.
  [[ $device == cpu ]] || train 3 half --precision=fp16 --accumulate=2 --lookahead-steps=3 --ema-decay=0.9 --clip-norm=5

  nnet-extract-xvector --device=cpu --precision=fp32 --batch-size=1 whole/final.mdl scp:data/wav.scp ark:cpu.ark
  agree 0.99999 --precision=fp32
  agree 0.99 --precision=auto
  rm -rf whole resumed sgd half
  say "PASSED: $arch on $device"
done

# steady DIR OPTION...: a few steps, at a rate so low that rounding errors do not grow.
steady() {
  train 9 "$1" --precision=fp32 --optimizer=sgd --learning-rate=0.000001 --max-steps=6 --log-every=1steps "--batch-size=$((4 * ranks))" \
    --noise=synthetic --rirs=simulated --dither=1 --spec-augment-probability=0.5 "${@:2}"
}

same_steps() {
  paste -d, <(cut -d, -f5,11 reference/log/train.csv) <(cut -d, -f5,11 "$1/log/train.csv") |
    awk -F, 'NR > 1 && !(($1 - $3) ^ 2 < (1e-3 * $1) ^ 2 && ($2 - $4) ^ 2 < (1e-2 * $2) ^ 2) { print; bad = 1 } END { exit bad || NR != 7 }' ||
    fail "the losses or gradient norms with $1 differ from the CPU's"
  say "PASSED: $1 on $device"
}

gpus=0
[[ $device == cpu ]] || gpus=$(nvidia-smi -L | grep -c '^GPU')
ranks=$((gpus > 2 ? gpus : 2))
write-nnet-config --arch=ecapa-c512 --set=channels=64 --set=pooled-channels=300 - | nnet-init - init.mdl
steady reference --device=cpu
steady libtorch
same_steps libtorch
for parts in features pooling loss graphs features,pooling,loss,graphs; do
  TIMBRE_GPU_PARTS=$parts steady "$parts"
  same_steps "$parts"
done
mv reference whole
nnet-extract-xvector --device=cpu --precision=fp32 whole/final.mdl scp:data/wav.scp ark:cpu.ark
TIMBRE_GPU_PARTS=pooling agree 0.99999 --precision=fp32 --executor=libtorch
mv whole reference

build=$(dirname "$(command -v nnet-train)")/..
[[ $device == cpu ]] || "$build/tests/check-nccl"
if [[ -L $build/lib/mpirun ]]; then
  launcher=("$root/utils/run_ranks.sh" "$ranks" '')
  steady ranks --sync-norm 2>log || fail "$(<log)"
  grep -q 'hold the same weights' log || fail "the ranks' weights differ"
  ((gpus < 2)) || grep -q 'with NCCL' log || fail "the ranks did not use NCCL"
  same_steps ranks
  ((gpus > 1)) || say "SKIPPED: NCCL between GPUs, which takes two"
else
  say "SKIPPED: several ranks, since this build has no Open MPI"
fi

[[ -n ${PYTHON-} ]] || { say "SKIPPED: the benchmark, since PYTHON names no interpreter with PyTorch and safetensors" && exit; }
PYTHONPATH=$root/tests/pytorch "$PYTHON" -B "$root/tests/gpu/bench.py" "$device" data
