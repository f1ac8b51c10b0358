#!/usr/bin/env bash
# Times PLDA beside Kaldi's, adaptive S-norm at the size of a large evaluation, and the diarization of four hours.
source "$(dirname "$0")/scratch.sh"
kaldi=$root/tools/kaldi/bin

# measure NAME COMMAND...: prints a row, and leaves the seconds in the file NAME.
measure() {
  "$root/tools/bench/bin/time" -o time -f '%e %M' "${@:2}" 2>log >/dev/null || fail "$(<log)"
  awk -v name="$1" '{ printf "%-44s %8.2f s %8.0f MB\n", name, $1, $2 / 1024; print $1 > name }' time
}

ratio() { awk -v what="$3" '{ time[NR] = $1 } END { printf "%s is %.1f times as fast\n", what, time[2] / time[1] }' "$1" "$2"; }

"$bin/../tests/make-vectors" 6000 256 train
"$bin/../tests/make-vectors" 6000 256 cohort 10000
average-vectors --verbose=-1 cohort/spk2utt ark:cohort/x.ark ark:cohort.ark
# Each enrolled key has a run of trials against keys from anywhere, as in VoxCeleb's lists.
awk '{ key[NR] = $1; speaker[NR] = $2 }
     END { srand(1); for (i = 0; i < 3500000; i++) { a = int(i * NR / 3500000) + 1; b = i % 10 ? int(rand() * NR) + 1 : a % NR + 1
           print key[a], key[b], (speaker[a] == speaker[b] ? "target" : "nontarget") } }' train/utt2spk >labelled
cut -d ' ' -f 1,2 labelled >trials
echo "$(wc -l <train/utt2spk) embeddings of 256 dimensions, 6000 speakers, $(wc -l <trials) trials, $(nproc) cores"

measure train-plda train-plda ark:train/spk2utt ark:train/x.ark plda
measure "train-plda, one thread" train-plda --num-threads=1 ark:train/spk2utt ark:train/x.ark plda
measure ivector-compute-plda "$kaldi/ivector-compute-plda" ark:train/spk2utt ark:train/x.ark kaldi.plda
ratio train-plda ivector-compute-plda "PLDA training"

both=(ark:train/x.ark ark:train/x.ark)
measure score-plda score-plda kaldi.plda trials "${both[@]}" ours
measure "score-plda, one thread" score-plda --num-threads=1 kaldi.plda trials "${both[@]}" ours
measure ivector-plda-scoring "$kaldi/ivector-plda-scoring" kaldi.plda "${both[@]}" trials theirs
ratio score-plda ivector-plda-scoring "PLDA scoring"
paste ours theirs | awk 'function abs(x) { return x < 0 ? -x : x }
  { error = abs($3 - $6) / (abs($6) > 1 ? abs($6) : 1); if (error > most) most = error }
  END { printf "the scores differ by at most %.1e, relative to the score or to 1\n", most }'

measure "adaptive S-norm, top 300 of 6000: cosine" score-cosine --cohort=ark:cohort.ark trials "${both[@]}" ours
measure "adaptive S-norm, top 300 of 6000: PLDA" score-plda --cohort=ark:cohort.ark plda trials "${both[@]}" ours
measure compute-metrics compute-metrics labelled ours

make-stand-in-corpus --verbose=-1 corpus
make-data-dir --verbose=-1 "$(dirname "$(find corpus -name 'id1*' -type d -print -quit)")" voices
make-conversations --verbose=-1 --num-conversations=1 --min-speakers=6 voices talk
write-nnet-config --arch=resnet34 --set=channels=16 --set=blocks=1,1,1 --set=stem-stride-time=2 --set=stem-stride-freq=2 - | nnet-init - small.mdl
"$root/tools/ffmpeg/bin/ffmpeg" -nostdin -v error -stream_loop -1 -i talk/wav/conversation00001.wav -t 14400 long.wav
measure "diarize, four hours of speech" diarize --segments=<(echo all long 0 -1) small.mdl long.wav -
