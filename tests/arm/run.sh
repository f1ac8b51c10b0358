#!/usr/bin/env bash
# Builds the runtime for aarch64, runs it under qemu with and without NEON's dot products, and compares its features,
# embeddings and scores with those of this machine's build. The libraries are the arm64 packages of this machine's Debian.
# The networks have random weights. MODEL adds a trained one, by its absolute path.
# Usage: tests/arm/run.sh BUILD_DIR JOBS
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(realpath -m "$1") jobs=$2
source "$root/tests/bench/scratch.sh"
command -v apt-get >/dev/null || fail "the arm64 libraries are fetched with apt-get, which is not on PATH"
debian=$build/debian
libraries=$debian/usr/lib/aarch64-linux-gnu:$debian/lib/aarch64-linux-gnu
cross=$root/tools/arm

# apt gets a state of its own, so this needs no root and changes nothing on the machine.
unpack_libraries() {
  local package apt=(apt-get -qq -o "Dir::State=$work/apt" -o "Dir::State::Status=$work/apt/status" -o "Dir::Cache=$work/apt"
    -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)")
  mkdir -p apt/{lists,archives}/partial "$debian"
  touch apt/status
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends lib{sndfile1,soxr,utf8proc,zip,yaml-cpp}-dev
  for package in apt/archives/*.deb; do dpkg-deb --extract "$package" "$debian"; done
  # The compiler brings its own C and C++ headers. Of the others, these libraries are only headers.
  mkdir -p "$build/deps/include"
  ln -sf "$debian"/usr/include/{sndfile.h,soxr.h,utf8proc.h,zip.h,zipconf.h,yaml-cpp} "$root"/tools/build/include/{boost,eigen3,hwy,xxhash.h} \
    "$build/deps/include"
  mkdir "$build/deps/lib"
  ln -s "$debian"/usr/lib/aarch64-linux-gnu/lib{sndfile,soxr,utf8proc,zip,yaml-cpp}.so "$build/deps/lib"
}
[[ -d $build/deps/lib ]] || unpack_libraries

"$root/tools/build/bin/cmake" -S "$root" -B "$build" -G Ninja --log-level=WARNING "-DCMAKE_MAKE_PROGRAM=$root/tools/build/bin/ninja" \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 "-DCMAKE_CXX_COMPILER=$cross/bin/aarch64-conda-linux-gnu-g++" \
  "-DCMAKE_PREFIX_PATH=$build/deps" -DCMAKE_EXE_LINKER_FLAGS=-Wl,--unresolved-symbols=ignore-in-shared-libs,--no-warnings \
  -DTIMBRE_{TORCH,FFMPEG,FETCH,ONNX,ONEDNN,MPI}=OFF -DTIMBRE_WERROR=ON >/dev/null
"$root/tools/build/bin/cmake" --build "$build" -j "$jobs" --target tools

# on_arm CPU TOOL ARGUMENT...
on_arm() {
  "$cross/bin/qemu-execve-aarch64" -cpu "$1" "$debian/lib/ld-linux-aarch64.so.1" \
    --library-path "$cross/lib/gcc/aarch64-conda-linux-gnu/14.3.0:$libraries" "$build/bin/$2" "${@:3}"
}

# compare TITLE LEAST_COSINE ARCHIVE ARCHIVE
compare() {
  score-cosine --verbose=-1 <(awk '{ print $1, $1 }' wav.scp) "ark:$3" "ark:$4" - | awk -v title="$1" -v limit="$2" '
    NR == 1 || $3 < least { least = $3 }
    END { printf "%-52s lowest cosine %.6f\n", title, least; exit !(NR > 0 && least >= limit) }' || fail "$1 is below $2"
}

if [[ -d $speech ]]; then
  root=$speech/ awk 'NR % 600 == 1 { print $1, ENVIRON["root"] $2 }' "$speech/train/wav.scp" >source.scp
else
  say "found no speechocean762, so the audio is synthetic"
  make-stand-in-corpus corpus
  find corpus -name '*.wav' | sort | awk 'NR % 50 == 1 && NR < 250 { print NR, $0 }' >source.scp
fi
awk '{ print $1, $1 ".wav" }' source.scp >all.scp
decode-audio --verbose=-1 --segments=<(awk '{ print $1, $1, 0.5, 1.5 }' source.scp) scp:source.scp scp:all.scp
head -n 2 all.scp >wav.scp

compute-features --verbose=-1 scp:wav.scp ark:x86.feats
on_arm cortex-a53 compute-features --verbose=-1 scp:wav.scp ark:arm.feats
cmp x86.feats arm.feats
echo "Filter banks have the same bits."

# A Cortex-A53 has no dot products, and a Neoverse N1 (Graviton 2) has.
for network in ${MODEL:+trained} xvector ecapa-c512 "resnet34 --set=blocks=1,1,1,1" campplus redimnet2-b0 "wavlm --set=blocks=1 --set=conv-channels=64,64,64,64,64,64,64"; do
  read -ra config <<<"--arch=$network"
  rm -f ./*.ark ./*.mdl
  if [[ $network == trained ]]; then cp "$MODEL" model.mdl; else write-nnet-config "${config[@]}" - | nnet-init - model.mdl; fi
  nnet-quantize --verbose=-1 --seconds=5 --min-cosine=-1 model.mdl scp:all.scp int8.mdl
  nnet-extract-xvector --verbose=-1 --precision=fp32 model.mdl scp:wav.scp ark:x86.ark
  on_arm cortex-a53 nnet-extract-xvector --verbose=-1 model.mdl scp:wav.scp ark:fp32.ark
  on_arm neoverse-n1 nnet-extract-xvector int8.mdl scp:wav.scp ark:int8.ark 2>log
  grep -q 'int8 (neon-dot)' log || fail "$(<log)"
  compare "${network%% *}, fp32" 0.99999 x86.ark fp32.ark
  compare "${network%% *}, int8 with dot products against fp32" 0.98 x86.ark int8.ark
done

list_trials() { awk '{ print $1, $1; if (NR > 1) print $1, last; last = $1 }' wav.scp; }
paste <(score-cosine --verbose=-1 <(list_trials) ark:x86.ark ark:int8.ark -) <(list_trials | on_arm cortex-a53 score-cosine --verbose=-1 - ark:x86.ark ark:int8.ark -) |
  awk '($3 - $6) ^ 2 > 1e-11 { wrong = 1 } END { exit wrong || NR != 3 }' || fail "the scores differ"
echo "Scores agree."
