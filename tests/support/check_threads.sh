#!/usr/bin/env bash
# Runs each tool that has threads on four of them, and the library's tests of threads, in a build with TSan.
# Usage: check_threads.sh <tsan-build-dir>        TIMBRE_BIN is an ordinary build's, which makes the inputs
checked=$(realpath "$1")
source "$(dirname "$0")/../bench/scratch.sh"
export TIMBRE_SEGMENTATION=energy # The voices are synthetic.
"$root/tests/support/tool_inputs.sh" 0 2>log || fail "$(tail log)"
PATH=$checked/bin:$PATH
# TSan cannot see how LibTorch and Open MPI synchronise, so it would report their own work.
export TSAN_OPTIONS='halt_on_error=1 ignore_noninstrumented_modules=1' OMP_NUM_THREADS=1
# PMIx's shared memory wants an address that TSan holds, and the other two would patch the calls that it intercepts.
export PMIX_MCA_gds=hash OMPI_MCA_memory=^patcher UCX_MEM_EVENTS=no

count=0
check() {
  rm -rf out
  mkdir out
  setarch --addr-no-randomize "$@" >log 2>&1 </dev/null || fail "$* failed: $(<log)"
  count=$((count + 1))
}

mapfile -t calls < <(grep -v '^#' "$root/tests/support/tool_calls.txt")
for call in "${calls[@]}"; do
  read -ra words <<<"$call"
  if [[ ${words[0]} == nnet-train ]]; then
    # For the same reason, it computes on one thread.
    words=(nnet-train --num-threads=1 --num-loader-threads=4 --noise=synthetic --rirs=simulated "${words[@]:1}")
    check "${words[@]}"
    check "$root/utils/run_ranks.sh" 2 '' "${words[@]}"
  elif [[ ${words[0]} != nnet-search && $("$bin/${words[0]}" --help) == *--num-threads=* ]]; then
    check "${words[0]}" --num-threads=4 "${words[@]:1}"
  fi
done
# One utterance, whose layers are shared among the threads.
check nnet-extract-xvector --num-threads=4 in/wide.mdl scp:in/talk.scp ark:out/x.ark
# The example is compiled without TSan.
check "$checked/tests/thread-tests" '--gtest_filter=-*TheExample*'
echo "TSan found nothing in $count runs"
