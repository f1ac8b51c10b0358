#!/usr/bin/env bash
# Measures the data tools on a list of 1.2 million utterances, and the trainer's memory on more and more audio.
source "$(dirname "$0")/scratch.sh"

# measure TITLE COMMAND...
measure() {
  "$root/tools/bench/bin/time" -o time -f '%e %M' "${@:2}" 2>log || fail "$(<log)"
  awk -v title="$1" '{ printf "%-50s %7.1f s %7.0f MB\n", title, $1, $2 / 1024 }' time
}

# Unsorted, with names as long as VoxCeleb's.
awk 'BEGIN { print "path,speaker,session"
             for (i = 0; i < 1200000; i++) { n = i * 7919 % 1200000; speaker = sprintf("id%05d", n % 6000); video = sprintf("v%010d", n / 48000)
               printf "voxceleb2/dev/aac/%s/%s/%05d.m4a,%s,%s\n", speaker, video, n / 6000, speaker, video } }' >list.csv
measure "make-data-dir, 1.2 million rows" make-data-dir --check-files=false list.csv big
measure validate-data-dir validate-data-dir big
measure fix-data-dir fix-data-dir big
measure make-trials make-trials --different-session=true big trials

make-stand-in-corpus --verbose=-1 corpus
make-data-dir --verbose=-1 corpus/voxceleb2/dev/wav voices
write-nnet-config --arch=resnet34 --set=channels=4 --set=blocks=1 - | nnet-init - init.mdl
for copies in 10 40; do
  mkdir "data$copies"
  for list in wav.scp utt2spk; do
    awk -v copies="$copies" '{ key = $1; for (i = 0; i < copies; i++) { $1 = key "-" i; print } }' "voices/$list" >"data$copies/$list"
  done
  nnet-get-egs --verbose=-1 "data$copies" egs
  measure "nnet-train, an epoch on $(du -sm egs | cut -f 1) MB of shards" \
    nnet-train --device=cpu --num-epochs=1 --chunk-frames=50 init.mdl egs "exp$copies"
done
