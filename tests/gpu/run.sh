#!/usr/bin/env bash
# Runs parts of the GPU checks on a device, with the tools on PATH. stand-in is tests/probes/stand-in-device.cc.
# Usage: run.sh cuda|cpu|stand-in PART...
#   plain                               each network trains, resumes with the same bits, validates, and extracts as the CPU does
#   features, pooling, loss, graphs     training with that part of our own takes the CPU's steps
#   nccl                                NCCL on one GPU, and with Open MPI a rank on each GPU
#   speed                               training and extraction beside PyTorch, which $PYTHON must have
# $NETWORKS is a file with a network on each line: an architecture, and perhaps KEY=VALUE of its config.
source "$(dirname "$0")/../../utils/common.sh"
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(dirname "$(command -v nnet-train)")/..
place=$1 device=${1/stand-in/cuda} preload=() launcher=() gpus=0
[[ $place != stand-in ]] || preload=(env "LD_PRELOAD=$build/lib/stand-in-device.so")
if [[ $place == cuda ]]; then
  nvidia-smi -L >/dev/null 2>&1 || { say "SKIPPED: this machine has no GPU" && exit 77; }
  gpus=$(nvidia-smi -L | grep -c '^GPU')
fi
ranks=$((gpus > 2 ? gpus : 2))
networks=(xvector ecapa-c512 resnet34 campplus)
[[ -z ${NETWORKS-} ]] || mapfile -t networks <"$NETWORKS"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

make-stand-in-corpus corpus
mkdir data
find corpus/voxceleb1/dev -path '*/video0/*.wav' | sort | awk -F/ '{ print $5 "-" NR, $0 }' >data/wav.scp
awk '{ print $1, substr($1, 1, 7) }' data/wav.scp >data/utt2spk
awk 'NR % 4 == 1' data/wav.scp >some.scp
awk '{ print $1, $1 }' some.scp >same-utterance

# init ARCHITECTURE [KEY=VALUE]...
init() {
  local settings=("${@:2}")
  write-nnet-config "--arch=$1" "${settings[@]/#/--set=}" - | nnet-init - init.mdl
}

# train EPOCHS DIR OPTION...
train() {
  "${launcher[@]}" "${preload[@]}" nnet-train "--device=$device" --batch-size=6 --chunk-frames=60 --decay=constant --warmup-fraction=0 \
    --margin-start-fraction=0 --margin-end-fraction=0 --learning-rate=0.0003 --speed-factors=1 --chunks-per-utterance=2 \
    --keep-last=0 "--num-epochs=$1" "${@:3}" init.mdl data "$2"
}

# agree MODEL LEAST OPTION...: every embedding has a cosine of at least LEAST with the CPU engine's.
agree() {
  nnet-extract-xvector --device=cpu --precision=fp32 "$1" scp:some.scp ark:cpu.ark
  "${preload[@]}" nnet-extract-xvector "--device=$device" --executor=libtorch "${@:3}" "$1" scp:some.scp ark:device.ark
  score-cosine same-utterance ark:cpu.ark ark:device.ark - | awk -v least="$2" '$3 < least { print; bad = 1 } END { exit bad || !NR }' ||
    fail "embeddings with ${*:3} differ from the CPU's"
}

check_plain() {
  local network words
  for network in "${networks[@]}"; do
    read -ra words <<<"$network"
    init "${words[@]}"
    train 3 whole --valid-data=data 2>log || fail "$network: $(<log)"
    grep -q "training on ${place/stand-in/standin}.*validation" <(tr '\n' ' ' <log) || fail "$network did not train and validate on $place: $(<log)"
    awk -F, 'NR == 2 { first = $5 } END { exit !($5 < first) }' whole/log/train.csv || fail "$network: the loss did not fall"

    # With a constant schedule, stopping and going on must not show.
    train 1 resumed
    train 3 resumed
    cmp whole/final.mdl resumed/final.mdl || fail "$network: the resumed run differs from the unbroken one"
    agree whole/final.mdl 0.99999 --precision=fp32
    agree whole/final.mdl 0.99 --precision=auto
    rm -rf whole resumed
    say "PASSED: $network on $place"
  done
  check_options
}

# Each line takes other code than the plain run. Most CPUs take minutes over fp16, so only a GPU trains in it.
check_options() {
  local options half=--precision=fp32
  [[ $place != cuda ]] || half=--precision=fp16
  init_small
  sed 's/ .*/ ab ba/' data/utt2spk >data/text
  awk '{ print $1, NR % 2 }' data/utt2spk >data/utt2parity
  while read -ra options; do
    train 1 other --max-steps=3 --valid-data=data --valid-every=2steps "${options[@]}" || fail "training with ${options[*]} failed"
    rm -rf other
  done <<END
--optimizer=sgd $half --accumulate=2 --lookahead-steps=2 --ema-decay=0.9 --clip-norm=5
--optimizer=muon --loss=sphereface2 --dropout=0.1 --layer-drop=0.1
--inter-top-k=2 --inter-margin=0.05 --sub-centers=2 --sampled-classes=10 --label-smoothing=0.1
--teacher=self --label-weight=1 --freeze-statistics=true --pull-to-start=1
--heads=parity=0.1 --ctc-weight=0.1 --chunk-frames=400
END
  say "PASSED: training options on $place"
}

init_small() { init ecapa-c512 channels=32 pooled-channels=300 bottleneck=16; }

# steady DIR OPTION...: a few steps, at a rate so low that rounding errors do not grow.
steady() {
  train 9 "$1" --precision=fp32 --optimizer=sgd --learning-rate=0.000001 --max-steps=6 --log-every=1steps "--batch-size=$((4 * ranks))" \
    --noise=synthetic --rirs=simulated --dither=1 --spec-augment-probability=0.5 "${@:2}"
}

make_reference() {
  init_small
  [[ -d reference ]] || steady reference --device=cpu
}

same_steps() {
  paste -d, <(cut -d, -f5,11 reference/log/train.csv) <(cut -d, -f5,11 "$1/log/train.csv") |
    awk -F, 'NR > 1 && !(($1 - $3) ^ 2 < (1e-3 * $1) ^ 2 && ($2 - $4) ^ 2 < (1e-2 * $2) ^ 2) { print; bad = 1 } END { exit bad || NR != 7 }' ||
    fail "the losses or gradient norms with $1 differ from the CPU's"
  say "PASSED: $1 on $place"
}

check_own_part() {
  make_reference
  TIMBRE_GPU_PARTS=$1 steady "$1"
  same_steps "$1"
  [[ $1 != pooling ]] || TIMBRE_GPU_PARTS=pooling agree reference/final.mdl 0.99999 --precision=fp32
}

check_nccl() {
  [[ $place != cuda ]] || "$build/tests/check-nccl"
  [[ -L $build/lib/mpirun ]] || { say "SKIPPED: several ranks, since this build has no Open MPI" && return; }
  make_reference
  if [[ $place == stand-in ]]; then
    launcher=("$(readlink "$build/lib/mpirun")" --allow-run-as-root --oversubscribe -np "$ranks")
  else
    launcher=("$root/utils/run_ranks.sh" "$ranks" '')
  fi
  steady ranks --sync-norm 2>log || fail "$(<log)"
  launcher=()
  grep -q 'hold the same weights' log || fail "the ranks' weights differ"
  ((gpus < 2)) || grep -q 'with NCCL' log || fail "the ranks did not use NCCL"
  same_steps ranks
  ((gpus > 1)) || say "SKIPPED: NCCL between GPUs, which takes two"
}

check_speed() {
  "${PYTHON:-false}" -c 'import torch, safetensors' 2>/dev/null ||
    { say "SKIPPED: PYTHON names no interpreter with PyTorch and safetensors" && exit 77; }
  nnet-get-egs data egs
  PYTHONUNBUFFERED=1 PYTHONPATH=$root/tests/pytorch "$PYTHON" -B "$root/tests/gpu/bench.py" "$device" egs
}

for part in "${@:2}"; do
  case $part in
    plain)
      check_plain
      make_reference
      steady libtorch
      same_steps libtorch
      ;;
    features | pooling | loss | graphs) check_own_part "$part" ;;
    nccl) check_nccl ;;
    speed) check_speed ;;
    *) fail "there is no part $part" ;;
  esac
done
