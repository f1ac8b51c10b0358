#!/usr/bin/env bash
# Measures extraction on speechocean762 in ../shared/data.
# Usage: extraction.sh [speed|threads|long|start|bulk|agreement]...       all by default
# "agreement" trains the corpus's default recipe, or takes the models in $MODELS.
source "$(dirname "$0")/scratch.sh"
[[ -d $speech ]] || { say "SKIPPED: needs speechocean762 in ../shared/data" && exit; }

"$root/egs/speechocean762/local/prepare.sh" "$speech" data 2>log
get-utt2dur --verbose=-1 data/test
mkdir wav
awk '$2 >= 5 && $2 <= 11 { print $1, "wav/" $1 ".wav" }' data/test/utt2dur >mixed.scp
with_keys mixed.scp data/test/wav.scp | decode-audio --verbose=-1 scp:- scp:mixed.scp
for arch in xvector ecapa-c512 resnet34 campplus; do write-nnet-config "--arch=$arch" - | nnet-init - "$arch.mdl"; done

seconds_of() {
  local start=$EPOCHREALTIME
  "$@" 2>log || fail "$(<log)"
  awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }'
}

median() { sort -g | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'; }

# measure TITLE COMMAND...
measure() {
  "$root/tools/bench/bin/time" -o time -f '%e %M' "${@:2}" 2>log || fail "$(<log)"
  awk -v title="$1" '{ printf "%-60s %7.1f s %7.0f MB\n", title, $1, $2 / 1024 }' time
}

bench_speed() {
  evenly 4 mixed.scp >some.scp
  PYTHONPATH=$root/tests/pytorch "$root/tools/runtimes/bin/python" -B "$root/tests/bench/runtimes.py" some.scp
}

# two_processes MODEL: one for each half of list.scp.
two_processes() {
  nnet-extract-xvector --num-threads=1 "$1" 'scp:sed -n 1~2p list.scp |' ark:odd.ark &
  nnet-extract-xvector --num-threads=1 "$1" 'scp:sed -n 2~2p list.scp |' ark:even.ark && wait $!
}

# Two processes share nothing but the machine, so they show what its second core is worth.
bench_threads() {
  local job arch threads
  for job in xvector:8 ecapa-c512:4 resnet34:2; do
    arch=${job%:*}
    awk -v copies="${job#*:}" '{ for (i = 0; i < copies; i++) print $1 "-" i, $2 }' <(evenly 60 mixed.scp) >list.scp
    for _ in {1..7}; do
      for threads in 1 2; do
        seconds_of nnet-extract-xvector "--num-threads=$threads" "$arch.mdl" scp:list.scp ark:x.ark >>"$arch.$threads"
      done
      seconds_of two_processes "$arch.mdl" >>"$arch.apart"
    done
    awk -v arch="$arch" -v one="$(median <"$arch.1")" -v two="$(median <"$arch.2")" -v apart="$(median <"$arch.apart")" \
      'BEGIN { printf "%s, the whole tool: %.2f s with one thread; two threads are %.2f times as fast, two processes %.2f\n",
                      arch, one, one / two, one / apart }'
  done
}

# long_wav SECONDS: a WAV header that declares no length, and so many seconds of samples.
long_wav() {
  { head -c 40 "$(awk '{ print $2; exit }' mixed.scp)" && printf '\xff\xff\xff\xff' && while tail -qc +45 wav/*.wav; do :; done; } 2>log |
    head -c $((44 + $1 * 32000)) >long.wav || true
}

bench_long() {
  long_wav 3600
  local extract=(nnet-extract-xvector campplus.mdl 'scp:echo long long.wav |')
  awk -v one="$(seconds_of "${extract[@]}" --num-threads=1 ark:1.ark)" -v two="$(seconds_of "${extract[@]}" --num-threads=2 ark:2.ark)" \
    'BEGIN { printf "campplus, an hour in one file: %.1f s on one thread, and %.2f times as fast on two\n", one, one / two }'
  cmp 1.ark 2.ark
}

bench_start() {
  local arch threads
  echo "short short.wav" >short.scp
  decode-audio --verbose=-1 --segments=<(awk '{ print "short", $1, 1, 4; exit }' mixed.scp) scp:mixed.scp scp:short.scp
  for arch in campplus resnet34; do
    for threads in 1 2; do
      for _ in {1..21}; do seconds_of nnet-extract-xvector "--num-threads=$threads" "$arch.mdl" scp:short.scp ark:x.ark; done | median |
        awk -v title="$arch, $threads threads" '{ printf "%s, a 3 s WAV from start to exit: %.0f ms\n", title, 1000 * $1 }'
      compute-features --verbose=-1 "--model=$arch.mdl" scp:short.scp ark:short.ark
      seq 50 | time-network --verbose=-1 "--num-threads=$threads" "$arch.mdl" ark:short.ark | median |
        awk '{ printf "  the network alone: %.1f ms\n", 1000 * $1 }'
    done
  done
}

# kill_at LINES COMMAND...: kills it when its journal has so many lines.
kill_at() {
  "${@:2}" 2>log &
  until [[ -f killed.ark.journal ]] && (($(wc -l <killed.ark.journal) >= $1)); do
    kill -0 $! || fail "$(<log)"
    sleep 0.2
  done
  kill -KILL $!
  wait $! 2>/dev/null || true
}

bench_bulk() {
  local extract=(nnet-extract-xvector --num-threads=2)
  long_wav $((4 * 3600))
  measure "resnet34, a 4-hour WAV" "${extract[@]}" resnet34.mdl 'scp:echo long long.wav |' ark:x.ark
  measure "xvector, the same from a pipe, with --vad" "${extract[@]}" --vad=true xvector.mdl 'scp:echo "long cat long.wav |" |' ark:x.ark
  rm long.wav

  awk '{ key[NR] = $1 } END { for (i = 1; i <= 100000; i++) print "u" i, (i % 10000 == 5000 ? "absent" : key[i % NR + 1]), i % 3 + 1, i % 3 + 1.5 }' \
    mixed.scp >segments
  extract+=(--skip-bad=true --segments=segments xvector.mdl scp:mixed.scp)
  measure "xvector, 100,000 utterances of 0.5 s, 10 of them bad" "${extract[@]}" ark:whole.ark
  kill_at 30000 "${extract[@]}" ark:killed.ark
  kill_at 70000 "${extract[@]}" ark:killed.ark
  measure "the same, killed twice: the last 30%" "${extract[@]}" ark:killed.ark
  cmp whole.ark killed.ark
  echo "The two archives are equal."
}

bench_agreement() {
  local model precision models
  read -ra models <<<"${MODELS-}"
  if ((${#models[@]} == 0)); then
    "$root/egs/speechocean762/run.sh" --corpus "$speech" --work-dir recipe --stop-stage 3 2>log || fail "$(<log)"
    models=(recipe/exp/default/final.mdl)
  fi
  awk '{ print $1, $1 }' data/test/wav.scp >same
  for model in "${models[@]}"; do
    echo "$model"
    nnet-quantize --min-cosine=-1 "$model" scp:data/train/wav.scp int8.mdl 2>&1 | tail -n 1
    for precision in fp32 bf16 int8; do
      nnet-extract-xvector --verbose=-1 --device=cpu "--precision=$precision" int8.mdl scp:data/test/wav.scp "ark:$precision.ark"
      score-cosine --verbose=-1 same ark:fp32.ark "ark:$precision.ark" - |
        awk -v name="$precision" '{ sum += $3; if (NR == 1 || $3 < least) least = $3 }
                                  END { printf "  %s: cosine with fp32 %.6f on average, %.6f at least; ", name, sum / NR, least }'
      score-cosine --verbose=-1 data/trials/test "ark:$precision.ark" "ark:$precision.ark" - | compute-metrics --verbose=-1 data/trials/test -
    done
  done
}

(($# > 0)) || set -- speed threads long start bulk agreement
for part; do
  case $part in
    speed) bench_speed ;;
    threads) bench_threads ;;
    long) bench_long ;;
    start) bench_start ;;
    bulk) bench_bulk ;;
    agreement) bench_agreement ;;
    *) fail "there is no part $part" ;;
  esac
done
