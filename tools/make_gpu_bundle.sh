#!/usr/bin/env bash
# Packs what a machine with only a compiler, CMake and the PyTorch wheel lacks into tools/gpu-bundle.tar.gz.
set -euo pipefail
cd "$(dirname "$0")/build"

# The codecs come along. The C and C++ libraries and OpenMP are the other machine's own.
mapfile -t codecs < <(ldd lib/lib{sndfile,zip}.so | awk '$3 ~ /\/tools\/build\// && $1 !~ /^lib(stdc|gcc)/ { print "lib/" $1 }' | sort -u)
tar --create --gzip --dereference --file ../gpu-bundle.tar.gz.tmp \
  include/{boost,eigen3,hwy,sndfile.h,soxr.h,utf8proc.h,xxhash.h,yaml-cpp,zip.h,zipconf.h} \
  lib/libsndfile.so{,.1} lib/libsoxr.so{,.0} lib/libutf8proc.so{,.3} lib/libyaml-cpp.so{,.0.8} lib/libzip.so{,.5} "${codecs[@]}"
mv ../gpu-bundle.tar.gz{.tmp,}
echo "wrote tools/gpu-bundle.tar.gz: $(du -h ../gpu-bundle.tar.gz | cut -f 1)"
